package parquet_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

// rewrite reads the table of testdata/peers.py, and returns a writer of it.
func rewrite(t *testing.T, path, options string) *writer {
	in := newInput(t, peerFields)
	w := newWriter(t, in.Schema(), options)
	must(t, drain(in.NewWholeReader(section(load(t, path)), format.Origin{Stored: true}), plugins.Limit{Rows: 7}, w))
	return w
}

func TestReadsWhatItWrote(t *testing.T) {
	_, expected := peerFiles(t, "testdata")
	in := newInput(t, strings.NewReplacer(", from: user.city", "", `, from: "items[1].sku"`, "", ", from: tags.k1", "").Replace(peerFields))
	w := rewrite(t, "testdata/plain.parquet", "")
	for _, compression := range []string{"zstd", "snappy", "gzip", "none"} {
		for _, buffer := range []int{0, 1} {
			expectRows(t, compression, read(in, "f", w.file(t, plugins.FileOptions{Compression: compression, BufferBytes: buffer}), plugins.Limit{}), expected)
		}
	}
	w.parts = nil
	expectRows(t, "no rows", read(in, "f", w.file(t, plugins.FileOptions{}), plugins.Limit{}), nil)
}

func appendRandom(v *tuple.Vector, r *rand.Rand, nils, distinct int) {
	switch n := r.IntN(distinct); {
	case r.IntN(100) < nils || v.Type == tuple.Nil:
		v.AppendNil()
	case v.Type.IsList():
		start := v.Elems.Len()
		for range r.IntN(4) {
			appendRandom(v.Elems, r, nils, distinct)
		}
		v.AppendList(start)
	case v.Type == tuple.String:
		v.AppendText(fmt.Append(nil, "é", n))
	case v.Type == tuple.Bool:
		v.AppendBool(n%2 == 0)
	default:
		v.AppendInt(int64(n))
	}
}

// Small buffers give many pages and row groups, and the values change in kind so that dictionaries fill up.
func TestRandomTablesComeBack(t *testing.T) {
	schema := tuple.Schema{
		{Name: "n", Type: tuple.Int}, {Name: "s", Type: tuple.String}, {Name: "b", Type: tuple.Bool},
		{Name: "l", Type: tuple.ListOf(tuple.ListOf(tuple.String))}, {Name: "none", Type: tuple.Nil},
	}
	in := newInput(t, "fields: {n: int, s: string, b: bool, l: list, none: int}")
	for seed := range uint64(6) {
		r, w, want := rand.New(rand.NewPCG(seed, 0)), newWriter(t, schema, ""), plugintest.Collector{}
		for range 12 {
			chunk := tuple.NewChunk(schema)
			nils, distinct := []int{0, 0, 20, 100}[r.IntN(4)], []int{1, 5, 300, 1 << 30}[r.IntN(4)]
			for rows := r.IntN(1500); chunk.Len < rows; chunk.Len++ {
				for _, column := range chunk.Columns {
					appendRandom(column, r, nils, distinct)
				}
			}
			must(t, w.Emit(chunk))
			must(t, want.Emit(chunk))
		}
		file := w.file(t, plugins.FileOptions{Compression: "snappy", BufferBytes: 20_000 << seed})
		expectRows(t, fmt.Sprint("seed ", seed), read(in, "f", file, plugins.Limit{Rows: 1 + r.IntN(3000)}), want.Rows)
	}
}

func TestTimesAreRoundedDownToTheirUnit(t *testing.T) {
	const times = `{"at":"2026-01-01T00:00:00.123456789Z"}` + "\n" + `{"at":"1969-12-31T23:59:59.999999999Z"}`
	for options, digits := range map[string]int{"": 9, "time_unit: us": 6, "time_unit: ms": 3} {
		got := read(newInput(t, "fields: {at: time}"), "f", fromJSON(t, "{at: time}", times, options).file(t, plugins.FileOptions{}), plugins.Limit{})
		expectRows(t, options, got, []string{`["2026-01-01T00:00:00.` + "123456789"[:digits] + `Z"]`, `["1969-12-31T23:59:59.` + "999999999"[:digits] + `Z"]`})
	}
}

func TestEveryStreamMustHaveTheSameFields(t *testing.T) {
	w := newWriter(t, tuple.Schema{{Name: "n", Type: tuple.Int}}, "")
	if _, err := w.Bind(tuple.Schema{{Name: "n", Type: tuple.Float}}); err == nil {
		t.Error("another type was taken")
	}
}
