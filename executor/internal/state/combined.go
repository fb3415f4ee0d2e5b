package state

import (
	"slices"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/tuple"
)

// combinedTable stores Tables whose members are all DiskTables. Their shards are numbered
// one after another.
type combinedTable struct {
	Tables
	members []DiskTable
}

// tables finds the Tables in an operator's state that embeds them.
func (tables Tables) tables() Tables { return tables }

func combine(t Table) (combinedTable, bool) {
	several, isSeveral := t.(interface{ tables() Tables })
	if !isSeveral {
		return combinedTable{}, false
	}
	tables := several.tables()
	c := combinedTable{Tables: tables}
	for _, member := range tables {
		if own, is := member.(DiskTable); is {
			c.members = append(c.members, own)
		}
	}
	return c, len(c.members) == len(tables)
}

func (c combinedTable) Merger() store.Merger {
	m := new(combinedMerger)
	for i, table := range c.members {
		member := &memberMerger{table.Merger(), len(m.byShard)}
		for range member.Shards() {
			m.byShard = append(m.byShard, member)
		}
		for tag := range m.byTag {
			if m.byTag[tag] == nil && c.Tables[i].Owns(byte(tag)) {
				m.byTag[tag] = member
			}
		}
	}
	return m
}

func (c combinedTable) Restore(disk store.Disk) error {
	first := 0
	for _, member := range c.members {
		shards := member.Merger().Shards()
		if err := member.Restore(diskSlice{disk, first, shards}); err != nil {
			return err
		}
		first += shards
	}
	return nil
}

func (c combinedTable) Resident() bool {
	return !slices.ContainsFunc(c.members, func(t DiskTable) bool { return !t.Resident() })
}

func (c combinedTable) MemoryBytes() (size int64) {
	for _, member := range c.members {
		size += member.MemoryBytes()
	}
	return size
}

// Evict takes the same share from each member.
func (c combinedTable) Evict(keep int64) error {
	share := float64(keep) / float64(max(c.MemoryBytes(), 1))
	for _, member := range c.members {
		if err := member.Evict(int64(share * float64(member.MemoryBytes()))); err != nil {
			return err
		}
	}
	return nil
}

// Warm implements Warmer.
func (c combinedTable) Warm(room int64) error {
	most := c.MemoryBytes() + room
	for _, member := range c.members {
		if warmer, is := member.(Warmer); is {
			if err := warmer.Warm(most - c.MemoryBytes()); err != nil {
				return err
			}
		}
	}
	return nil
}

// diskSlice is one member's shards of a Disk.
type diskSlice struct {
	store.Disk
	first, shards int
}

func (d diskSlice) Runs() *store.TableSnapshot { return d.Disk.Runs().Slice(d.first, d.shards) }

func (d diskSlice) Snapshot() (*store.TableSnapshot, error) {
	snapshot, err := d.Disk.Snapshot()
	if err != nil {
		return nil, err
	}
	return snapshot.Slice(d.first, d.shards), nil
}

type combinedMerger struct {
	byShard []*memberMerger
	byTag   [256]*memberMerger
}

type memberMerger struct {
	store.Merger
	first int // shard
}

func (m *combinedMerger) Shards() int { return len(m.byShard) }

func (m *combinedMerger) ShardOf(part []byte) (int, error) {
	if len(part) == 0 || m.byTag[part[0]] == nil {
		return 0, tuple.ErrMalformed
	}
	member := m.byTag[part[0]]
	shard, err := member.ShardOf(part)
	if shard == store.EveryShard {
		return shard, err
	}
	return member.first + shard, err
}

// Spread implements store.Spreader.
func (m *combinedMerger) Spread(part []byte) (first, shards int) {
	member := m.byTag[part[0]]
	return member.first, member.Shards()
}

func (m *combinedMerger) Fold(shard int, older []*sstable.Run, parts [][]byte, out *sstable.Writer) error {
	member := m.byShard[shard]
	return member.Fold(shard-member.first, older, parts, out)
}

func (m *combinedMerger) Merge(shard int, runs []*sstable.Run, bottom bool, out *sstable.Writer) error {
	member := m.byShard[shard]
	return member.Merge(shard-member.first, runs, bottom, out)
}

func (m *combinedMerger) Expired(shard int, runs []*sstable.Run) int {
	member := m.byShard[shard]
	return member.Expired(shard-member.first, runs)
}
