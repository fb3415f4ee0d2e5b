package csv

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"tridentctl/plugins/tuple"
)

// checkStrips puts a text in one cell among harmless ones, and compares encode with appendRow.
func checkStrips(t *testing.T, seed uint64, odd []byte) {
	random := rand.New(rand.NewPCG(seed, 0))
	style := newCellStyle(",,,;\t| -:.0a"[random.IntN(12)], "...,"[random.IntN(4)], random.IntN(2) == 0)
	schema := tuple.Schema{{Type: tuple.String}}
	for range random.IntN(7) {
		schema = append(schema, tuple.Field{Type: []tuple.Type{tuple.String, tuple.Int, tuple.Time, tuple.Float, tuple.Bool, tuple.Bytes, tuple.JSON, tuple.Nil}[random.IntN(8)]})
	}
	random.Shuffle(len(schema), func(i, j int) { schema[i], schema[j] = schema[j], schema[i] })
	chunk, rows := tuple.NewChunk(schema), 1+random.IntN(4*stripRows)
	for oddRow, oddColumn := random.IntN(rows), random.IntN(len(schema)); chunk.Len < rows; chunk.Len++ {
		for i, column := range chunk.Columns {
			switch n := int64(random.Uint64()) >> random.IntN(64); {
			case chunk.Len == oddRow && i == oddColumn && (column.Type == tuple.String || column.Type == tuple.Bytes):
				column.AppendText(odd)
			case column.Type == tuple.Nil || random.IntN(200) == 0:
				column.AppendNil()
			case column.Type == tuple.Float:
				column.AppendFloat(float64(n) / 100)
			case column.Type == tuple.Bool:
				column.AppendBool(n > 0)
			case column.Type.Layout() == tuple.TextLayout:
				column.AppendText(bytes.Repeat([]byte("7"), 1+random.IntN(40)))
			default:
				column.AppendInt(n)
			}
		}
	}
	want := []byte("before\n")
	got, _ := style.encode(bytes.Clone(want), chunk, nil)
	for row := range rows {
		want = append(style.appendRow(want, chunk, row), '\n')
	}
	if !bytes.Equal(got, want) {
		t.Fatalf("seed %d, %q: got\n%s\nwant\n%s", seed, odd, got, want)
	}
}

func TestStripsAreWrittenAsRowsAre(t *testing.T) {
	for seed := range uint64(200) {
		for _, odd := range []string{"", "a,b", "a;b", "a\tb", "a|b", `a"b`, "a\nb", "a\rb", " a", "a ", "a\t", "=1", "-1", "+1", "@a", "é", "\xfb"} {
			checkStrips(t, seed, []byte(odd))
		}
	}
}

func FuzzStrips(f *testing.F) {
	f.Add(uint64(1), []byte(" =a"))
	f.Fuzz(checkStrips)
}
