package catalog

import "tridentctl/executor/internal/store"

// The log is sealed and folded once it is logRatio times as large as the tables,
// within these bounds and the budget's share. A start reads about two segments at most.
const (
	usualSegmentBytes = 64 << 20
	mostSegmentBytes  = 256 << 20
	leastSegmentBytes = 4 << 10
	logRatio          = 4
)

// Each of these divides the memory budget.
const (
	segmentShare    = 8
	indexCacheShare = 4
	wholeShare      = 8 // a table that is folded from memory, which may copy it several times
	foldShare       = 128
)

// wholeGain is how many times smaller than its log a table must be to be folded from memory.
// Batches wait while it is copied, and the log is read in the background.
const wholeGain = 2

// SetSegmentBytes fixes the size at which the log is sealed, unless it is 0.
func (c *Catalog) SetSegmentBytes(bytes int64) { c.fixedSegmentBytes = bytes }

func (c *Catalog) segmentBytes(s *store.Store) int64 {
	if c.fixedSegmentBytes > 0 {
		return c.fixedSegmentBytes
	}
	// Tables that are new or growing fast are not in sorted files yet, so their memory counts too.
	tables := max(s.SortedBytes(), c.peakTableBytes.Load())
	usual := min(max(logRatio*tables, usualSegmentBytes), mostSegmentBytes)
	return max(min(usual, c.budget.Total()/segmentShare), leastSegmentBytes)
}

func (c *Catalog) foldBytes() int64 {
	return max(min(c.budget.Total()/foldShare, mostSegmentBytes/16), leastSegmentBytes/4)
}

// isDue reports whether the log has outgrown so many segments. Each compaction writes all
// positions again, so a spout with very many has longer segments.
func (c *Catalog) isDue(s *store.Store, segments int64) bool {
	size := s.LogBytes() / segments
	return size > c.segmentBytes(s) && size > 2*c.log.EstimateBytes()
}

// ResumeCompaction starts one that an earlier run's exit cut short. Close waits for it,
// since the log would otherwise grow for ever under short runs.
func (c *Catalog) ResumeCompaction() error {
	s := c.store()
	if s == nil || !c.isDue(s, 1) {
		return nil
	}
	isOverdue := c.isDue(s, 2)
	c.resumed = true
	c.log.Compact(nil)
	if isOverdue {
		return s.AwaitCompaction()
	}
	return nil
}

// CompactIfDue starts a compaction if the log has filled a segment. If the last one is still
// running it waits for that first, which bounds the log.
func (c *Catalog) CompactIfDue() error {
	isDue, err := c.awaitTurn()
	if isDue {
		c.log.Compact(nil)
	}
	return err
}

// CompactIfDue is the catalog's, for use after each of the group's commits. The group's
// small tables are folded from memory, since that costs less than from their longer logs.
func (g *Group) CompactIfDue() error {
	c := g.catalog
	if isDue, err := c.awaitTurn(); !isDue {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	whole := map[string][][]byte{}
	for _, t := range g.Tables() {
		if !t.mu.TryRLock() {
			continue
		}
		defer t.mu.RUnlock() // no commit may come between the snapshot and the seal
		if t.isSmallerThan(c.store().LoggedBytes(t.Key)/wholeGain, c.budget.Total()/wholeShare) {
			whole[t.Key] = t.stored.Snapshot()
		}
	}
	c.log.Compact(whole)
	return nil
}

// awaitTurn reports whether a compaction is due, once none is running.
func (c *Catalog) awaitTurn() (isDue bool, err error) {
	s := c.store()
	if s == nil {
		return false, nil
	}
	c.storeAccount.Set(s.MemoryBytes())
	c.peakTableBytes.Store(max(c.peakTableBytes.Load(), c.tableBytes()))
	if !c.isDue(s, 1) {
		return false, nil
	}
	if err := s.AwaitCompaction(); err != nil {
		return false, err
	}
	defer c.peakTableBytes.Store(0)
	return c.isDue(s, 1), nil
}

// A table takes at most about memoryRatio bytes of memory for each byte of its snapshot,
// and fixedTableBytes more.
const (
	memoryRatio     = 8
	fixedTableBytes = 1 << 20
)

// isSmallerThan reports whether the table can give a snapshot below a size, and takes at most so
// much memory. It asks for the memory first, since an estimate may cost a pass over the table.
func (t *Table) isSmallerThan(size, memory int64) bool {
	return t.disk != nil && t.broken == nil && !t.IsStale() && t.stored.Resident() &&
		t.stored.MemoryBytes() < min(memoryRatio*size, memory)+fixedTableBytes && t.stored.EstimateBytes() < size
}

// Close releases the store, and returns its failure. A run that has ended by itself, and so
// is in no hurry, first lets merges finish that might otherwise never do so.
func (c *Catalog) Close(endedByItself bool) error {
	if c.readOnly != nil {
		c.readOnly.Close()
	}
	s := c.store()
	if s == nil {
		return nil
	}
	// Close gives the same failure as these.
	if c.resumed {
		_ = s.AwaitCompaction()
	}
	if endedByItself && !s.IsTemporary() && (c.resumed || s.MergesAreOverdue()) {
		_ = s.AwaitMerges()
	}
	return s.Close()
}
