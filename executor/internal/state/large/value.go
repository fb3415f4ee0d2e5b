package large

import (
	"cmp"
	"sync"

	"tridentctl/executor/internal/state/btree"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// treeOverhead is about the memory of a tree that holds nothing.
const treeOverhead = 96

// value is the members of one group.
type value struct {
	summary multiset.Summary
	trees   btree.Set // oldest first

	mu sync.Mutex // results may be asked for at the same time
	// The first counted trees have so many distinct members between them.
	counted  int
	distinct int64
}

func (v *value) memoryBytes() (size int) {
	for _, tree := range v.trees {
		size += treeOverhead + tree.MemoryBytes()
	}
	return size
}

func (v *value) addValue(later *value) {
	if len(v.trees) == 0 {
		later.mu.Lock()
		v.counted, v.distinct = later.counted, later.distinct
		later.mu.Unlock()
	}
	v.trees = append(v.trees, later.trees...)
}

func (v *value) addGroup(from holder, group uint32) {
	var w btree.Writer
	w.Start(nil)
	from.EachMember(group, w.Add)
	if tree := w.FinishInMemory(); tree.MemoryBytes() > 0 {
		v.mergeNewest()
		v.trees = append(v.trees, tree)
	}
}

// mergeNewest keeps the trees in memory few, by merging those of like size. It never merges a
// counted tree with one that is not.
func (v *value) mergeNewest() {
	for n := len(v.trees); n >= 2 && v.counted != n-1; n-- {
		older, newer := v.trees[n-2], v.trees[n-1]
		if older.InRun() || newer.InRun() || older.MemoryBytes() > 2*newer.MemoryBytes() {
			return
		}
		var w btree.Writer
		w.Start(nil)
		if v.each(v.trees[n-2:], w.Add) != nil {
			return // a malformed root, which reading the value reports
		}
		v.trees[n-2], v.trees[n-1] = w.FinishInMemory(), btree.Tree{}
		v.trees, v.counted = v.trees[:n-1], min(v.counted, n-1)
	}
}

// each visits the members of some of the trees.
func (v *value) each(trees btree.Set, visit func(member []byte, count int64) bool) error {
	if v.summary.List {
		return trees.EachInTurn(visit)
	}
	return trees.Each(visit)
}

// load gives an empty group every member.
func (v *value) load(into holder, group uint32) error {
	var readErr error
	err := into.Fill(group, func(yield func([]byte, int64) bool) { readErr = v.each(v.trees, yield) })
	return cmp.Or(readErr, err)
}

// result needs all of the group's trees, so that no count is negative.
func (v *value) result(out *tuple.Vector, newHolder func() holder) error {
	if v.summary.Distinct {
		n, err := v.countDistinct()
		out.AppendInt(n)
		return err
	}
	needed, load := newHolder(), v.load
	if v.summary.Place != nil {
		load = v.loadRanked
	}
	needed.Grow(1)
	if err := load(needed, 0); err != nil {
		return err
	}
	needed.Result(out, []uint32{0})
	return nil
}

// loadRanked gives an empty group the one member that gives the result, if there is any.
func (v *value) loadRanked(into holder, group uint32) error {
	total, err := v.trees.Total()
	if total <= 0 || err != nil {
		return err
	}
	var found []byte
	if place := v.summary.Place(total); place > 0 {
		found, err = v.trees.At(place)
	} else { // a search costs more than reading from the start
		err = v.trees.EachPresent(func(member []byte, _ int64) bool {
			found = append(found, member...)
			return false
		})
	}
	if err != nil {
		return err
	}
	return into.Fill(group, func(yield func([]byte, int64) bool) { yield(found, 1) })
}

// countDistinct looks up, in the trees that have been counted, only the members of the others.
func (v *value) countDistinct() (int64, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	c := distinctCounter{older: v.trees[:v.counted], distinct: v.distinct}
	if err := v.trees[v.counted:].Each(c.add); err != nil {
		return 0, err
	}
	if c.flush(); c.err != nil {
		return 0, c.err
	}
	v.counted, v.distinct = len(v.trees), c.distinct
	return v.distinct, nil
}

// distinctCounter follows the number of distinct members through changes that come in rising order.
type distinctCounter struct {
	older    btree.Set
	distinct int64
	err      error

	copies          []byte
	members         [][]byte
	changes, before []int64
}

func (c *distinctCounter) add(member []byte, change int64) bool {
	c.copies = append(c.copies, member...)
	c.members, c.changes = append(c.members, c.copies[len(c.copies)-len(member):]), append(c.changes, change)
	if len(c.members) == tuple.ChunkRows {
		c.flush()
	}
	return c.err == nil
}

func (c *distinctCounter) flush() {
	c.before = append(c.before[:0], make([]int64, len(c.members))...)
	c.err = cmp.Or(c.err, c.older.AddCounts(c.members, c.before))
	for i, before := range c.before {
		switch before {
		case 0:
			c.distinct++
		case -c.changes[i]:
			c.distinct--
		}
	}
	c.copies, c.members, c.changes = c.copies[:0], c.members[:0], c.changes[:0]
}
