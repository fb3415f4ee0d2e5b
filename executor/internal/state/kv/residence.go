package kv

import "tridentctl/executor/internal/store"

// Residence says whether a table is wholly in memory or is read from the disk, and moves it
// between the two. A table embeds it, and so has most of the methods of a state.DiskTable.
type Residence struct {
	// Stored is nil while the table is in memory.
	Stored *Stored

	contents Contents
	merger   Merger
	disk     store.Disk
}

// Contents is what a table holds in memory.
type Contents interface {
	// Drop frees it all.
	Drop()
	// Fill loads it all, after Drop.
	Fill(from *Stored) error
	MemoryBytes() int64
}

// NewResidence returns that of an empty table.
func NewResidence(contents Contents, merger Merger) Residence {
	return Residence{contents: contents, merger: merger}
}

// Merger implements state.DiskTable.
func (r *Residence) Merger() store.Merger { return r.merger }

// Resident implements state.DiskTable.
func (r *Residence) Resident() bool { return r.Stored == nil }

// Restore implements state.DiskTable. It loads only a small table.
func (r *Residence) Restore(disk store.Disk) error {
	r.disk, r.Stored = disk, NewStored(disk, r.merger)
	isSmall, err := r.Stored.isSmall()
	if err != nil || !isSmall {
		return err
	}
	return r.load()
}

// LoadIfWorthwhile loads the table once lookups have cost as much as that would, if it fits well
// within so many spare bytes. It is called at the start of a batch.
func (r *Residence) LoadIfWorthwhile(spare int64) error {
	if r.Resident() {
		return nil
	}
	isWorth, err := r.Stored.isWorthLoading(spare)
	if err != nil || !isWorth {
		return err
	}
	return r.load()
}

func (r *Residence) load() error {
	from := r.Stored
	r.Stored = nil
	r.contents.Drop()
	return r.contents.Fill(from)
}

// MemoryBytes implements state.DiskTable.
func (r *Residence) MemoryBytes() int64 {
	if r.Resident() {
		return r.contents.MemoryBytes()
	}
	return r.contents.MemoryBytes() + r.Stored.memoryBytes()
}

// Evict implements state.DiskTable. It drops all or nothing, since keys are spread by their
// hashes, and a batch would have to read the disk for a part of them in any case.
func (r *Residence) Evict(keep int64) error {
	if r.MemoryBytes() <= keep {
		return nil
	}
	r.Unload()
	return r.disk.Fold() // or the next read would load the tail of the log again
}

// Disk returns nil until Restore.
func (r *Residence) Disk() store.Disk { return r.disk }

// Unload drops all that the table has in memory. It must have a disk, and no change that is not committed.
func (r *Residence) Unload() {
	r.contents.Drop()
	r.Stored = NewStored(r.disk, r.merger)
}
