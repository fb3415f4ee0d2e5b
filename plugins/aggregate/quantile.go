package aggregate

import (
	"errors"
	"math"
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/tuple"
)

var quantileType = checked(plugins.AggregateType{
	Name:  "quantile",
	Usage: "quantile(x, q)",
	Doc:   "The x that a share q of the others lie below, within 2%: the median for 0.5. Nil if there is none.",
	Bind:  bindQuantile,
}, number, number)

func bindQuantile(args []plugins.Argument) (plugins.Aggregate, error) {
	share := args[1].Constant
	if share == nil || share.IsNil(0) || floatOf(share, 0) < 0 || floatOf(share, 0) > 1 {
		return plugins.Aggregate{}, errors.New("quantile(x, q) needs a constant q from 0 to 1, such as 0.95")
	}
	q := floatOf(share, 0)
	return plugins.Aggregate{
		Result: tuple.Float, New: func() plugins.Accumulator { return &quantiles{q: q} },
		Updating: updating.Quantile(args[0].Type, func(count int64) int64 { return rankOf(q, count) }),
	}, nil
}

func floatOf(v *tuple.Vector, i int) float64 {
	switch v.Type.Layout() {
	case tuple.FloatLayout:
		return withoutNegativeZero(v.Floats[i])
	case tuple.DecimalLayout:
		return v.Decimals[i].Float(v.Type.Scale())
	default:
		return float64(v.Ints[i])
	}
}

// rankOf returns the place, from 0, of quantile q among count sorted values: the
// first with that share at or below it. The nudge keeps a product such as 0.07 × 100 from
// being rounded up to 8.
func rankOf(q float64, count int64) int64 {
	return min(max(int64(math.Ceil(float64(q*float64(count))-1e-9))-1, 0), count-1)
}

// A group keeps up to exactValues values, and then a sketch.
const (
	exactValues = 128
	ddSketchTag = exactValues + 1
)

type quantiles struct {
	chains
	q        float64
	values   []float64 // one for each entry
	sketches []*quantileSketch
}

func (a *quantiles) Reset() {
	a.reset()
	a.values, a.sketches = a.values[:0], nil
}

// sketch returns the sketch of group g, making it if need be.
func (a *quantiles) sketch(g uint32) *quantileSketch {
	if number, found := a.sketchOf(g); found {
		return a.sketches[number]
	}
	sketch := newQuantileSketch(a.q)
	for _, entry := range a.entries(nil, g) {
		sketch.add(a.values[entry])
	}
	a.setSketch(g, len(a.sketches))
	a.sketches = append(a.sketches, sketch)
	return sketch
}

func (a *quantiles) add(g uint32, x float64) {
	if a.groups[g].length >= exactValues {
		a.sketch(g).add(x)
		return
	}
	a.link(g)
	a.values = append(a.values, x)
}

func (a *quantiles) Update(groups []uint32, args []*tuple.Vector) {
	for i, g := range groups {
		if !args[0].IsNil(i) {
			a.add(g, floatOf(args[0], i))
		}
	}
}

func (a *quantiles) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*quantiles)
	var buffer [exactValues]uint32
	for i, g := range groups {
		if number, found := b.sketchOf(sources[i]); found {
			a.sketch(g).merge(b.sketches[number])
			continue
		}
		for _, entry := range b.entries(buffer[:], sources[i]) {
			a.add(g, b.values[entry])
		}
	}
}

func (a *quantiles) Result(out *tuple.Vector, groups []uint32) {
	var buffer [exactValues]uint32
	var values [exactValues]float64
	for _, g := range groups {
		if number, found := a.sketchOf(g); found {
			out.AppendFloat(a.sketches[number].quantile())
			continue
		}
		entries := a.entries(buffer[:], g)
		if len(entries) == 0 {
			out.AppendNil()
			continue
		}
		for i, entry := range entries {
			values[i] = a.values[entry]
		}
		out.AppendFloat(quickselect(values[:len(entries)], int(rankOf(a.q, int64(len(entries))))))
	}
}

// quickselect returns the value that sorting would put at a place, and reorders the values.
func quickselect(values []float64, place int) float64 {
	for {
		pivot := values[len(values)/2]
		less := moveToFront(values, pivot)
		if place < less {
			values = values[:less]
			continue
		}
		notMore := less + moveToFront(values[less:], math.Nextafter(pivot, math.Inf(1)))
		if place < notMore {
			return pivot
		}
		values, place = values[notMore:], place-notMore
	}
}

// moveToFront moves the values below a bound to the front, and returns their number. It
// swaps every value, which spares a branch that the processor could not predict.
func moveToFront(values []float64, bound float64) (n int) {
	for i, x := range values {
		values[i], values[n] = values[n], x
		if x < bound {
			n++
		}
	}
	return n
}

func (a *quantiles) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, 2*len(a.groups)+8*len(a.values))
	var buffer [exactValues]uint32
	for g, group := range a.groups {
		if number, found := a.sketchOf(uint32(g)); found {
			dst = a.sketches[number].encode(appendCount(dst, ddSketchTag))
			continue
		}
		dst = appendCount(dst, int64(group.length))
		for _, entry := range a.entries(buffer[:], uint32(g)) {
			dst = appendFloat(dst, a.values[entry])
		}
	}
	return dst
}

func (a *quantiles) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.groups), n); g < end; g++ {
		tag := r.Count()
		if tag == ddSketchTag {
			a.sketch(uint32(g)).read(r)
			continue
		}
		r.Require(tag <= exactValues)
		for ; tag > 0 && r.Err == nil; tag-- {
			a.add(uint32(g), readFiniteFloat(r))
		}
	}
	return r.Rest, r.Err
}
