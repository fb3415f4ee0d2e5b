package aggregate

import (
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

var avgType = checked(plugins.AggregateType{
	Name:  "avg",
	Usage: "avg(x)",
	Doc:   "The mean of x, or nil if there is none: a float, or for a decimal a decimal with six more places.",
	Bind: func(args []plugins.Argument) (plugins.Aggregate, error) {
		if args[0].Type.IsDecimal() {
			return bindDecimalAvg(args[0].Type)
		}
		if args[0].Type == tuple.Float {
			return plugins.Aggregate{Result: tuple.Float, New: func() plugins.Accumulator { return new(floatAvg) }, Updating: updating.FloatAvg}, nil
		}
		return plugins.Aggregate{Result: tuple.Float, New: func() plugins.Accumulator { return new(intAvg) }, Updating: updating.IntAvg}, nil
	},
}, number)

type mean[T int64 | float64] struct {
	sum   T
	count int64
}

func appendMean(out *tuple.Vector, total float64, count int64) {
	if count == 0 {
		out.AppendNil()
	} else {
		out.AppendFloat(total / float64(count))
	}
}

// intAvg keeps exact totals, and rounds only in Result.
type intAvg struct {
	means []mean[int64]
	wraps wraps
}

func (a *intAvg) Grow(n int) { a.means = grow(a.means, n) }
func (a *intAvg) Reset()     { a.means, a.wraps = a.means[:0], nil }

func (a *intAvg) Update(groups []uint32, args []*tuple.Vector) {
	means, values, nils := a.means, args[0].Ints[:len(groups)], args[0].Nils
	for i, g := range groups {
		if i < len(nils) && nils[i] {
			continue
		}
		m := &means[g]
		m.count++
		if addWraps(&m.sum, values[i]) {
			a.wraps.carry(g, values[i])
		}
	}
}

func (a *intAvg) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*intAvg)
	bigarray.Warm(a.means, len(groups))
	for i, g := range groups {
		m, added := &a.means[g], b.means[sources[i]]
		m.count += added.count
		if addWraps(&m.sum, added.sum) {
			a.wraps.carry(g, added.sum)
		}
	}
	a.wraps.merge(groups, b.wraps, sources)
}

func (a *intAvg) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		m := a.means[g]
		appendMean(out, float64(a.wraps.of(g))*0x1p64+float64(m.sum), m.count)
	}
}

func (a *intAvg) Encode(dst []byte) []byte {
	size := a.wraps.extraSize()
	for _, m := range a.means {
		size += uvarintSize(uint64(m.count)) + varintSize(m.sum)
	}
	dst = slices.Grow(dst, size)
	for g, m := range a.means {
		dst = a.wraps.appendTotal(appendCount(dst, m.count), uint32(g), m.sum)
	}
	return dst
}

func (a *intAvg) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.means), n); g < end; g++ {
		a.means[g].count = r.Count()
		a.means[g].sum = a.wraps.readTotal(r, uint32(g))
	}
	return r.Rest, r.Err
}

type floatAvg struct{ means []mean[float64] }

func (a *floatAvg) Grow(n int) { a.means = grow(a.means, n) }
func (a *floatAvg) Reset()     { a.means = a.means[:0] }

func (a *floatAvg) Update(groups []uint32, args []*tuple.Vector) {
	means, values, nils := a.means, args[0].Floats[:len(groups)], args[0].Nils
	if len(nils) == 0 {
		for i, g := range groups {
			m := &means[g]
			m.sum += values[i]
			m.count++
		}
		return
	}
	for i, g := range groups {
		if !nils[i] {
			means[g].sum += values[i]
			means[g].count++
		}
	}
}

func (a *floatAvg) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	means, laterMeans := a.means, later.(*floatAvg).means
	bigarray.Warm(a.means, len(groups))
	for i, source := range sources[:len(groups)] {
		m, added := &means[groups[i]], laterMeans[source]
		m.sum += added.sum
		m.count += added.count
	}
}

func (a *floatAvg) Overflowed(groups []uint32) (uint32, bool) {
	for _, g := range groups {
		if !isFinite(a.means[g].sum) {
			return g, true
		}
	}
	return 0, false
}

func (a *floatAvg) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		appendMean(out, a.means[g].sum, a.means[g].count)
	}
}

func (a *floatAvg) Encode(dst []byte) []byte {
	size := 8 * len(a.means)
	for _, m := range a.means {
		size += uvarintSize(uint64(m.count))
	}
	dst = slices.Grow(dst, size)
	for _, m := range a.means {
		dst = appendFloat(appendCount(dst, m.count), m.sum)
	}
	return dst
}

func (a *floatAvg) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.means), n); g < end; g++ {
		a.means[g].count = r.Count()
		a.means[g].sum = r.Float()
	}
	return r.Rest, r.Err
}
