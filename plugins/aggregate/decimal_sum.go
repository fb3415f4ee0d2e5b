package aggregate

import (
	"fmt"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/decimal"
	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

type decimalSum struct{ sums []decimal.Sum }

func (a *decimalSum) Grow(n int) { a.sums = grow(a.sums, n) }
func (a *decimalSum) Reset()     { a.sums = a.sums[:0] }

func (a *decimalSum) Update(groups []uint32, args []*tuple.Vector) {
	sums, values, nils := a.sums, args[0].Decimals[:len(groups)], args[0].Nils
	for i, g := range groups {
		if i >= len(nils) || !nils[i] {
			sums[g].Add(values[i])
		}
	}
}

func (a *decimalSum) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	added := later.(*decimalSum).sums
	bigarray.Warm(a.sums, len(groups))
	for i, g := range groups {
		a.sums[g].Merge(added[sources[i]])
	}
}

func (a *decimalSum) Overflowed(groups []uint32) (uint32, bool) {
	for _, g := range groups {
		if _, inRange := a.sums[g].Total(); !inRange {
			return g, true
		}
	}
	return 0, false
}

func (a *decimalSum) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		total, _ := a.sums[g].Total() // the engine asks Overflowed
		out.AppendDecimal(total)
	}
}

func (a *decimalSum) Encode(dst []byte) []byte {
	for _, sum := range a.sums {
		dst = sum.Encode(dst)
	}
	return dst
}

func (a *decimalSum) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.sums), n); g < end; g++ {
		a.sums[g] = readDecimalSum(r)
	}
	return r.Rest, r.Err
}

// meanType returns the type of the mean of decimals.
func meanType(of tuple.Type) (tuple.Type, error) {
	scale := of.Scale() + decimal.QuotientPlaces
	if scale > decimal.MaxDigits {
		return 0, fmt.Errorf("avg(x) would have %d places, and a decimal holds %d digits; round x first, as in avg(round(x, 10))", scale, decimal.MaxDigits)
	}
	return tuple.DecimalOf(scale), nil
}

func bindDecimalAvg(of tuple.Type) (plugins.Aggregate, error) {
	result, err := meanType(of)
	return plugins.Aggregate{Result: result, New: func() plugins.Accumulator { return new(decimalAvg) }, Updating: updating.DecimalAvg}, err
}

// decimalAvg keeps exact totals, and rounds only in Result.
type decimalAvg struct {
	totals decimalSum
	counts counter
}

func (a *decimalAvg) Grow(n int) {
	a.totals.Grow(n)
	a.counts.Grow(n)
}

func (a *decimalAvg) Reset() {
	a.totals.Reset()
	a.counts.Reset()
}

func (a *decimalAvg) Update(groups []uint32, args []*tuple.Vector) {
	a.totals.Update(groups, args)
	a.counts.Update(groups, args)
}

func (a *decimalAvg) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*decimalAvg)
	a.totals.Merge(groups, &b.totals, sources)
	a.counts.Merge(groups, &b.counts, sources)
}

func (a *decimalAvg) mean(g uint32) (mean decimal.Unscaled, inRange bool) {
	return a.totals.sums[g].Mean(a.counts.counts[g], decimal.QuotientPlaces)
}

func (a *decimalAvg) Overflowed(groups []uint32) (uint32, bool) {
	for _, g := range groups {
		if _, inRange := a.mean(g); !inRange && a.counts.counts[g] != 0 {
			return g, true
		}
	}
	return 0, false
}

func (a *decimalAvg) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		if mean, exists := a.mean(g); exists {
			out.AppendDecimal(mean)
		} else {
			out.AppendNil()
		}
	}
}

func (a *decimalAvg) Encode(dst []byte) []byte {
	for g, sum := range a.totals.sums {
		dst = sum.Encode(appendCount(dst, a.counts.counts[g]))
	}
	return dst
}

func (a *decimalAvg) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.totals.sums), n); g < end; g++ {
		a.counts.counts[g], a.totals.sums[g] = r.Count(), readDecimalSum(r)
	}
	return r.Rest, r.Err
}
