package aggregate

import (
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/internal/varint"
	"tridentctl/plugins/tuple"
)

var sumType = checked(plugins.AggregateType{
	Name:  "sum",
	Usage: "sum(x)",
	Doc:   "The total of x, or 0 if there is none. A total outside the range of its type is an error.",
	Bind: func(args []plugins.Argument) (plugins.Aggregate, error) {
		if t := args[0].Type; t.IsDecimal() {
			return plugins.Aggregate{Result: t, New: func() plugins.Accumulator { return new(decimalSum) }, Updating: updating.DecimalSum}, nil
		}
		if args[0].Type == tuple.Float {
			return plugins.Aggregate{Result: tuple.Float, New: func() plugins.Accumulator { return new(floatSum) }, Updating: updating.FloatSum}, nil
		}
		return plugins.Aggregate{Result: tuple.Int, New: func() plugins.Accumulator { return new(intSum) }, Updating: updating.IntSum}, nil
	},
}, number)

type intSum struct {
	sums  []int64
	wraps wraps
}

func (a *intSum) Grow(n int) { a.sums = grow(a.sums, n) }
func (a *intSum) Reset()     { a.sums, a.wraps = a.sums[:0], nil }

func (a *intSum) Update(groups []uint32, args []*tuple.Vector) {
	sums, values, nils := a.sums, args[0].Ints[:len(groups)], args[0].Nils
	if len(nils) == 0 {
		for i, g := range groups {
			if addWraps(&sums[g], values[i]) {
				a.wraps.carry(g, values[i])
			}
		}
		return
	}
	for i, g := range groups {
		if !nils[i] && addWraps(&sums[g], values[i]) {
			a.wraps.carry(g, values[i])
		}
	}
}

func (a *intSum) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*intSum)
	sums, added := a.sums, b.sums
	bigarray.Warm(a.sums, len(groups))
	for i, source := range sources[:len(groups)] {
		if g, x := groups[i], added[source]; addWraps(&sums[g], x) {
			a.wraps.carry(g, x)
		}
	}
	a.wraps.merge(groups, b.wraps, sources)
}

func (a *intSum) Overflowed(groups []uint32) (uint32, bool) {
	if len(a.wraps) == 0 {
		return 0, false
	}
	for _, g := range groups {
		if a.wraps[g] != 0 {
			return g, true
		}
	}
	return 0, false
}

func (a *intSum) Result(out *tuple.Vector, groups []uint32) {
	out.AppendRows(&tuple.Vector{Type: tuple.Int, Ints: a.sums}, groups)
}

func (a *intSum) Encode(dst []byte) []byte {
	if len(a.wraps) == 0 && !slices.Contains(a.sums, wideTotal) {
		return varint.AppendAll(dst, a.sums)
	}
	for g, sum := range a.sums {
		dst = a.wraps.appendTotal(dst, uint32(g), sum)
	}
	return dst
}

func (a *intSum) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.sums), n); g < end; g++ {
		short, rest := varint.ReadShort(a.sums[g:end], r.Rest) // wideTotal is not short
		g, r.Rest = g+short, rest
		if g < end {
			a.sums[g] = a.wraps.readTotal(r, uint32(g))
		}
	}
	return r.Rest, r.Err
}

type floatSum struct{ sums []float64 }

func (a *floatSum) Grow(n int) { a.sums = grow(a.sums, n) }
func (a *floatSum) Reset()     { a.sums = a.sums[:0] }

func (a *floatSum) Update(groups []uint32, args []*tuple.Vector) {
	sums, values, nils := a.sums, args[0].Floats[:len(groups)], args[0].Nils
	if len(nils) == 0 {
		for i, g := range groups {
			sums[g] += values[i]
		}
		return
	}
	for i, g := range groups {
		if !nils[i] {
			sums[g] += values[i]
		}
	}
}

func (a *floatSum) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	sums, added := a.sums, later.(*floatSum).sums
	for i, source := range sources[:len(groups)] {
		sums[groups[i]] += added[source]
	}
}

func (a *floatSum) Overflowed(groups []uint32) (uint32, bool) {
	for _, g := range groups {
		if !isFinite(a.sums[g]) {
			return g, true
		}
	}
	return 0, false
}

func (a *floatSum) Result(out *tuple.Vector, groups []uint32) {
	out.AppendRows(&tuple.Vector{Type: tuple.Float, Floats: a.sums}, groups)
}

func (a *floatSum) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, 8*len(a.sums))
	for _, sum := range a.sums {
		dst = appendFloat(dst, sum)
	}
	return dst
}

func (a *floatSum) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.sums), n); g < end; g++ {
		a.sums[g] = r.Float()
	}
	return r.Rest, r.Err
}
