package rank

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

func TestTheCombinerKeepsJustTheRowsWithFewerThanNBetterOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		in := tuple.NewChunk(tuple.Schema{{Type: tuple.Int}, {Type: tuple.Int}, {Type: tuple.Int}})
		groups, values, places := in.Columns[0], in.Columns[1], in.Columns[2]
		var firstSeen, want []int64
		for in.Len = 0; in.Len < 200; in.Len++ {
			group := r.Int64N(1 + r.Int64N(30))
			if !slices.Contains(firstSeen, group) {
				firstSeen = append(firstSeen, group)
			}
			groups.AppendInt(group)
			values.AppendInt(r.Int64N(50) - 25)
			places.AppendInt(int64(in.Len))
		}
		c := topCombiner{n: 1 + r.IntN(6), key: []int{0}, order: multiset.Order{{Column: 1, Descending: true}}}
		for _, group := range firstSeen {
			for row, value := range values.Ints {
				better := 0
				for other := range in.Len {
					if groups.Ints[other] == group && values.Ints[other] > value {
						better++
					}
				}
				if groups.Ints[row] == group && better < c.n {
					want = append(want, int64(row))
				}
			}
		}
		if got := c.combine(in).Columns[2].Ints; !slices.Equal(got, want) {
			t.Fatalf("n is %d: kept %v, want %v", c.n, got, want)
		}
	}
}
