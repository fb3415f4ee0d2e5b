package updating

import (
	"math"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// FloatSum returns the accumulator of sum(x) for floats. It rounds only the result.
func FloatSum() plugins.Accumulator { return new(floatSum) }

// FloatAvg returns the accumulator of avg(x) for floats.
func FloatAvg() plugins.Accumulator { return &floatSum{mean: true} }

// finitePlaces is the number of places whose digits cannot add up to an infinite float.
const finitePlaces = 64

type floatSum struct {
	exactTotals
	mean bool
}

func (a *floatSum) Update(groups []uint32, args []*tuple.Vector) {
	values, weights := args[0], args[1].Ints
	for i, g := range groups {
		if !values.IsNil(i) {
			a.groups[g].addFloat(values.Floats[i], weights[i])
		}
	}
}

func (a *floatSum) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	a.merge(groups, &later.(*floatSum).exactTotals, sources)
}

func (a *floatSum) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		switch t := &a.groups[g]; {
		case !a.mean:
			out.AppendFloat(t.float())
		case t.count == 0:
			out.AppendNil()
		default:
			out.AppendFloat(t.mean())
		}
	}
}

func (a *floatSum) Overflowed(groups []uint32) (uint32, bool) {
	for _, g := range groups {
		if t := &a.groups[g]; t.first+len(t.digits) > finitePlaces && math.IsInf(t.float(), 0) {
			return g, true
		}
	}
	return 0, false
}
