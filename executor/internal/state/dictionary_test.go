package state

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// The bytes change in place, and spans overlap, as a substring's do.
func TestRememberedIDsAreThoseOfHashing(t *testing.T) {
	const rows = 50
	r := rand.New(rand.NewPCG(1, 2))
	var remembered dictionaryIDs
	var with, without hashtable.Table
	column, used := &tuple.Vector{Type: tuple.String, Bytes: make([]byte, 12), Spans: make([]tuple.Span, rows)}, 0
	for range 500 {
		if r.IntN(5) == 0 {
			column.Bytes[r.IntN(12)] = byte(r.IntN(3))
		}
		for i := range column.Spans {
			start := r.Uint32N(13)
			column.Spans[i] = tuple.Span{Start: start, End: min(12, start+r.Uint32N(4))}
		}
		var keys hashtable.Keys
		got, want := make([]uint32, rows), make([]uint32, rows)
		keys.Append([]*tuple.Vector{column}, rows)
		without.Intern(&keys, tuple.Sequence(rows), want)
		if remembered.suits([]*tuple.Vector{column}, rows) {
			remembered.intern(&with, new(hashtable.Keys), column, got)
			used++
		} else {
			with.Intern(&keys, tuple.Sequence(rows), got)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	if used < 250 {
		t.Errorf("only %d chunks were taken for a dictionary's", used)
	}
}
