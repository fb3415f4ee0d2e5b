package rank

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// After a chunk that keeps more than this share of its rows, so many are passed on whole.
const (
	mostKeptShare = 0.75
	restingChunks = 8
)

// topCombiner drops the rows of an append-only chunk that have n better ones in their group, before
// anything is spent on storing them. It looks only at the first field of the order, and keeps ties.
type topCombiner struct {
	n     int
	key   []int
	order multiset.Order

	resting    int
	keyColumns []*tuple.Vector
	keys       hashtable.Keys
	groups     hashtable.Table
	ids, kept  []uint32
	index      state.Index
	prefixes   []uint64 // by row
	best       []uint64
	view       pipeline.View
}

// combine returns the rows that may be among the first. Their groups first appear in the same
// order as in the whole chunk, so the order of the output does not depend on what is dropped.
func (c *topCombiner) combine(in *tuple.Chunk) *tuple.Chunk {
	if c.resting > 0 || in.Len <= c.n {
		c.resting = max(c.resting-1, 0)
		return in
	}
	c.group(in)
	c.prefixes, c.kept = c.order.AppendPrefixes(c.prefixes[:0], in.Columns, in.Len), c.kept[:0]
	for id := range uint32(c.groups.Len()) {
		c.keepBest(c.index.Rows(id))
	}
	if float64(len(c.kept)) > mostKeptShare*float64(in.Len) {
		c.resting = restingChunks
	}
	return c.view.Of(in, c.kept, nil)
}

func (c *topCombiner) group(in *tuple.Chunk) {
	c.keyColumns, c.ids = pipeline.Pick(c.keyColumns, in, c.key), state.Resized(c.ids, in.Len)
	c.keys.Reset()
	c.keys.Append(c.keyColumns, in.Len)
	c.groups.Reset()
	c.groups.Intern(&c.keys, tuple.Sequence(in.Len), c.ids)
	c.index.Build(c.ids, c.groups.Len())
}

func (c *topCombiner) keepBest(rows []uint32) {
	if len(rows) <= c.n {
		c.kept = append(c.kept, rows...)
		return
	}
	last := c.nthPrefix(rows)
	for _, row := range rows {
		if c.prefixes[row] <= last {
			c.kept = append(c.kept, row)
		}
	}
}

func (c *topCombiner) nthPrefix(rows []uint32) uint64 {
	if c.n == 1 {
		least := c.prefixes[rows[0]]
		for _, row := range rows {
			least = min(least, c.prefixes[row])
		}
		return least
	}
	c.best = c.best[:0]
	for _, row := range rows[:c.n] {
		c.best = append(c.best, c.prefixes[row])
	}
	slices.Sort(c.best)
	for _, row := range rows[c.n:] {
		if prefix := c.prefixes[row]; prefix < c.best[c.n-1] {
			at, _ := slices.BinarySearch(c.best, prefix)
			copy(c.best[at+1:], c.best[at:])
			c.best[at] = prefix
		}
	}
	return c.best[c.n-1]
}
