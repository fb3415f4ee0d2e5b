// Package windows is the state table of open windows: accumulators by key and range of
// time, or of count. It merges ranges into windows, and finds those that a watermark closes.
package windows

import (
	"tridentctl/executor/internal/eventtime"
	"tridentctl/topology"
)

// openWindows is the cells of one kind of window, and what it needs to close them.
type openWindows interface {
	table() *Cells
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
}

// Table holds a node's open windows. A batch adds its cells, and then closes windows.
type Table struct {
	// Frontier is the watermark up to which windows have closed.
	eventtime.Frontier
	// Alarm is a clock time at which a processing-time window needs a batch even though
	// none of its windows ends. It is not stored.
	Alarm int64

	spec      *Spec
	numbers   int64 // how many tuples were numbered
	open      openWindows
	hasClosed bool // only kept for an early window

	// The changes since the last Flush.
	added   []*Cells
	emptied bool
	flushed eventtime.Frontier
}

// NewTable returns a table with no windows.
func NewTable(spec *Spec) *Table {
	start := eventtime.NewFrontier()
	return &Table{spec: spec, Frontier: start, flushed: start, open: spec.newOpen(), Alarm: eventtime.Max}
}

// TakeNumbers reserves consecutive numbers for n tuples, and returns the first.
func (table *Table) TakeNumbers(n int) int64 {
	table.numbers += int64(n)
	return table.numbers - int64(n)
}

// Add merges in the given cells of a batch, which must be all that are not late. The cells
// must stay as they are until Flush.
func (table *Table) Add(from *Cells, ids []uint32) {
	table.added = append(table.added, from)
	table.open.absorb(from, ids)
}

// Close moves the frontier up to a watermark, and gives out the time windows that it
// passes. A nil output drops them.
func (table *Table) Close(w eventtime.Watermark, out *Output) error {
	before := table.At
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
	table.Frontier, table.open, table.emptied = eventtime.Frontier{At: at, EndedAt: eventtime.Min}, table.spec.newOpen(), true
}

// NextEnd returns the end of the first open window, or eventtime.Max.
func (table *Table) NextEnd() int64 { return table.open.nextEnd(table.At) }

// LeastBounds returns the least start and end of any window that may close after a watermark.
func (table *Table) LeastBounds(watermark int64) (start, end int64) {
	return table.open.leastBounds(watermark)
}

// compact frees what has closed, if that is worth its cost.
func (table *Table) compact() error {
	if !table.open.isWasteful() {
		return nil
	}
	old := table.open
	table.open = table.spec.newOpen()
	table.open.absorb(old.table(), old.kept(table.At))
	return table.open.close(table.At, table.At, nil)
}

// Due implements state.Table.
func (table *Table) Due() int64 {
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
