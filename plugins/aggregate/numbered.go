package aggregate

import (
	"cmp"
	"encoding/binary"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Numbered returns a form of an aggregate whose parts may be merged in any order, as
// those of overlapping windows are. It takes one more argument, an int that grows with
// input order. It is still a Reducer only if it has to keep every tuple.
//
// An aggregate that order does not affect is returned as it is, with false.
func Numbered(a plugins.Aggregate, arguments []tuple.Type) (plugins.Aggregate, bool) {
	switch plain := a.New().(type) {
	case *keeper:
		if a.Reducer {
			numbered, err := plain.order.bindBy([]plugins.Argument{{Type: a.Result}, {Type: tuple.Int}})
			return numbered, err == nil
		}
	case *extremeBy:
		return plugins.Aggregate{Result: a.Result, New: func() plugins.Accumulator {
			return &numberedBy{extremeBy: a.New().(*extremeBy)}
		}}, true
	}
	if !a.Reducer {
		return a, false
	}
	return plugins.Aggregate{Result: a.Result, Reducer: true, New: func() plugins.Accumulator {
		r := &replayer{plain: a}
		for _, t := range append(slices.Clip(arguments), tuple.Int) {
			r.tuples.Columns = append(r.tuples.Columns, tuple.NewVector(t))
		}
		return r
	}}, true
}

// numberedBy is extremeBy with ties going to the lower number. It stores what extremeBy
// does, then each group's number as a zigzag varint.
type numberedBy struct {
	*extremeBy
	numbers []int64
}

func (a *numberedBy) Grow(n int) {
	a.extremeBy.Grow(n)
	a.numbers = grow(a.numbers, n)
}

func (a *numberedBy) Reset() {
	a.extremeBy.Reset()
	a.numbers = a.numbers[:0]
}

func (a *numberedBy) offer(g int, values, ranks *tuple.Vector, row int, number int64) {
	if values.IsNil(row) || ranks.IsNil(row) {
		return
	}
	kept := &a.ranks.vector
	if kept.IsNil(g) || cmp.Or(tuple.Compare(ranks, row, kept, g)*int(a.direction), cmp.Compare(a.numbers[g], number)) > 0 {
		a.values.set(g, values, row)
		a.ranks.set(g, ranks, row)
		a.numbers[g] = number
	}
}

func (a *numberedBy) Update(groups []uint32, args []*tuple.Vector) {
	for i, g := range groups {
		a.offer(int(g), args[0], args[1], i, args[2].Ints[i])
	}
}

func (a *numberedBy) Merge(groups []uint32, other plugins.Accumulator, sources []uint32) {
	b := other.(*numberedBy)
	for i, g := range groups {
		a.offer(int(g), &b.values.vector, &b.ranks.vector, int(sources[i]), b.numbers[sources[i]])
	}
}

func (a *numberedBy) Encode(dst []byte) []byte {
	dst = a.extremeBy.Encode(dst)
	for _, number := range a.numbers {
		dst = binary.AppendVarint(dst, number)
	}
	return dst
}

func (a *numberedBy) Decode(src []byte, n int) ([]byte, error) {
	src, err := a.extremeBy.Decode(src, n)
	if err != nil {
		return nil, err
	}
	r := reader{src: src}
	for range n {
		a.numbers = append(a.numbers, r.int())
	}
	return r.finish()
}

// replayer keeps a reducer's arguments, and gives them to it in order when asked for a
// result. It stores, for each group, a uvarint count and then each tuple's values.
type replayer struct {
	chains
	plain  plugins.Aggregate
	tuples tuple.Chunk // one for each entry: the arguments, then the number
	rows   []uint32    // scratch for Merge
}

func (a *replayer) Reset() {
	a.reset()
	a.tuples.Reset()
}

func (a *replayer) Update(groups []uint32, args []*tuple.Vector) {
	a.tuples.AppendRows(&tuple.Chunk{Columns: args}, tuple.Sequence(len(groups)))
	for _, g := range groups {
		a.link(g)
	}
}

func (a *replayer) Merge(groups []uint32, other plugins.Accumulator, sources []uint32) {
	b := other.(*replayer)
	for i, g := range groups {
		a.rows = b.entries(a.rows, sources[i])
		a.tuples.AppendRows(&b.tuples, a.rows)
		for range a.rows {
			a.link(g)
		}
	}
}

func (a *replayer) Result(out *tuple.Vector, groups []uint32) {
	width := len(a.tuples.Columns) - 1
	numbers := a.tuples.Columns[width].Ints
	var entries, rows, owners []uint32
	for i, g := range groups {
		entries = a.entries(entries, g)
		slices.SortFunc(entries, func(x, y uint32) int { return cmp.Compare(numbers[x], numbers[y]) })
		rows = append(rows, entries...)
		for range entries {
			owners = append(owners, uint32(i))
		}
	}
	args := make([]*tuple.Vector, width)
	for i := range args {
		args[i] = tuple.NewVector(a.tuples.Columns[i].Type)
		args[i].View(a.tuples.Columns[i], rows)
	}
	plain := a.plain.New()
	plain.Grow(len(groups))
	plain.Update(owners, args)
	plain.Result(out, tuple.Sequence(len(groups)))
}

func (a *replayer) Encode(dst []byte) []byte {
	var entries []uint32
	for g := range a.groups {
		entries = a.entries(entries, uint32(g))
		dst = appendCount(dst, int64(len(entries)))
		for _, entry := range entries {
			for _, column := range a.tuples.Columns {
				dst = column.EncodeValue(dst, int(entry))
			}
		}
	}
	return dst
}

func (a *replayer) Decode(src []byte, n int) ([]byte, error) {
	r := reader{src: src}
	for g, end := r.addGroups(a.Grow, len(a.groups), n); g < end; g++ {
		for left := r.length(); left > 0 && !r.failed; left-- {
			for _, column := range a.tuples.Columns {
				r.value(column)
			}
			a.tuples.Len++
			a.link(uint32(g))
		}
	}
	return r.finish()
}
