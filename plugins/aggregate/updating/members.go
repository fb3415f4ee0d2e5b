package updating

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// Extreme returns the accumulator of min(x), or of max(x) if greatest is set.
func Extreme(greatest bool) func() plugins.Accumulator {
	order := multiset.Order{{Column: 0, Descending: greatest}}
	return func() plugins.Accumulator { return &rankedMembers{members: members{order: order}, place: first} }
}

// ExtremeBy returns the accumulator of min_by(x, by) or max_by(x, by). The least x wins a tie.
func ExtremeBy(by tuple.Type, greatest bool) func() plugins.Accumulator {
	order := multiset.Order{{Column: 1, Descending: greatest}, {Column: 0}}
	return func() plugins.Accumulator {
		return &rankedMembers{members: members{order: order}, others: []tuple.Type{by}, place: first}
	}
}

// Quantile returns an accumulator of quantile(x, q), given the place of the result among
// so many sorted values.
func Quantile(of tuple.Type, place func(count int64) int64) func() plugins.Accumulator {
	return func() plugins.Accumulator {
		ranked := &rankedMembers{members: members{order: multiset.Order{{Column: 0}}}, place: place}
		if of == tuple.Float {
			return ranked
		}
		return &floatResults{ranked, of}
	}
}

// members keeps the arguments of each group's current rows, in order.
type members struct {
	groups[multiset.Set]
	order  multiset.Order
	member []byte
}

// each calls add for every row that has no nil among the arguments that are kept.
func (a *members) each(groups []uint32, args []*tuple.Vector, add func(g uint32, member []byte, weight int64)) {
	weights := args[len(args)-1].Ints
	for i, g := range groups {
		if !slices.ContainsFunc(args[:len(a.order)], func(arg *tuple.Vector) bool { return arg.IsNil(i) }) {
			a.member = a.order.AppendRow(a.member[:0], args, i)
			add(g, a.member, weights[i])
		}
	}
}

func (a *members) Encode(dst []byte) []byte {
	for g := range a.groups {
		dst = a.groups[g].Encode(dst)
	}
	return dst
}

func (a *members) Decode(src []byte, n int) ([]byte, error) {
	return a.decode(src, n, (*multiset.Set).Decode)
}

// rankedMembers gives the first argument of the row at some place in the order.
type rankedMembers struct {
	members
	others []tuple.Type // of the arguments after the first
	place  func(count int64) int64
}

func first(int64) int64 { return 0 }

func (a *rankedMembers) Update(groups []uint32, args []*tuple.Vector) {
	a.each(groups, args, func(g uint32, member []byte, weight int64) { a.groups[g].Add(member, weight) })
}

func (a *rankedMembers) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	added := later.(*rankedMembers).groups
	for i, g := range groups {
		a.groups[g].Merge(&added[sources[i]])
	}
}

func (a *rankedMembers) Result(out *tuple.Vector, groups []uint32) {
	columns := []*tuple.Vector{out}
	for _, t := range a.others {
		columns = append(columns, tuple.NewVector(t))
	}
	var decoder multiset.Decoder
	for _, g := range groups {
		set := &a.groups[g]
		if set.IsEmpty() {
			out.AppendNil()
			continue
		}
		if err := decoder.Row(a.order, columns, set.At(a.place(set.Total()))); err != nil {
			panic(err) // the store's checksums have vouched for these bytes
		}
	}
}

// floatResults gives as a float what an accumulator of ints or decimals finds.
type floatResults struct {
	*rankedMembers
	of tuple.Type
}

func (a *floatResults) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	a.rankedMembers.Merge(groups, later.(*floatResults).rankedMembers, sources)
}

func (a *floatResults) Result(out *tuple.Vector, groups []uint32) {
	exact := tuple.NewVector(a.of)
	a.rankedMembers.Result(exact, groups)
	for i := range groups {
		switch {
		case exact.IsNil(i):
			out.AppendNil()
		case a.of.IsDecimal():
			out.AppendFloat(exact.Decimals[i].Float(a.of.Scale()))
		default:
			out.AppendFloat(float64(exact.Ints[i]))
		}
	}
}

// CountDistinct returns the accumulator of count_distinct(x) and approx_distinct(x).
func CountDistinct() plugins.Accumulator {
	return &distinctCounter{members: members{order: multiset.Order{{Column: 0}}}}
}

type distinctCounter struct {
	members
	distinct groups[int64] // the members whose count is not zero
}

func (a *distinctCounter) Grow(n int) {
	a.members.Grow(n)
	a.distinct.Grow(n)
}

func (a *distinctCounter) Reset() {
	a.members.Reset()
	a.distinct.Reset()
}

func (a *distinctCounter) add(g uint32, member []byte, n int64) {
	switch a.groups[g].Add(member, n) {
	case n:
		a.distinct[g]++
	case 0:
		a.distinct[g]--
	}
}

func (a *distinctCounter) Update(groups []uint32, args []*tuple.Vector) { a.each(groups, args, a.add) }

func (a *distinctCounter) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	added := later.(*distinctCounter).groups
	for i, g := range groups {
		for member, n := range added[sources[i]].All {
			a.add(g, member, n)
		}
	}
}

func (a *distinctCounter) Result(out *tuple.Vector, groups []uint32) {
	out.AppendRows(&tuple.Vector{Type: tuple.Int, Ints: a.distinct}, groups)
}

func (a *distinctCounter) Decode(src []byte, n int) ([]byte, error) {
	rest, err := a.members.Decode(src, n)
	for g := len(a.distinct); g < len(a.groups); g++ {
		a.distinct.Grow(g + 1)
		for range a.groups[g].All {
			a.distinct[g]++
		}
	}
	return rest, err
}
