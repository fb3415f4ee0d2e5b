package format

import (
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

type writer struct {
	result
	encode plugins.Encoder
	text   []byte
}

func (w *writer) Emit(c *tuple.Chunk) (err error) {
	w.text, err = w.encode(w.text, c, func(_ int, cause error) error {
		w.bad = append(w.bad, cause.Error())
		return nil
	})
	return err
}

func TestWrite(t *testing.T) {
	const mixed = `{"=s":"=1+1","x":-1.5,"l":["a",1]}` + "\n" + `{"=s":" \"q\"\n","x":null,"l":null}` + "\n"
	const mixedFields = `"=s": string, x: float, l: list`
	for _, c := range []struct{ options, fields, records, want, bad string }{
		{"", mixedFields, mixed, mixed, ""},
		{"format: csv", mixedFields, mixed, "'=s,x,l\n'=1+1,-1.5,\"[\"\"a\"\",1]\"\n\" \"\"q\"\"\n\",,\n", ""},
		{`format: csv, decimal: ",", escape_formulas: false, header: false`, `"=s": string, x: float`, mixed, "=1+1,\"-1,5\"\n\" \"\"q\"\"\n\",\n", ""},
		{"format: tsv", "x: float", mixed, "x\n-1.5\n\"\"\n", ""},
		{"format: lines", `"=s": string`, mixed, "=1+1\n", "holds a line end"},
	} {
		in := mustInput(t, "fields: {"+c.fields+"}")
		def, doc := define(OutputOptions, "{"+c.options+"}")
		out := NewOutput(def, "")
		encode, err := out.Bind(in.Schema())
		if err != nil || doc.HasErrors() {
			t.Fatal(c.options, err, doc.Diagnostics())
		}
		w := &writer{encode: encode, text: out.Header()}
		err = drain(in.NewReader(strings.NewReader(c.records), Cursor{}, Origin{}), w)
		if err != nil || string(w.text) != c.want || !strings.Contains(w.messages(), c.bad) {
			t.Errorf("%s: wrote %q, %v, %v; want %q", c.options, w.text, w.bad, err, c.want)
		}
	}
}

func TestBindRefusesOtherFields(t *testing.T) {
	two, out := mustInput(t, people).Schema(), NewCSVOutput()
	for i, schema := range []tuple.Schema{two, two, two[:1]} {
		if _, err := out.Bind(schema); (err != nil) != (i == 2) {
			t.Errorf("binding %d gives %v", i, err)
		}
	}
	def, _ := define(OutputOptions, "format: lines")
	if _, err := NewOutput(def, "").Bind(two); err == nil {
		t.Error("lines took two fields")
	}
}
