package aggregate

import (
	"cmp"
	"encoding/binary"
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Numbered returns a form of an aggregate whose parts may be merged in any order, as
// those of overlapping windows are. It takes one more argument, an int that grows with
// input order. That is its own if it is plugins.Numberable, and for any other Reducer
// one that keeps every tuple.
//
// An aggregate that order does not affect is returned as it is, with false.
func Numbered(a plugins.Aggregate, arguments []tuple.Type) (plugins.Aggregate, bool) {
	if numberable, ok := a.New().(plugins.Numberable); ok {
		if numbered, ok := numberable.Numbered(); ok {
			return numbered, true
		}
	}
	if !a.Reducer {
		return a, false
	}
	return plugins.Aggregate{Result: a.Result, Reducer: true, New: func() plugins.Accumulator {
		return newReplayer(a, append(slices.Clip(arguments), tuple.Int))
	}}, true
}

// Numbered makes first and last a min_by or max_by of the number.
func (a *keeper) Numbered() (plugins.Aggregate, bool) {
	if a.order == 0 {
		return plugins.Aggregate{}, false
	}
	return a.order.by(a.kept.vector.Type, tuple.Int), true
}

func (a *extremeBy) Numbered() (plugins.Aggregate, bool) {
	plain := a.direction.by(a.values.vector.Type, a.ranks.vector.Type)
	return plugins.Aggregate{Result: plain.Result, New: func() plugins.Accumulator {
		return &numberedBy{extremeBy: plain.New().(*extremeBy)}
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
	r := &wire.Reader{Rest: src}
	for range n {
		a.numbers = append(a.numbers, r.Varint())
	}
	return r.Rest, r.Err
}
