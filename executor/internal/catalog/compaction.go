package catalog

import (
	"bytes"
	"iter"
	"maps"
	"slices"
	"sync"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
)

const (
	// DefaultCompactionFloor is the size below which a log is never compacted.
	DefaultCompactionFloor = 64 << 20
	// compactionRatio is how many times larger than the tables the log may grow.
	compactionRatio = 4
	// partsPerRecord keeps a snapshot's records small, since recovery holds one at a
	// time, yet leaves every core some shards of each.
	partsPerRecord = 16
)

type compactor struct {
	mu               sync.Mutex
	floor, threshold int64
}

// staging is a table's snapshot, followed by the parts committed since. Compaction never
// waits for a batch, which may be in a call that hangs. So it stages the tables that are
// free, and comes back for the others after their next commit.
type staging struct {
	parts      [][]byte
	sinceBytes int64
}

// follow adds a table's parts in a record. It does nothing to a nil staging.
func (s *staging) follow(table string, record store.Record) {
	if s == nil {
		return
	}
	for part := range partsOf(table, record) {
		s.parts, s.sinceBytes = append(s.parts, bytes.Clone(part)), s.sinceBytes+int64(len(part))
	}
}

func partsOf(table string, record store.Record) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, section := range record {
			if section.Kind == checkpoint.PartKind && section.Name == table && !yield(section.Data) {
				return
			}
		}
	}
}

// ResumeCompaction takes up a compaction that an earlier run's exit cut short. It reports
// whether this run's exit should wait for it. That is so once the log is half as large
// again as it should be, since it would otherwise grow for ever under short runs.
func (c *Catalog) ResumeCompaction() (overdue bool, err error) {
	size := c.log.Records.LogBytes()
	err = c.CompactIfDue()
	return size > c.compactor.threshold+c.compactor.threshold/2, err
}

// CompactIfDue starts a compaction if the log has outgrown the tables. It is called after
// each commit, outside the transaction.
func (c *Catalog) CompactIfDue() error {
	if !c.compactor.mu.TryLock() {
		return nil
	}
	defer c.compactor.mu.Unlock()
	size := c.log.Records.LogBytes()
	if size <= c.compactor.threshold || c.log.Records.Compacting() {
		return nil
	}
	// Measuring costs a pass over the tables, so it waits until the last threshold is passed.
	unstaged := c.unstage(c.compactor.threshold)
	c.compactor.threshold = max(c.compactor.floor, compactionRatio*c.measure(unstaged))
	if size <= c.compactor.threshold {
		c.unstage(-1)
		return nil
	}
	for _, t := range unstaged {
		if err := c.stage(t); err != nil {
			return err
		}
	}
	c.compactIfStaged()
	return nil
}

// unstage drops the stagings that have grown by more than limit, which bounds their memory
// while a call hangs. It returns the tables that have none.
func (c *Catalog) unstage(limit int64) (unstaged []*Table) {
	c.commitMu.Lock()
	defer c.commitMu.Unlock()
	for _, t := range c.tables {
		if t.staged == nil || t.staged.sinceBytes > limit {
			t.staged, unstaged = nil, append(unstaged, t)
		}
	}
	return unstaged
}

// measure returns about the size of a snapshot, after measuring those of the given tables that are free.
func (c *Catalog) measure(tables []*Table) int64 {
	for _, t := range tables {
		t.ifFree(func() { t.size = t.estimateBytes() })
	}
	size := c.log.EstimateBytes()
	for _, t := range c.tables {
		size += t.size
	}
	for _, parts := range c.dormant {
		for _, part := range parts {
			size += int64(len(part))
		}
	}
	return size
}

func (c *Catalog) stage(t *Table) (err error) {
	t.ifFree(func() {
		var parts [][]byte
		parts, err = t.snapshot(c.workers)
		if err == nil {
			c.commitMu.Lock()
			defer c.commitMu.Unlock()
			t.staged = &staging{parts: parts}
		}
	})
	return err
}

func (c *Catalog) compactIfStaged() {
	c.commitMu.Lock()
	defer c.commitMu.Unlock()
	if slices.ContainsFunc(c.tables, func(t *Table) bool { return t.staged == nil }) {
		return
	}
	var sections store.Record
	for _, t := range c.tables {
		sections, t.staged = checkpoint.AppendParts(sections, t.Name, t.staged.parts...), nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.dormant)) {
		sections = checkpoint.AppendParts(sections, name, c.dormant[name]...)
	}
	c.log.Compact(slices.Collect(slices.Chunk(sections, partsPerRecord)))
}
