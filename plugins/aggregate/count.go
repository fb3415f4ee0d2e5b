package aggregate

import (
	"fmt"
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

var countType = plugins.AggregateType{
	Name:         "count",
	Usage:        "count() or count(x)",
	Doc:          "The number of tuples, or of those whose x is not nil.",
	CountsValues: true,
	Bind: func(args []plugins.Argument) (plugins.Aggregate, error) {
		if len(args) > 1 {
			return plugins.Aggregate{}, fmt.Errorf("count takes one argument or none, not %d", len(args))
		}
		return plugins.Aggregate{Result: tuple.Int, New: func() plugins.Accumulator { return new(counter) }, Updating: updating.Count}, nil
	},
}

type counter struct{ counts []int64 }

func (a *counter) Grow(n int) { a.counts = grow(a.counts, n) }
func (a *counter) Reset()     { a.counts = a.counts[:0] }

func (a *counter) Update(groups []uint32, args []*tuple.Vector) {
	counts := a.counts
	if len(args) == 0 || len(args[0].Nils) == 0 {
		for _, g := range groups {
			counts[g]++
		}
		return
	}
	for i, isNil := range args[0].Nils[:len(groups)] {
		if !isNil {
			counts[groups[i]]++
		}
	}
}

func (a *counter) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	counts, added := a.counts, later.(*counter).counts
	bigarray.Warm(a.counts, len(groups))
	for i, source := range sources[:len(groups)] {
		counts[groups[i]] += added[source]
	}
}

func (a *counter) Result(out *tuple.Vector, groups []uint32) {
	out.AppendRows(&tuple.Vector{Type: tuple.Int, Ints: a.counts}, groups)
}

func (a *counter) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, len(a.counts))
	for _, n := range a.counts {
		dst = appendCount(dst, n)
	}
	return dst
}

func (a *counter) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.counts), n); g < end; g++ {
		if len(r.Rest) > 0 && r.Rest[0] < 0x80 { // as most are
			a.counts[g], r.Rest = int64(r.Rest[0]), r.Rest[1:]
		} else {
			a.counts[g] = r.Count()
		}
	}
	return r.Rest, r.Err
}
