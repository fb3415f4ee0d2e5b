package catalog

import (
	"cmp"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/supervise"
)

const (
	// An eviction frees this part of the budget more than it must, so that the next is some way off.
	headroomShare = 32
	// A run with no state folder spills while one part in so many of its tables' memory is
	// still free, since moving a table takes a copy of its stored form.
	spillShare = 3
	// A table that starts on disk is loaded only into one part in so many of the free memory.
	warmShare = 2
)

// measure charges the budget for a table and its working copy. The caller holds the group's
// lock and the table's.
func (g *Group) measure(t *Table) {
	size := t.stored.MemoryBytes()
	if working := g.working[t]; working != nil {
		size += working.MemoryBytes()
	}
	t.account.Set(size)
	t.isPartial.Store(!t.stored.Resident() || g.working[t] != nil && !g.working[t].Resident())
}

// FitMemory is called after each of the group's commits. Over the budget it evicts from the
// tables of any group, and below it it loads those of its own that are in demand.
func (g *Group) FitMemory() error {
	c := g.catalog
	if !c.logged.Load() {
		if c.budget.Free() >= c.tableBytes()/spillShare {
			return nil
		}
		return c.Spill()
	}
	if c.budget.Free() >= 0 {
		return g.warm()
	}
	limit := c.tableLimit(c.budget.Free() - c.budget.Total()/headroomShare)
	for _, other := range c.groups {
		if other == g {
			g.mu.Lock()
		} else if !other.mu.TryLock() { // it is busy, and will do the same after its commit
			continue
		}
		err := supervise.Guard(func() error { return other.evict(limit) })
		other.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) tableBytes() (size int64) {
	for _, t := range c.tables {
		size += t.account.Bytes()
	}
	return size
}

// tableLimit returns the size to which the largest tables must shrink for all together to
// change by so many bytes. Small tables thus stay in memory beside a large one.
func (c *Catalog) tableLimit(change int64) (limit int64) {
	var sizes []int64
	for _, t := range c.tables {
		sizes, change = append(sizes, t.account.Bytes()), change+t.account.Bytes()
	}
	slices.Sort(sizes)
	left := max(change, 0)
	for i, size := range sizes {
		limit = left / int64(len(sizes)-i)
		left -= min(size, limit)
	}
	return limit
}

// evict shrinks the tables that are over a limit. The caller holds the group's lock.
func (g *Group) evict(limit int64) (err error) {
	for _, t := range g.Tables() {
		if t.account.Bytes() > limit {
			err = cmp.Or(err, g.resize(t, limit, state.DiskTable.Evict))
		}
	}
	return err
}

func (g *Group) warm() (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	warm := func(table state.DiskTable, room int64) error {
		if warmer, can := table.(state.Warmer); can {
			return warmer.Warm(room)
		}
		return nil
	}
	for _, t := range g.Tables() {
		if t.isPartial.Load() {
			err = cmp.Or(err, g.resize(t, g.catalog.budget.Free()/warmShare, warm))
		}
	}
	return err
}

// resize takes a step on a table and on its working copy, which share the given bytes.
func (g *Group) resize(t *Table, bytes int64, step func(state.DiskTable, int64) error) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.disk == nil || t.broken != nil || t.IsStale() {
		return nil
	}
	defer g.measure(t)
	if working := g.working[t]; working != nil {
		bytes /= 2
		err = step(working, bytes)
	}
	if err == nil {
		err = step(t.stored, bytes)
	}
	t.broken = t.explain(err)
	return t.broken
}
