package aggregate

import (
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/tuple"
)

var (
	minByType = checked(plugins.AggregateType{
		Name:  "min_by",
		Usage: "min_by(x, by)",
		Doc:   "The x of the tuple with the least by; the earlier of a tie. Tuples with either nil are ignored.",
		Bind:  least.bindBy,
	}, anyValue, ordered)
	maxByType = checked(plugins.AggregateType{
		Name:  "max_by",
		Usage: "max_by(x, by)",
		Doc:   "The x of the tuple with the greatest by; the earlier of a tie. Tuples with either nil are ignored.",
		Bind:  greatest.bindBy,
	}, anyValue, ordered)
)

func (d direction) bindBy(args []plugins.Argument) (plugins.Aggregate, error) {
	return d.by(args[0].Type, args[1].Type), nil
}

func (d direction) by(value, rank tuple.Type) plugins.Aggregate {
	return plugins.Aggregate{Result: value, Updating: updating.ExtremeBy(rank, d == greatest), New: func() plugins.Accumulator {
		return &extremeBy{values: newCells(value), ranks: newCells(rank), direction: d}
	}}
}

type extremeBy struct {
	values, ranks cells
	direction     direction
}

func (a *extremeBy) Grow(n int) {
	a.values.grow(n)
	a.ranks.grow(n)
}

func (a *extremeBy) Reset() {
	a.values.reset()
	a.ranks.reset()
}

func (a *extremeBy) add(g int, values, ranks *tuple.Vector, row int) {
	if !values.IsNil(row) && !ranks.IsNil(row) && a.direction.beats(ranks, row, &a.ranks.vector, g) {
		a.values.set(g, values, row)
		a.ranks.set(g, ranks, row)
	}
}

func (a *extremeBy) Update(groups []uint32, args []*tuple.Vector) {
	for i, g := range groups {
		a.add(int(g), args[0], args[1], i)
	}
}

func (a *extremeBy) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*extremeBy)
	for i, g := range groups {
		a.add(int(g), &b.values.vector, &b.ranks.vector, int(sources[i]))
	}
}

func (a *extremeBy) Result(out *tuple.Vector, groups []uint32) {
	out.AppendRows(&a.values.vector, groups)
}

func (a *extremeBy) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, a.values.storedSize()+a.ranks.storedSize())
	for g := range a.values.len() {
		dst = a.ranks.vector.EncodeValue(a.values.vector.EncodeValue(dst, g), g)
	}
	return dst
}

func (a *extremeBy) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for n > 0 && a.values.read(r) && a.ranks.read(r) {
		n--
	}
	return r.Rest, r.Err
}
