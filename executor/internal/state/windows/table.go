// Package windows is the state table of open windows: accumulators by key and range of
// time, or of count. It merges ranges into windows, and finds those that a watermark closes.
package windows

import (
	"slices"
	"unsafe"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/topology"
)

// openWindows is the cells of one kind of window, and what it needs to close them.
type openWindows interface {
	table() *Cells
	// reset drops all windows, and keeps their memory.
	reset()
	// absorb adds the given cells of another table, none of which is late.
	absorb(from *Cells, sources []uint32)
	// close gives out and ends the windows that end after one watermark and by another.
	close(before, after int64, out *Output) error
	// nextEnd returns the end of the first open window, or eventtime.Max.
	nextEnd(watermark int64) int64
	// lastEnd returns the end of the last open window, or eventtime.Min.
	lastEnd() int64
	// leastBounds returns the least start and end of any window that may yet close.
	leastBounds(watermark int64) (start, end int64)
	// kept returns the cells that an empty one must absorb to stand in for this one.
	kept(watermark int64) []uint32
	// isWasteful reports whether it is time for that.
	isWasteful() bool
	// indexBytes returns about the memory that it holds besides its cells, given that of their values.
	indexBytes(values int) int
}

// Table holds a node's open windows. A batch adds its cells, and then closes windows.
type Table struct {
	head
	*spill.Table
	// Alarm is a clock time at which a processing-time window needs a batch even though
	// none of its windows ends. It is not stored.
	Alarm int64

	spec *Spec
	// open has all the windows. Once the table has spilled, it has only those of the keys in
	// spilled.fetched.
	open    openWindows
	spilled *spilled // nil while the table is in memory
	meter   state.Meter
	// spare is what open was before it was last compacted, or nil. The next compaction reuses its
	// memory, since fresh memory would cost more than the copying does.
	spare      openWindows
	spareBytes int

	// The changes since the last Flush.
	added    []*Cells
	appended [][]byte // in place of added, if the table has spilled
	emptied  bool
	flushed  head
}

// NewTable returns a table with no windows.
func NewTable(spec *Spec) *Table {
	start := head{Frontier: eventtime.NewFrontier()}
	table := &Table{spec: spec, head: start, flushed: start, open: spec.newOpen(), Alarm: eventtime.Max}
	table.Table = spill.NewTable(format{spec}, table)
	return table
}

// Frontiers returns that of the one input.
func (table *Table) Frontiers() []eventtime.Frontier { return []eventtime.Frontier{table.Frontier} }

// TakeNumbers reserves consecutive numbers for n tuples, and returns the first.
func (table *Table) TakeNumbers(n int) int64 {
	table.numbers += int64(n)
	return table.numbers - int64(n)
}

// Add merges in the given cells of a batch, which must be all that are not late. The cells
// must stay as they are until Flush.
func (table *Table) Add(from *Cells, ids []uint32) {
	table.log(from, ids)
	if table.spilled == nil || table.spec.Early {
		table.open.absorb(from, ids)
	}
}

// log remembers some cells for Flush.
func (table *Table) log(from *Cells, ids []uint32) {
	table.meter.NoteWrite(len(ids))
	switch {
	case table.spilled == nil:
		table.added = append(table.added, from)
	case len(ids) > 0:
		part := table.encodePart(nil, from, ids)
		table.appended = append(table.appended, part)
		table.appendOrDefer(part, from, ids)
		table.spilled.noteAdded(from, ids)
	}
}

// Close moves the frontier up to a watermark, and gives out the time windows that it
// passes. A nil output drops them. If the output allows it, some may be left for later
// batches: see HasBacklog.
func (table *Table) Close(w eventtime.Watermark, out *Output) error {
	before := table.At
	if table.spilled != nil {
		table.Advance(w, table.spilled.lastEnd())
		// Empty follows the end of processing time, so nothing can wait.
		return table.closeSpilled(before, out, w.Ended && table.spec.Measure == topology.ByProcessingTime)
	}
	table.Advance(w, table.open.lastEnd())
	if table.spec.Early && table.open.nextEnd(before) <= table.At {
		table.hasClosed = true
	}
	return table.settle(table.open.close(before, table.At, out), out)
}

// settle follows the closing of windows, which returned err.
func (table *Table) settle(err error, out *Output) error {
	if err == nil {
		err = out.finish()
	}
	if err == nil {
		err = table.compact()
	}
	return err
}

// Empty drops all that is held, and sets the frontier, which may move back.
func (table *Table) Empty(at int64) {
	table.Frontier, table.emptied = eventtime.Frontier{At: at, EndedAt: eventtime.Min}, true
	table.spilled = nil
	table.clear()
	table.Release()
}

// clear drops the windows that are in memory.
func (table *Table) clear() {
	table.open, table.meter, table.spare, table.spareBytes = table.spec.newOpen(), state.Meter{}, nil, 0
}

// NextEnd returns the end of the first open window, or eventtime.Max. A table that has
// spilled may give an earlier time, which is still after its watermark.
func (table *Table) NextEnd() int64 {
	if table.spilled != nil {
		return table.spilled.nextEnd(table.At)
	}
	return table.open.nextEnd(table.At)
}

// LeastBounds returns, after Close, the least start and end of any window that is yet to come out.
func (table *Table) LeastBounds() (start, end int64) {
	start, end = table.open.leastBounds(table.givenUpTo())
	if table.spilled != nil && table.spec.isSession() {
		start = min(start, table.spilled.leastStart)
	}
	return start, end
}

// mostSpareBytes is the size of the largest table whose memory is kept after a compaction.
const mostSpareBytes = 8 << 20

// compact frees what has closed, if that is worth its cost.
func (table *Table) compact() error {
	if !table.open.isWasteful() {
		return nil
	}
	old, oldBytes, spare := table.open, table.openBytes(), table.spare
	table.clear()
	if oldBytes <= mostSpareBytes {
		table.spare, table.spareBytes = old, oldBytes
	}
	if spare != nil {
		spare.reset()
		table.open = spare
	}
	kept, cells := old.kept(table.At), table.open.table()
	cells.List = slices.Grow(cells.List, min(len(old.table().List), 3*len(kept)))
	table.open.absorb(old.table(), kept)
	return table.open.close(table.At, table.At, nil)
}

// MemoryBytes implements state.DiskTable. Half as much again is counted, since the table is
// copied as it grows, and when it is compacted.
func (table *Table) MemoryBytes() int64 {
	size := table.openBytes()
	if table.spilled != nil {
		size += fetchedBytes * len(table.spilled.fetched)
	}
	return int64(size+max(size/2, table.spareBytes)) + table.TailBytes()
}

func (table *Table) openBytes() int {
	cells := table.open.table()
	values := table.meter.Measure(cells.values, len(cells.List))
	return cells.Keys.MemoryBytes() + int(unsafe.Sizeof(Cell{}))*cap(cells.List) + values + table.open.indexBytes(values)
}

// Due implements state.Table.
func (table *Table) Due() int64 {
	if table.HasBacklog() {
		return state.AtOnce
	}
	if table.spec.Measure != topology.ByProcessingTime || table.spec.Early {
		return 0
	}
	if due := min(table.NextEnd(), table.Alarm); due != eventtime.Max {
		return due
	}
	return 0
}

// Waiting implements state.Table. An early window holds nothing back.
func (table *Table) Waiting() bool {
	return !table.spec.Early && table.NextEnd() != eventtime.Max
}
