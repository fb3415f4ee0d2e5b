package updating

import (
	"encoding/binary"

	"tridentctl/plugins"
	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

// DecimalSum returns the accumulator of sum(x) for decimals.
func DecimalSum() plugins.Accumulator { return new(decimalTotals) }

// DecimalAvg returns the accumulator of avg(x) for decimals.
func DecimalAvg() plugins.Accumulator { return &decimalTotals{isMean: true} }

type decimalTotal struct {
	count int64
	sum   decimal.Sum
}

type decimalTotals struct {
	groups[decimalTotal]
	isMean bool
}

func (a *decimalTotals) Update(groups []uint32, args []*tuple.Vector) {
	values, weights := args[0], args[1].Ints
	for i, g := range groups {
		if values.IsNil(i) {
			continue
		}
		x := values.Decimals[i]
		if weights[i] < 0 {
			x = x.Neg()
		}
		a.groups[g].count += weights[i]
		a.groups[g].sum.Add(x)
	}
}

func (a *decimalTotals) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	added := later.(*decimalTotals).groups
	for i, g := range groups {
		a.groups[g].count += added[sources[i]].count
		a.groups[g].sum.Merge(added[sources[i]].sum)
	}
}

func (a *decimalTotals) isNil(g uint32) bool { return a.isMean && a.groups[g].count == 0 }

func (a *decimalTotals) value(g uint32) (x decimal.Unscaled, inRange bool) {
	if a.isMean {
		return a.groups[g].sum.Mean(a.groups[g].count, decimal.QuotientPlaces)
	}
	return a.groups[g].sum.Total()
}

func (a *decimalTotals) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		if a.isNil(g) {
			out.AppendNil()
			continue
		}
		x, _ := a.value(g) // the engine asks Overflowed
		out.AppendDecimal(x)
	}
}

func (a *decimalTotals) Overflowed(groups []uint32) (uint32, bool) {
	for _, g := range groups {
		if _, inRange := a.value(g); !inRange && !a.isNil(g) {
			return g, true
		}
	}
	return 0, false
}

func (a *decimalTotals) Encode(dst []byte) []byte {
	for _, t := range a.groups {
		dst = t.sum.Encode(binary.AppendVarint(dst, t.count))
	}
	return dst
}

func (a *decimalTotals) Decode(src []byte, n int) ([]byte, error) {
	return a.decode(src, n, func(t *decimalTotal, src []byte) ([]byte, error) {
		src, err := readVarint(&t.count, src)
		sum, size := decimal.DecodeSum(src)
		if err != nil || size == 0 {
			return nil, tuple.ErrMalformed
		}
		t.sum = sum
		return src[size:], nil
	})
}
