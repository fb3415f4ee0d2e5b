package updating

import (
	"encoding/binary"
	"math/bits"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// IntSum returns the accumulator of sum(x) for ints.
func IntSum() plugins.Accumulator { return new(intSum) }

// IntAvg returns the accumulator of avg(x) for ints.
func IntAvg() plugins.Accumulator { return new(intAvg) }

// intTotal is a number of values and their sum, which is low + 2^64 × high.
type intTotal struct{ count, low, high int64 }

func (t *intTotal) add(other intTotal) {
	low, carry := bits.Add64(uint64(t.low), uint64(other.low), 0)
	// Each low is signed, so its sign is a part of the high word.
	t.high += other.high + int64(carry) + t.low>>63 + other.low>>63 - int64(low)>>63
	t.count, t.low = t.count+other.count, int64(low)
}

type intTotals struct{ groups[intTotal] }

func (a *intTotals) Update(groups []uint32, args []*tuple.Vector) {
	values, weights := args[0], args[1].Ints
	for i, g := range groups {
		switch x := values.Ints[i]; {
		case values.IsNil(i):
		case weights[i] > 0:
			a.groups[g].add(intTotal{count: 1, low: x})
		default:
			// The least int is its own negation, which is 2^64 too small.
			a.groups[g].add(intTotal{count: -1, low: -x, high: int64(uint64(x&-x) >> 63)})
		}
	}
}

func (a *intTotals) merge(groups []uint32, later *intTotals, sources []uint32) {
	for i, g := range groups {
		a.groups[g].add(later.groups[sources[i]])
	}
}

func (a *intTotals) Encode(dst []byte) []byte {
	for _, t := range a.groups {
		dst = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(dst, t.count), t.low), t.high)
	}
	return dst
}

func (a *intTotals) Decode(src []byte, n int) ([]byte, error) {
	return a.decode(src, n, func(t *intTotal, src []byte) (_ []byte, err error) {
		for _, x := range [...]*int64{&t.count, &t.low, &t.high} {
			if src, err = readVarint(x, src); err != nil {
				break
			}
		}
		return src, err
	})
}

type intSum struct{ intTotals }

func (a *intSum) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	a.merge(groups, &later.(*intSum).intTotals, sources)
}

func (a *intSum) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		out.AppendInt(a.groups[g].low)
	}
}

func (a *intSum) Overflowed(groups []uint32) (uint32, bool) {
	for _, g := range groups {
		if a.groups[g].high != 0 {
			return g, true
		}
	}
	return 0, false
}

type intAvg struct{ intTotals }

func (a *intAvg) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	a.merge(groups, &later.(*intAvg).intTotals, sources)
}

func (a *intAvg) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		if t := a.groups[g]; t.count == 0 {
			out.AppendNil()
		} else {
			out.AppendFloat((float64(t.high)*0x1p64 + float64(t.low)) / float64(t.count))
		}
	}
}
