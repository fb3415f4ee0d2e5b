package spill

import (
	"bytes"
	"errors"
	"math"
	"sync/atomic"

	"tridentctl/executor/internal/store"
)

const (
	// restoredBytes is the most that is loaded at a start, which then takes no time to speak of.
	restoredBytes = 1 << 20
	// smallTableBytes is a size that is not worth spilling, unless no memory is left at all.
	smallTableBytes = 4 << 20
	// loadedGrowth is about the memory that a loaded table takes for each byte of its records.
	loadedGrowth = 8
	// A table is loaded once it has read or written one record for each warmShare that it has.
	// It has then cost about as much on the disk as loading it does.
	warmShare = 8
)

// ErrStaysOnDisk says that what a view holds cannot be loaded now, however small it is.
var ErrStaysOnDisk = errors.New("the table cannot be loaded into memory")

// Owner is the table that a Table keeps on the disk.
type Owner interface {
	// MemoryBytes includes the Table's.
	MemoryBytes() int64
	// Unload drops all that is in memory. The view has it from now on.
	Unload(*View) error
	// Reload puts all of a view in memory, in place of what is there. At a start it may return
	// ErrStaysOnDisk instead.
	Reload(*View) error
}

// Table moves its owner between memory and the disk, as a whole. It gives the owner the
// methods of a state.DiskTable, all but MemoryBytes.
type Table struct {
	format Format
	owner  Owner
	disk   store.Disk

	spilled bool
	tail
	// evictedBytes is the stored size at which the table last did not fit.
	evictedBytes int64
	demand       atomic.Int64 // records read or written since it spilled
}

// NewTable returns the table of an owner that is in memory.
func NewTable(format Format, owner Owner) *Table {
	return &Table{format: format, owner: owner, evictedBytes: math.MaxInt64}
}

// Resident reports whether the owner is in memory.
func (t *Table) Resident() bool { return !t.spilled }

// Restore loads a small table, and leaves any other on the disk.
func (t *Table) Restore(disk store.Disk) error {
	t.disk = disk
	if loaded, err := t.restoreIfSmall(); loaded || err != nil {
		return err
	}
	if err := disk.Fold(); err != nil {
		return err
	}
	// Most of the log may have been dead.
	if loaded, err := t.restoreIfSmall(); loaded || err != nil {
		return err
	}
	return t.unload()
}

func (t *Table) restoreIfSmall() (loaded bool, err error) {
	snapshot, err := t.disk.Snapshot()
	if err != nil {
		return false, err
	}
	defer snapshot.Close()
	if snapshot.Bytes() > restoredBytes {
		return false, nil
	}
	var parts [][]byte
	err = snapshot.Parts(0, func(part []byte) error {
		parts = append(parts, bytes.Clone(part))
		return nil
	})
	if err != nil {
		return false, err
	}
	view := &View{runs: snapshot.Runs(0), lists: []*List{{}}}
	view.Note, err = noteOf(t.format, view.runs)
	if err != nil {
		return false, err
	}
	var emptied bool
	view.Note, emptied, err = t.format.Convert(view.Note, parts, view.lists[0].adder(0))
	if err != nil {
		return false, err
	}
	if emptied {
		view.runs = nil
	}
	view.lists[0].sort()
	err = t.owner.Reload(view)
	if errors.Is(err, ErrStaysOnDisk) {
		return false, nil
	}
	return true, err
}

// Evict moves the owner to the disk if it takes more than keep bytes.
func (t *Table) Evict(keep int64) error {
	if t.disk == nil {
		return nil
	}
	if t.spilled {
		if err := t.trim(); err != nil {
			return err
		}
	}
	if size := t.owner.MemoryBytes(); size <= keep || size <= smallTableBytes && keep > 0 {
		return nil
	}
	if err := t.disk.Fold(); err != nil {
		return err
	}
	if !t.spilled {
		t.evictedBytes, _ = t.storedSize()
	}
	return t.unload()
}

// unload needs all that has been committed to be folded.
func (t *Table) unload() error {
	t.spilled, t.tail = true, tail{}
	view, err := t.View()
	if err != nil {
		return err
	}
	return t.owner.Unload(view)
}

func (t *Table) storedSize() (size, records int64) {
	snapshot := t.disk.Runs()
	defer snapshot.Close()
	for _, run := range snapshot.Runs(0) {
		size, records = size+run.Bytes, records+run.Entries
	}
	return size + t.TailBytes(), records
}

// Warm loads the owner if it is in use and would fit in so many bytes. One that has been
// evicted must first shrink to half.
func (t *Table) Warm(room int64) error {
	if !t.spilled {
		return nil
	}
	size, records := t.storedSize()
	if size*loadedGrowth > room || size > t.evictedBytes/2 || t.demand.Load()*warmShare < records {
		return nil
	}
	return t.LoadAll()
}

// LoadAll brings the owner into memory, whatever its size.
func (t *Table) LoadAll() error {
	if !t.spilled {
		return nil
	}
	view, err := t.View()
	if err != nil {
		return err
	}
	t.Release()
	return t.owner.Reload(view)
}

// Release says that the owner no longer needs what is on the disk.
func (t *Table) Release() {
	t.spilled, t.tail = false, tail{}
	t.demand.Store(0)
}
