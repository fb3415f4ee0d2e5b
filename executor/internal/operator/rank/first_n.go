// Package rank has the operators that keep the first tuples in some order.
package rank

import (
	"cmp"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// firstN keeps the first tuples of a batch or of each group. Each instance prunes its
// own candidates as it goes, so memory follows the result, not the batch.
type firstN struct {
	pipeline.Base
	node      *pipeline.Node
	step      *topology.FirstN
	instances pipeline.PerInstance[*candidates]
	result    candidates
}

// DefineFirstN returns the operator of first_n.
func DefineFirstN(n *pipeline.Node, step *topology.FirstN) pipeline.Definition {
	return pipeline.Definition{New: func(*pipeline.Run) pipeline.Operator { return &firstN{node: n, step: step} }}
}

func (f *firstN) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	own := new(candidates)
	f.instances.Add(inst, own)
	return func(in *tuple.Chunk) error {
		own.add(f.step, in)
		if own.rows.Len > 2*own.pruned+tuple.ChunkRows {
			own.prune(f.step)
		}
		if inst.Run.IsRequest() {
			return own.held.Set(inst.Run, own.rows.Size()+own.spare.Size()+pipeline.KeyCost*own.rows.Len)
		}
		return nil
	}
}

func (f *firstN) Reset() {
	f.result.reset()
	for _, own := range f.instances.Values {
		own.reset()
	}
}

func (f *firstN) Seal() error {
	for _, own := range f.instances.Values {
		if own.rows.Len > 0 {
			f.result.add(f.step, &own.rows)
		}
	}
	f.result.prune(f.step)
	return nil
}

func (f *firstN) Parts() int   { return min(f.result.rows.Len, 1) }
func (f *firstN) Cost(int) int { return 1 }

func (f *firstN) Emitter(inst *pipeline.Instance) func(int) error {
	next, rows := inst.Output(f.node), &f.result.rows
	return func(int) error {
		return pipeline.InChunks(0, rows.Len, func(start, end int) error { return next(rows.Window(start, end)) })
	}
}

// candidates is the tuples that may still be among the first.
type candidates struct {
	rows, spare tuple.Chunk
	pruned      int  // the number of rows after the last pruning; these come first, sorted
	lastIsFull  bool // the last group among those has n rows, or more that tie
	held        pipeline.Gauge

	key    []*tuple.Vector
	keys   hashtable.Keys
	groups hashtable.Table
	index  state.Index
	ids    []uint32
	chosen []uint32
}

func (c *candidates) reset() {
	c.rows.Reset()
	c.pruned, c.lastIsFull, c.held = 0, false, pipeline.Gauge{}
}

func (c *candidates) add(step *topology.FirstN, in *tuple.Chunk) {
	rows := tuple.Sequence(in.Len)
	if c.lastIsFull && hasOnlyKeyOf(step, in, &c.rows, c.pruned-1) {
		// Most tuples lose to the last of those that are already known to be first.
		c.chosen = slices.DeleteFunc(append(c.chosen[:0], rows...), func(row uint32) bool {
			return loses(step, in, row, &c.rows, uint32(c.pruned-1))
		})
		rows = c.chosen
	}
	pipeline.AppendCopies(&c.rows, in, rows)
}

// hasOnlyKeyOf reports whether it is quick to see that a whole chunk is in the group of a row, as
// it mostly is if the key is a window's end.
func hasOnlyKeyOf(step *topology.FirstN, in, rows *tuple.Chunk, row int) bool {
	for _, field := range step.Key {
		column, known := in.Columns[field], rows.Columns[field]
		if column.Type.Layout() != tuple.IntLayout || len(column.Nils) > 0 || known.IsNil(row) {
			return false
		}
		if slices.ContainsFunc(column.Ints[:in.Len], func(x int64) bool { return x != known.Ints[row] }) {
			return false
		}
	}
	return true
}

// prune leaves the first tuples of each group, the groups in order of appearance.
func (c *candidates) prune(step *topology.FirstN) {
	n := c.rows.Len
	if n == 0 {
		return
	}
	c.key, c.ids = pipeline.Pick(c.key, &c.rows, step.Key), slices.Grow(c.ids[:0], n)[:n]
	c.keys.Reset()
	c.keys.Append(c.key, n)
	c.groups.Reset()
	c.groups.Intern(&c.keys, tuple.Sequence(n), c.ids)
	c.index.Build(c.ids, c.groups.Len())
	c.chosen = c.chosen[:0]
	var kept []uint32
	for group := range uint32(c.groups.Len()) {
		kept = c.first(step, c.index.Rows(group))
		c.chosen = append(c.chosen, kept...)
	}
	c.lastIsFull = len(kept) >= max(step.N, 1)
	c.spare.Reset()
	pipeline.AppendCopies(&c.spare, &c.rows, c.chosen)
	c.rows, c.spare, c.pruned = c.spare, c.rows, len(c.chosen)
}

// sortedAtOnce is how many rows are sorted besides those that are kept.
const sortedAtOnce = 32

// first returns those of one group's rows to keep, in order. Most rows lose to the last of
// those that were first so far, and are never sorted.
func (c *candidates) first(step *topology.FirstN, rows []uint32) []uint32 {
	if step.N == 0 {
		return nil
	}
	kept, sorted := rows[:0], 0
	for _, row := range rows {
		if sorted >= step.N && loses(step, &c.rows, row, &c.rows, kept[step.N-1]) {
			continue
		}
		kept = append(kept, row)
		if (len(kept)-sortedAtOnce)/2 >= max(sorted, step.N) {
			kept = c.sort(step, kept)
			sorted = len(kept)
		}
	}
	return c.sort(step, kept)
}

// loses reports whether a tuple is left out, given an earlier one that is the last of the first n.
func loses(step *topology.FirstN, a *tuple.Chunk, row uint32, b *tuple.Chunk, last uint32) bool {
	order := rank(step, a, row, b, last)
	return order > 0 || order == 0 && !step.Ties
}

// sort sorts some rows of one group, and returns those to keep.
func (c *candidates) sort(step *topology.FirstN, rows []uint32) []uint32 {
	order := func(a, b uint32) int { return rank(step, &c.rows, a, &c.rows, b) }
	slices.SortFunc(rows, func(a, b uint32) int { return cmp.Or(order(a, b), cmp.Compare(a, b)) })
	n := min(step.N, len(rows))
	for step.Ties && n > 0 && n < len(rows) && order(rows[n-1], rows[n]) == 0 {
		n++
	}
	return rows[:n]
}

// rank orders two tuples by the sort field. Nil comes last in either direction.
func rank(step *topology.FirstN, a *tuple.Chunk, i uint32, b *tuple.Chunk, j uint32) int {
	if step.SortBy < 0 {
		return 0
	}
	x, y := a.Columns[step.SortBy], b.Columns[step.SortBy]
	order := tuple.Compare(x, int(i), y, int(j))
	if step.Descending || x.IsNil(int(i)) || y.IsNil(int(j)) {
		return -order
	}
	return order
}
