package rows

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestConsolidationEqualsASortedMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var s sorter
	for range 300 {
		shared, sums := bytes.Repeat([]byte{1}, r.IntN(2*mostPrefixBytes)), map[string]int64{}
		changes := make([]Change, 1+r.IntN(1<<r.IntN(11)))
		for i := range changes {
			row := slices.Clone(shared[:len(shared)/(1+r.IntN(2))])
			for range r.IntN(10) {
				row = append(row, byte(r.IntN(2)))
			}
			row = append(row, 2, byte(i)) // the last byte is not the row's
			changes[i] = Change{Row: row[:len(row)-1], Count: 1 - 2*r.Int64N(2)}
			sums[string(changes[i].Row)] += changes[i].Count
		}
		maps.DeleteFunc(sums, func(_ string, sum int64) bool { return sum == 0 })
		matches := func(c Change, row string) bool { return string(c.Row) == row && c.Count == sums[row] }
		if got := s.consolidate(changes); !slices.EqualFunc(got, slices.Sorted(maps.Keys(sums)), matches) {
			t.Fatalf("got %v, want %v", got, sums)
		}
	}
}

func TestWordsAreSortedAtAnyDepth(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for n := range 200 {
		words := make([]uint64, n)
		for i := range words {
			words[i] = r.Uint64()
		}
		want := slices.Sorted(slices.Values(words))
		sortWords(words, n%7)
		if !slices.Equal(words, want) {
			t.Fatalf("got %v", words)
		}
	}
}
