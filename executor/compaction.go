package executor

import (
	"maps"
	"slices"

	"tridentctl/executor/internal/store"
)

// The log is compacted once it passes both a floor and a multiple of the live state.
const (
	defaultCompactionFloor = 64 << 20
	compactionRatio        = 4
)

// compactIfDue needs the write lock, so that it sees the contents between two batches.
func (e *Engine) compactIfDue() error {
	size := e.log.records.LogBytes()
	if size <= e.compactAbove || e.log.records.Compacting() || e.broken != nil {
		return nil
	}
	// Measuring costs a pass over the state, so it waits until the last figure is passed.
	e.compactAbove = max(e.options.compactionFloor, compactionRatio*(e.contents.estimateBytes()+e.log.estimateBytes()))
	if size <= e.compactAbove {
		return nil
	}
	snapshot, err := e.contents.snapshot(e.options.Workers)
	if err == nil {
		e.log.compact(snapshot)
	}
	return err
}

// resumeCompaction takes up a compaction that an earlier run's exit cut short. Exit
// waits for it only if that has gone on for so long that the log is half as large
// again as it should be, as it would otherwise grow for ever under short runs.
func (e *Engine) resumeCompaction() error {
	size := e.log.records.LogBytes()
	e.compactAbove = e.options.compactionFloor
	err := e.compactIfDue()
	e.awaitsCompaction = size > e.compactAbove+e.compactAbove/2
	return err
}

func (c *contents) estimateBytes() (size int64) {
	for _, h := range c.all {
		size += h.estimateBytes()
	}
	for _, parts := range c.dormant {
		for _, part := range parts {
			size += int64(len(part))
		}
	}
	return size
}

// partsPerRecord keeps a snapshot's records small, since recovery holds one at a
// time, yet leaves every core some shards of each.
const partsPerRecord = 16

func (c *contents) snapshot(workers int) ([]store.Record, error) {
	var sections store.Record
	for _, h := range c.all {
		parts, err := h.snapshot(workers)
		if err != nil {
			return nil, err
		}
		sections = appendParts(sections, contentsKind, h.name, parts...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.dormant)) {
		sections = appendParts(sections, contentsKind, name, c.dormant[name]...)
	}
	return slices.Collect(slices.Chunk(sections, partsPerRecord)), nil
}
