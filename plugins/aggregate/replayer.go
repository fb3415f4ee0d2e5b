package aggregate

import (
	"cmp"
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// replayer keeps a reducer's arguments, and gives them to it in order when asked for a
// result. It stores, for each group, a uvarint count and then each tuple's values.
type replayer struct {
	chains
	plain  plugins.Aggregate
	types  []tuple.Type // of the arguments, then the number
	tuples tuple.Chunk  // one for each entry
	rows   []uint32     // scratch for Merge
}

func newReplayer(plain plugins.Aggregate, types []tuple.Type) *replayer {
	a := &replayer{plain: plain, types: types}
	for _, t := range types {
		a.tuples.Columns = append(a.tuples.Columns, tuple.NewVector(t))
	}
	return a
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
	for i, g := range groups {
		a.appendGroup(g, other.(*replayer), sources[i])
	}
}

func (a *replayer) appendGroup(g uint32, from *replayer, source uint32) {
	a.rows = from.entries(a.rows, source)
	a.tuples.AppendRows(&from.tuples, a.rows)
	for range a.rows {
		a.link(g)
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
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.groups), n); g < end; g++ {
		for left := r.Length(); left > 0 && r.Err == nil; left-- {
			for _, column := range a.tuples.Columns {
				readValue(r, column)
			}
			a.tuples.Len++
			a.link(uint32(g))
		}
	}
	return r.Rest, r.Err
}

// replayQueue is the plugins.Queue of a replayer.
type replayQueue struct{ *replayer }

func (a *replayer) NewQueue() plugins.Queue { return replayQueue{newReplayer(a.plain, a.types)} }

func (q replayQueue) Push(g uint32, parts plugins.Accumulator, part uint32) bool {
	q.appendGroup(g, parts.(*replayer), part)
	return true
}

func (q replayQueue) Pop(g uint32, parts plugins.Accumulator, part uint32) {
	q.dropOldest(g, parts.(*replayer).groups[part].length)
}
