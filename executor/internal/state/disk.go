package state

import "tridentctl/executor/internal/store"

// DiskTable is a table that need not fit in memory. What it holds in memory is a cache of
// what the store has. Until Restore is called it has no disk, and keeps everything.
type DiskTable interface {
	Table
	// Merger returns the table's merge operator, which shares nothing that changes with it.
	Merger() store.Merger
	// Restore makes a new table stand for all that has been committed to its disk.
	Restore(disk store.Disk) error
	// Resident reports whether all of the table is in memory. Snapshot and EstimateBytes
	// are called only then.
	Resident() bool
	// MemoryBytes returns about how much memory the table holds. It is called after each batch.
	MemoryBytes() int64
	// Evict drops what can be read back from the disk, until about keep bytes are left. It is
	// called between batches, after Restore.
	Evict(keep int64) error
}

// OnDisk returns the means of storing a table. One that is no DiskTable, nor Tables of
// those, is always wholly in memory, and newTable makes others like it to merge its parts.
func OnDisk(t Table, newTable func() Table) DiskTable {
	if own, is := t.(DiskTable); is {
		return own
	}
	if combined, can := combine(t); can {
		return combined
	}
	return wholeTable{t, newTable}
}

// Warmer is a DiskTable that starts with little in memory, and loads more as it is used.
type Warmer interface {
	// Warm loads some of what is in demand, if the whole table would take no more than room
	// bytes more. It is called between batches, after Restore.
	Warm(room int64) error
}
