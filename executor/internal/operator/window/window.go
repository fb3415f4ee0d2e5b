// Package window has the operator of tumbling, sliding, session and count windows.
package window

import (
	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/operator/lateness"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// window aggregates across batches. Each batch becomes cells, which the memory absorbs
// and the store logs; then the watermark moves on and closes windows.
type window struct {
	pipeline.Base
	run       *pipeline.Run
	node      *pipeline.Node
	spec      *windowSpec
	instances pipeline.PerInstance[*instanceInput]
	late      *lateness.Tracker
	spare     *pipeline.Pool[[]*windowRows]

	// Each kind of window uses one of these to make cells of held rows.
	panes    *paneTable
	sessions *sessionCutter
	counts   *countCutter
	numbers  *tuple.Vector
	ids      []uint32

	state  *windowState
	before eventtime.Frontier  // the memory's, when the batch came
	input  eventtime.Watermark // after the batch
	added  []*cellTable        // the batch's cells
	stored [][]byte
}

// Define returns the operator of window.
func Define(n *pipeline.Node, step *topology.Window) pipeline.Definition {
	spec, warnings, spare := newWindowSpec(step), new(lateness.Warnings), pipeline.NewPool(n, func() []*windowRows { return nil })
	return pipeline.Definition{State: describe(n, spec), New: func(r *pipeline.Run) pipeline.Operator {
		return newWindow(r, n, spec, lateness.NewTracker(r, n, 0, step.Time.Timeline, step.Late, warnings), spare)
	}}
}

func newWindow(r *pipeline.Run, n *pipeline.Node, spec *windowSpec, late *lateness.Tracker, spare *pipeline.Pool[[]*windowRows]) *window {
	w := &window{run: r, node: n, spec: spec, late: late, spare: spare, numbers: tuple.NewVector(tuple.Int)}
	switch {
	case spec.Measure == topology.ByCount:
		w.counts = &countCutter{parts: w.spec.newTable()}
	case spec.Every == 0:
		w.sessions = &sessionCutter{parts: w.spec.newTable()}
	case !w.aggregatesEarly():
		w.panes = newPaneTable(w.spec)
	}
	return w
}

func (w *window) Reset() {
	w.late.Reset()
	w.state, w.added, w.stored = nil, w.added[:0], nil
	for _, own := range w.instances.Values {
		if own.used = 0; own.panes != nil {
			own.panes.reset()
		}
	}
}

func (w *window) Apply() (err error) {
	w.state = w.run.OperatorState(w.node).(*windowState)
	w.before = w.state.Frontier
	switch w.spec.Measure {
	case topology.ByEventTime:
		w.input = w.run.WatermarkOf(w.spec.Time.Timeline)
	case topology.ByProcessingTime:
		w.input = eventtime.Watermark{At: max(w.run.Batch.Now, w.before.At), Ended: w.run.InputEnded(w.node)}
	}
	switch {
	case w.counts != nil:
		err = w.cutCounts()
	case w.sessions != nil:
		err = w.addSessions()
	default:
		err = w.addPanes()
	}
	if err != nil || w.node.IsRead() {
		return err
	}
	return w.closeWindows(nil)
}

// The output is one part, made as it is read, since a batch can close far more windows
// than would fit in memory.
func (w *window) Parts() int     { return 1 }
func (w *window) Weight(int) int { return 0 }

func (w *window) Emitter(inst *pipeline.Instance) func(int) error {
	out := newWindowOutput(inst, w.node, len(w.spec.Key), w.counts == nil)
	return func(int) error { return w.closeWindows(out) }
}

// closeWindows closes the windows that the batch completes.
func (w *window) closeWindows(out *windowOutput) (err error) {
	m := w.state
	if w.counts != nil {
		err = m.open.(*openCounts).fill(&w.counts.parts, w.counts.order, out)
	} else {
		m.Advance(w.input, m.open.lastEnd())
		err = m.open.close(w.before.At, m.At, out)
	}
	if err != nil {
		return err
	}
	if err := out.finish(); err != nil {
		return err
	}
	if w.counts == nil {
		w.passWatermark()
	}
	if w.empties() {
		m.Frontier, m.open = eventtime.Frontier{At: w.input.At, EndedAt: eventtime.Min}, w.spec.newOpen()
	}
	if w.run.Options.Stored {
		w.encodeChange()
		w.run.RecordChange(w.node, w.stored...)
	}
	return m.compact()
}

// empties reports whether the batch ends the input of a processing-time window. Its
// watermark then goes back to the clock, so that the next run's tuples are not late.
func (w *window) empties() bool { return w.input.Ended && w.spec.Measure == topology.ByProcessingTime }

func (w *window) passWatermark() {
	m, at := w.state, w.state.At
	if w.empties() {
		at = w.input.At
	}
	start, end := m.open.leastBounds(at)
	w.run.SetWatermark(w.spec.Starts, eventtime.Watermark{At: start, Ended: w.input.Ended})
	w.run.SetWatermark(w.spec.Ends, eventtime.Watermark{At: end, Ended: w.input.Ended})
	if w.spec.Measure == topology.ByEventTime {
		w.run.Await(w.spec.Time.Timeline, m.open.nextEnd(m.At))
	}
}

func (w *window) Finish() {
	w.late.Warn()
	for _, own := range w.instances.Values {
		if own.held != nil {
			w.spare.Put(own.held)
			own.held, own.used = nil, 0
		}
	}
	if w.spec.Measure == topology.ByProcessingTime {
		w.setAlarm()
	}
}

// setAlarm asks the clock for the batch that a later node waits for.
func (w *window) setAlarm() {
	awaited := min(w.run.Awaited(w.spec.Starts), w.run.Awaited(w.spec.Ends))
	if w.state.awaited = awaited; awaited <= w.input.At {
		w.state.awaited = w.input.At + eventtime.PollInterval
	}
}

func (w *window) encodeChange() {
	m := w.state
	if w.empties() {
		w.stored = append(w.stored, m.encodeHead(nil, emptiedFlag))
		return
	}
	// Panes that were late, or have closed already, need not be loaded.
	openFrom := int64(eventtime.Min)
	if g := w.spec.grid; g != nil {
		openFrom = g.start(g.first(m.At))
	}
	for _, table := range w.added {
		if w.ids = table.selectCells(w.ids[:0], func(c *cell) bool { return c.from >= openFrom }); len(w.ids) > 0 {
			w.stored = append(w.stored, m.encodePart(nil, table, w.ids))
		}
	}
	if len(w.stored) == 0 && m.Frontier != w.before {
		w.stored = append(w.stored, m.encodeHead(nil, 0))
	}
}
