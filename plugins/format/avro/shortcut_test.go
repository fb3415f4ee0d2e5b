package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/plugintest"
)

// everyShortcut has a field of each kind, both as it is and in a union.
const everyShortcut = `{"type":"record","name":"R","fields":[
	{"name":"skippedLong","type":"long"},{"name":"skippedText","type":"string"},{"name":"n","type":"long"},{"name":"s","type":"string"},
	{"name":"optionalN","type":["null","long"]},{"name":"optionalS","type":["null","string"]}]}`

func withoutShortcuts(s step) step {
	s.shortcut, s.steps = noShortcut, slices.Clone(s.steps)
	for i := range s.steps {
		s.steps[i] = withoutShortcuts(s.steps[i])
	}
	return s
}

func randomRecord(random *rand.Rand) []byte {
	long := func(dst []byte) []byte { return binary.AppendVarint(dst, int64(random.Uint64())>>random.IntN(64)) }
	text := func(dst []byte) []byte {
		s := bytes.Repeat([]byte("a"), random.IntN(1<<random.IntN(8)))
		s = slices.Insert(s, random.IntN(len(s)+1), []byte([]string{"", "", "é", "\xff"}[random.IntN(4)])...)
		return append(binary.AppendVarint(dst, int64(len(s))), s...)
	}
	data := text(long(text(long(nil))))
	for _, optional := range []func([]byte) []byte{long, text} {
		if random.IntN(3) == 0 {
			data = append(data, 0)
		} else {
			data = optional(append(data, 2))
		}
	}
	return data
}

func FuzzShortcuts(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		data := randomRecord(random)
		f.Add(slices.Clone(data))
		f.Add(slices.Clone(data[:random.IntN(len(data))]))
		data[random.IntN(len(data))] ^= 1 << random.IntN(8)
		f.Add(data)
	}
	layout, mistakes := plugintest.Configure([]config.Field{field.Option}, func(def config.Value) *record.Layout {
		return record.NewLayout(def, plugins.FormatEnv{MaxRecordBytes: 1 << 20})
	}, "fields: {n: int, s: string, optionalN: int, optionalS: string}")
	schema, err := parseSchema(everyShortcut)
	if err != nil || len(mistakes) > 0 {
		f.Fatal(err, mistakes)
	}
	fast := newPlan(schema, layout).root
	if slices.ContainsFunc(fast.steps, func(s step) bool { return s.shortcut == noShortcut }) {
		f.Fatal("a field has no shortcut")
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		outcome := func(root step) string {
			var out plugintest.Collector
			r, rows := reader{}, layout.Open(blockSource{}, nil, &out)
			r.reset(data)
			if r.read(&root, rows); r.err != nil {
				return r.err.Error()
			}
			return fmt.Sprint(r.at, rows.End(0, func() string { return "" }), rows.Close(), out.Rows, out.Bad)
		}
		if got, want := outcome(fast), outcome(withoutShortcuts(fast)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
