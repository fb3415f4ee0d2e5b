// Package window has the operator of tumbling, sliding, session and count windows.
package window

import (
	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/operator/lateness"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/windows"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// window aggregates across batches. Each batch becomes cells, which are merged into
// the table; then the watermark moves on and closes windows.
type window struct {
	pipeline.Base
	run       *pipeline.Run
	node      *pipeline.Node
	spec      *windows.Spec
	instances pipeline.PerInstance[*instanceInput]
	late      *lateness.Tracker
	spare     *pipeline.Pool[[]*windowRows]

	// Each kind of window uses one of these to make cells of held rows.
	panes    *windows.Panes
	sessions *sessionCutter
	counts   *countCutter
	numbers  *tuple.Vector
	ids      []uint32
	update   *windows.Update // of an early window

	state  *windows.Table
	before eventtime.Frontier  // the table's, when the batch came
	input  eventtime.Watermark // after the batch
}

// Define returns the operator of window.
func Define(n *pipeline.Node, step *topology.Window) pipeline.Definition {
	spec, warnings, spare := windows.NewSpec(step), new(lateness.Warnings), pipeline.NewPool(n, func() []*windowRows { return nil })
	return pipeline.Definition{
		NewState: func() state.Table { return windows.NewTable(spec) },
		New: func(r *pipeline.Run) pipeline.Operator {
			w := newWindow(r, n, spec, lateness.NewTracker(r, n, 0, step.Time.Timeline, step.Late, warnings), spare)
			if step.Early {
				return newEarlyWindow(w)
			}
			return w
		},
	}
}

func newWindow(r *pipeline.Run, n *pipeline.Node, spec *windows.Spec, late *lateness.Tracker, spare *pipeline.Pool[[]*windowRows]) *window {
	w := &window{run: r, node: n, spec: spec, late: late, spare: spare, numbers: tuple.NewVector(tuple.Int)}
	switch {
	case spec.Measure == topology.ByCount:
		w.counts = &countCutter{parts: w.spec.NewCells()}
	case spec.Every == 0:
		w.sessions = &sessionCutter{parts: w.spec.NewCells()}
	case !w.preAggregates():
		w.panes = windows.NewPanes(w.spec)
	}
	return w
}

func (w *window) Reset() {
	w.late.Reset()
	w.state = nil
	for _, own := range w.instances.Values {
		own.used = 0
		if own.panes != nil {
			own.panes.Reset()
		}
		if own.sessions != nil {
			own.sessions.reset()
		}
	}
}

func (w *window) Apply() error {
	if err := w.takeInput(); err != nil || w.node.IsRead() {
		return err
	}
	return w.closeWindows(nil)
}

// add hands cells that are not late to the table, or for an early window to its update.
func (w *window) add(cells *windows.Cells, ids []uint32) {
	if w.update != nil {
		w.update.Add(cells, ids, w.before.At)
	} else {
		w.state.Add(cells, ids)
	}
}

// takeInput sorts out the batch's late tuples, and makes cells of the rest.
func (w *window) takeInput() error {
	w.state = w.run.OperatorState(w.node).(*windows.Table)
	w.before = w.state.Frontier
	switch w.spec.Measure {
	case topology.ByEventTime:
		w.input = w.run.InputWatermark(w.node, 0, w.spec.Time.Timeline, &w.state.Frontier)
	case topology.ByProcessingTime:
		w.input = eventtime.Watermark{At: max(w.run.Batch.Now, w.before.At), Ended: w.run.InputEnded(w.node) || w.run.ReplayEnded()}
	}
	switch {
	case w.counts != nil:
		return w.cutCounts()
	case w.sessions != nil:
		return w.addSessions()
	}
	return w.addPanes()
}

// The output is one part, made as it is read, since a batch can close far more windows
// than would fit in memory.
func (w *window) Parts() int   { return 1 }
func (w *window) Cost(int) int { return 0 }

func (w *window) Emitter(inst *pipeline.Instance) func(int) error {
	out := newEmitter(inst, w.node, w.spec)
	if !w.node.FeedsBatchScope() {
		out.BatchBytes = w.run.BufferBytes()
	}
	return func(int) error { return w.closeWindows(out) }
}

// closeWindows gives out the windows that the batch completes.
func (w *window) closeWindows(out *windows.Output) error {
	if w.counts != nil {
		return w.state.Fill(&w.counts.parts, w.counts.order, out)
	}
	if err := w.state.Close(w.input, out); err != nil {
		return err
	}
	// At the end of input, a processing-time watermark goes back to the clock, so that the
	// next run's tuples are not late.
	if w.input.Ended && w.spec.Measure == topology.ByProcessingTime {
		w.state.Empty(w.input.At)
	}
	if w.state.HasBacklog() {
		w.run.PostponeEnd()
	}
	start, end := w.state.LeastBounds()
	ended := w.input.Ended && !w.state.HasBacklog()
	w.run.SetWatermark(w.spec.Starts, eventtime.Watermark{At: start, Ended: ended})
	w.run.SetWatermark(w.spec.Ends, eventtime.Watermark{At: end, Ended: ended})
	if w.spec.Measure == topology.ByEventTime {
		w.run.Await(w.spec.Time.Timeline, w.state.NextEnd())
	}
	return nil
}

func (w *window) Finish() {
	w.late.Warn()
	for _, own := range w.instances.Values {
		if own.held != nil {
			w.spare.Put(own.held)
			own.held, own.used = nil, 0
		}
	}
	if w.spec.Measure == topology.ByProcessingTime && !w.spec.Early {
		w.setAlarm()
	}
}

// setAlarm asks the clock for the batch that a later node waits for.
func (w *window) setAlarm() {
	w.state.Alarm = min(w.run.Awaited(w.spec.Starts), w.run.Awaited(w.spec.Ends))
	if w.state.Alarm <= w.input.At {
		w.state.Alarm = w.input.At + eventtime.PollInterval
	}
}
