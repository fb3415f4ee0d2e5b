package format

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

// mail is messages whose one meta field, offset, is their number.
type mail [][]byte

func (m mail) Values() [][]byte       { return m }
func (mail) Where(message int) string { return fmt.Sprint("#", message) }

func (mail) AppendMeta(out *tuple.Vector, _ string, messages []uint32) {
	for _, message := range messages {
		out.AppendInt(int64(message))
	}
}

const null = "<null>"

func newMail(texts ...string) mail {
	m := make(mail, len(texts))
	for i, text := range texts {
		if text != null {
			m[i] = []byte(text)
		}
	}
	return m
}

func mustMessageInput(t testing.TB, yaml string) *MessageInput {
	t.Helper()
	def, doc := define(MessageInputOptions, "{"+yaml+"}")
	in := NewMessageInput(def, fileMeta)
	if in == nil || doc.HasErrors() {
		t.Fatalf("%s: %v", yaml, doc.Diagnostics())
	}
	return in
}

func readMessages(in *MessageInput, m mail) *result {
	out := &result{}
	out.err = in.Decode(m, nil, out)
	return out
}

const messageFields = "fields: {at: {meta: offset}, a: string, n: int}"

func TestEachMessageIsOneRecord(t *testing.T) {
	for _, c := range []struct {
		options  string
		messages mail
		rows     string
		bad      []string
	}{
		{"", newMail("a", "", null, "b\nc\n", "d\r\n", "\xff"), `["a"] [""] [null] ["b\nc"] ["d"]`, []string{"#5: the text is not valid UTF-8"}},
		{messageFields, newMail(null, null), `[0,null,null] [1,null,null]`, nil},
		{messageFields, newMail(`{"a":"x\n","n":1}`, null, "", "{\r\n \"n\": 2\r\n}\r\n", `{"n":"x"}`, "{\"a\":\"\n\"}", "{}\n{}", "\ufeff{\"n\":3}"),
			`[0,"x\n",1] [1,null,null] [3,null,2] [7,null,3]`, []string{`#4: field "n"`, "#5: invalid JSON", "#6: invalid JSON"}},
		{"fields: {all: {type: json, from: $}, l: list}", newMail(`{"l": [1]}`, null), `[{"l":[1]},[1]] [null,null]`, nil},
		{"format: csv, " + messageFields, newMail("x,1\r\n", `"open,2`, "\"y\nz\",3", null, "p,4\nq,5", "w", "v,6"),
			`[0,"x",1] [2,"y\nz",3] [3,null,null] [6,"v",6]`, []string{"#1: a quoted cell has no", "#4: the message holds more", "#5: the row has 1 cell"}},
		{"format: tsv, " + messageFields, newMail("x,y\t1", "\x00z\t2"), `[0,"x,y",1] [1,"\u0000z",2]`, nil},
		{`pattern: '(?s)(?P<n>\d+) (?P<a>.*)', ` + messageFields, newMail("1 x\ny", null, "no"), `[0,"x\ny",1] [1,null,null]`, []string{"#2: the line"}},
		{"encoding: latin1", newMail("caf\xe9", "\xff\xfea\x00"), `["café"] ["a"]`, nil},
		{"max_record_bytes: 3", newMail("abcd", "abc\n"), `["abc"]`, []string{"#0: the record is longer"}},
	} {
		got := readMessages(mustMessageInput(t, c.options), c.messages)
		if strings.Join(got.rows, " ") != c.rows || got.err != nil || !slices.EqualFunc(got.bad, c.bad, strings.HasPrefix) {
			t.Errorf("%s: %q\n got %s %q\nwant %s %q", c.options, c.messages, got.rows, got.messages(), c.rows, c.bad)
		}
	}
}

func TestMessagesKeepTheirNumbersAcrossChunks(t *testing.T) {
	var m mail
	var want []string
	for n := range 3 * tuple.ChunkRows {
		m = append(m, fmt.Appendf(nil, `{"n":%d,"pad":%q}`, n, strings.Repeat("x", n%700)))
		want = append(want, fmt.Sprintf("[%d,null,%d]", n, n))
	}
	if got := readMessages(mustMessageInput(t, messageFields), m); !slices.Equal(got.rows, want) {
		t.Errorf("got %d rows, %s", len(got.rows), got.messages())
	}
}

// FuzzMessages checks that no message changes how another is read.
func FuzzMessages(f *testing.F) {
	f.Add([]byte("a,1|\"b|c\",2|0|{\"a\":|\"x\"}|{\"n\":\n1}\r|\r|\n\n|x,3\n\n|\"\"\"\",4"))
	var inputs []*MessageInput
	for _, options := range []string{"", "format: csv, ", `pattern: '(?P<a>\w*),(?P<n>\d*)', `} {
		inputs = append(inputs, mustMessageInput(f, options+"fields: {a: string, n: int}"))
	}
	inputs = append(inputs, mustMessageInput(f, ""))
	f.Fuzz(func(t *testing.T, text []byte) {
		m := mail(bytes.Split(text, []byte("|")))
		for i := range m {
			if string(m[i]) == "0" {
				m[i] = nil
			}
		}
		for _, in := range inputs {
			var rows, bad []string
			for i := range m {
				alone := readMessages(in, m[i:i+1])
				rows = append(rows, alone.rows...)
				for _, message := range alone.bad {
					bad = append(bad, m.Where(i)+strings.TrimPrefix(message, "#0"))
				}
			}
			if got := readMessages(in, m); !slices.Equal(got.rows, rows) || !slices.Equal(got.bad, bad) {
				t.Errorf("%s together: %q %q\nalone: %q %q", in.Schema(), got.rows, got.bad, rows, bad)
			}
		}
	})
}

func TestMessageOutput(t *testing.T) {
	schema := tuple.Schema{{Name: "a", Type: tuple.String}}
	chunk := tuple.NewChunk(schema)
	chunk.Columns[0].AppendText([]byte("-x\ny"))
	for options, want := range map[string]string{
		"": `{"a":"-x\ny"}`, "format: lines": "-x\ny", "format: csv": "\"-x\ny\"", "format: csv, escape_formulas: true": "\"'-x\ny\"",
	} {
		def, _ := define(MessageOutputOptions, "{"+options+"}")
		encode, err := NewMessageOutput(def).Bind(schema)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(encode(nil, chunk, 0)); got != want {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
}
