package aggregate

import (
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// A rule reports whether a row of values, which is not nil, replaces group g of kept.
type rule func(values *tuple.Vector, row int, kept *tuple.Vector, g int) bool

// keeping returns an aggregate that keeps the one value that a rule picks.
func keeping(t tuple.Type, replaces rule) plugins.Aggregate {
	return plugins.Aggregate{Result: t, New: func() plugins.Accumulator {
		return &keeper{kept: newCells(t), replaces: replaces}
	}}
}

// bindReducer keeps the value that is least, or greatest, in input order.
func (d direction) bindReducer(args []plugins.Argument) (plugins.Aggregate, error) {
	t, replaces := args[0].Type, rule(always)
	if d == least {
		replaces = ifEmpty
	}
	return plugins.Aggregate{Result: t, Reducer: true, New: func() plugins.Accumulator {
		return &keeper{kept: newCells(t), replaces: replaces, order: d}
	}}, nil
}

type keeper struct {
	kept     cells
	replaces rule
	order    direction // of first or last; 0 for min and max
}

func (a *keeper) Grow(n int) { a.kept.grow(n) }
func (a *keeper) Reset()     { a.kept.reset() }

func (a *keeper) add(g int, values *tuple.Vector, row int) {
	if !values.IsNil(row) && a.replaces(values, row, &a.kept.vector, g) {
		a.kept.set(g, values, row)
	}
}

func (a *keeper) Update(groups []uint32, args []*tuple.Vector) {
	for i, g := range groups {
		a.add(int(g), args[0], i)
	}
}

func (a *keeper) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	values := &later.(*keeper).kept.vector
	for i, g := range groups {
		a.add(int(g), values, int(sources[i]))
	}
}

func (a *keeper) Result(out *tuple.Vector, groups []uint32) { out.AppendRows(&a.kept.vector, groups) }

func (a *keeper) Encode(dst []byte) []byte {
	return a.kept.vector.Encode(slices.Grow(dst, a.kept.storedSize()))
}

func (a *keeper) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for n > 0 && a.kept.read(r) {
		n--
	}
	return r.Rest, r.Err
}
