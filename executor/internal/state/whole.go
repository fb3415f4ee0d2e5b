package state

import (
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
)

// wholeTable stores a table that is always wholly in memory. Each block of its runs is one part.
type wholeTable struct {
	Table
	newTable func() Table
}

func (t wholeTable) Merger() store.Merger { return wholeMerger{newTable: t.newTable} }
func (wholeTable) Resident() bool         { return true }
func (wholeTable) MemoryBytes() int64     { return 0 }
func (wholeTable) Evict(int64) error      { return nil }

func (t wholeTable) Restore(disk store.Disk) error {
	snapshot, err := disk.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if err := loadBlocks(t.Table, snapshot.Runs(0)); err != nil {
		return err
	}
	return snapshot.Parts(0, t.Load)
}

func loadBlocks(t Table, runs []*sstable.Run) error {
	return eachBlock(runs, func(b sstable.Block) error { return b.Damaged(t.Load(b.Data)) })
}

func eachBlock(runs []*sstable.Run, visit func(sstable.Block) error) error {
	for _, run := range runs {
		if err := run.Each(visit); err != nil {
			return err
		}
	}
	return nil
}

type wholeMerger struct {
	store.NoExpiry
	newTable func() Table
}

func (wholeMerger) Shards() int                 { return 1 }
func (wholeMerger) ShardOf([]byte) (int, error) { return 0, nil }

func (wholeMerger) Fold(_ int, _ []*sstable.Run, parts [][]byte, out *sstable.Writer) error {
	for _, part := range parts {
		if err := out.AddRange(0, 0, 1, part); err != nil {
			return err
		}
	}
	return nil
}

// Merge can only copy parts, unless it has them all.
func (m wholeMerger) Merge(shard int, runs []*sstable.Run, bottom bool, out *sstable.Writer) error {
	if !bottom {
		return eachBlock(runs, func(b sstable.Block) error { return out.AddRange(0, 0, 1, b.Data) })
	}
	t := m.newTable()
	if err := loadBlocks(t, runs); err != nil {
		return err
	}
	return m.Fold(shard, nil, t.Snapshot(), out)
}
