package window

import (
	"maps"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/windows"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// earlyWindow is a window with early: true. In each batch it replaces the rows of the windows
// that changed. Closing a window only frees it, and leaves its last row current.
type earlyWindow struct {
	*window
	before, after results
	diff          state.Diff
	rejects       *pipeline.Instance
}

// results is the rows of some windows.
type results struct {
	rows   *tuple.Chunk
	cells  []uint32    // by row, rising
	faults map[int]int // by row, the field that is out of range
	output *windows.Output
}

func newEarlyWindow(w *window) *earlyWindow {
	w.update = windows.NewUpdate(w.spec)
	e := &earlyWindow{window: w, rejects: w.run.NewSideOutput()}
	e.before.init(w)
	e.after.init(w)
	return e
}

func (r *results) init(w *window) {
	chunk := tuple.NewChunk(w.node.Schema)
	r.faults = map[int]int{}
	r.output = windows.NewOutput(w.spec, chunk, func(overflows []windows.Overflow) error {
		for _, o := range overflows {
			r.faults[r.rows.Len+o.Row] = o.Field
		}
		r.rows.AppendRows(chunk, tuple.Sequence(chunk.Len))
		return nil
	})
}

// read fills an empty chunk with the rows of some cells.
func (r *results) read(table *windows.Table, cells []uint32, rows *tuple.Chunk) error {
	r.rows, r.cells = rows, cells
	clear(r.faults)
	return table.Read(cells, r.output)
}

// rowOf returns the row of a cell, or hashtable.Missing if it has none that can be given out.
func (r *results) rowOf(cell uint32) uint32 {
	row, found := slices.BinarySearch(r.cells, cell)
	if _, faulty := r.faults[row]; faulty || !found {
		return hashtable.Missing
	}
	return uint32(row)
}

func (e *earlyWindow) Apply() error {
	e.update.Reset()
	e.diff.Reset(func() tuple.Schema { return e.node.Schema })
	if e.run.Batch.Only != nil { // There is no input, and time stands still.
		e.state = e.run.OperatorState(e.node).(*windows.Table)
		return e.applyUpdate()
	}
	if err := e.takeInput(); err != nil {
		return err
	}
	if err := e.applyUpdate(); err != nil {
		return err
	}
	// The end of input closes nothing: every result is out, and a later run may add to it.
	return e.state.Close(eventtime.Watermark{At: e.input.At}, nil)
}

// applyUpdate reads the windows that the batch touches, before and after it is added.
func (e *earlyWindow) applyUpdate() error {
	var cells []uint32
	if e.run.Recomputes(e.node) {
		if err := e.state.LoadAll(); err != nil {
			return err
		}
	} else {
		if err := e.state.Fetch(e.update); err != nil {
			return err
		}
		cells = e.state.Affected(e.update)
	}
	if err := e.before.read(e.state, cells, e.diff.Before); err != nil {
		return err
	}
	e.state.Apply(e.update)
	if e.run.Recomputes(e.node) {
		cells = e.state.Open()
	} else {
		cells = e.state.Affected(e.update)
	}
	if err := e.after.read(e.state, cells, e.diff.After); err != nil {
		return err
	}
	e.compare()
	if e.run.Frozen(e.node) {
		return nil // its faults have been reported
	}
	return e.rejectFaults()
}

// compare fills the diff. A window has no row while a result is out of range.
func (e *earlyWindow) compare() {
	cells := slices.Concat(e.before.cells, e.after.cells)
	slices.Sort(cells)
	for _, cell := range slices.Compact(cells) {
		e.diff.Replace(e.before.rowOf(cell), e.after.rowOf(cell), len(e.spec.Key))
	}
}

func (e *earlyWindow) rejectFaults() error {
	for _, row := range slices.Sorted(maps.Keys(e.after.faults)) {
		overflow := windows.Overflow{Row: row, Field: e.after.faults[row]}
		if err := rejectOverflow(e.rejects, e.node, labelsOf(e.node, e.spec), e.after.rows, overflow); err != nil {
			return err
		}
	}
	return nil
}

func (e *earlyWindow) Emitter(inst *pipeline.Instance) func(int) error {
	out := pipeline.NewRowEmitter(inst, e.node, len(e.spec.Key))
	return func(int) error { return out.EmitDiff(&e.diff) }
}
