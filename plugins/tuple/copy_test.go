package tuple

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// overlapping returns rows that are random ranges of one text, or of one list of texts.
func overlapping(r *rand.Rand, t Type, size int) *Vector {
	v := NewVector(t)
	for range size {
		letter := []byte{byte('a' + r.IntN(26))}
		if t.IsList() {
			v.Elems.AppendText(letter)
		} else {
			v.Bytes = append(v.Bytes, letter...)
		}
	}
	for range 200 {
		start := r.IntN(size / 2)
		v.Spans = append(v.Spans, newSpan(start, start+r.IntN(size/2)))
	}
	v.SetNil(r.IntN(v.Len()))
	return v
}

func TestCopiesShareWhatRowsShare(t *testing.T) {
	const size = 10_000
	for seed := range uint64(10) {
		for _, typ := range []Type{String, ListOf(String)} {
			src := overlapping(rand.New(rand.NewPCG(seed, 0)), typ, size)
			rows := Sequence(src.Len())
			appended, compacted := NewVector(typ), NewVector(typ)
			appended.AppendRows(src, rows)
			compacted.View(src, rows)
			compacted.Compact()
			for _, v := range []*Vector{appended, compacted} {
				if got, want := show(v), show(src); got != want {
					t.Fatalf("seed %d: a copy of a %s differs", seed, typ)
				}
				if typ.IsList() {
					v = v.Elems
				}
				if len(v.Bytes) > 3*size {
					t.Errorf("seed %d: a copy of %d bytes in a %s takes %d", seed, size, typ, len(v.Bytes))
				}
			}
		}
	}
}

// show returns every row as JSON.
func show(v *Vector) string {
	rows := make([]string, v.Len())
	for i := range rows {
		rows[i] = string(v.FormatJSON(nil, i))
	}
	return strings.Join(rows, " ")
}
