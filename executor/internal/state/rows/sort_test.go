package rows

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/executor/internal/state/btree"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/plugins/hashtable"
)

func TestConsolidationEqualsASortedMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var s sorter
	for range 300 {
		shared, sums := bytes.Repeat([]byte{1}, r.IntN(2*mostPrefixBytes)), map[string]int64{}
		places := make([]int, 1+r.IntN(1<<r.IntN(11)))
		s.rows = s.rows[:0]
		for i := range places {
			row := slices.Clone(shared[:len(shared)/(1+r.IntN(2))])
			for range r.IntN(10) {
				row = append(row, byte(r.IntN(2)))
			}
			row, withdrawn := append(row, 2), r.IntN(2)
			places[i] = len(s.rows)
			s.rows = append(binary.LittleEndian.AppendUint64(s.rows, uint64(2*len(row)+withdrawn)), row...)
			sums[string(row)] += int64(1 - 2*withdrawn)
		}
		var want []byte
		for _, row := range slices.Sorted(maps.Keys(sums)) {
			if sums[row] != 0 {
				want = btree.AppendEntry(want, []byte(row), sums[row])
			}
		}
		var got Changes
		got.Reset(new(hashtable.Keys))
		got.startKey(r.IntN(1 << r.IntN(20)))
		s.consolidate(places, &got)
		got.EndKey()
		value, rest, _ := kv.CutValue(got.part[got.values:])
		if !bytes.Equal(got.Of(0), want) || !bytes.Equal(value, append(btree.StartLeaf(nil), want...)) || len(rest) > 0 {
			t.Fatalf("got %x, want %v", got.part, sums)
		}
	}
}

func TestWordsAreSortedAtAnyDepth(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		n := r.IntN(1 << (4 + r.IntN(5)))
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
