package operator

import (
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// window aggregates across batches. Each batch becomes cells, which the memory absorbs
// and the store logs; then the watermark moves on and closes windows.
type window struct {
	run   *Run
	node  *node
	spec  *windowSpec
	lanes perLane[*windowLane]
	late  *lateness

	// Each kind of window uses one of these to make cells of held rows.
	panes    *paneTable
	sessions *sessionCutter
	counts   *countCutter
	numbers  *tuple.Vector
	ids      []uint32

	memory *windowMemory
	before frontier     // the memory's, when the batch came
	input  watermark    // after the batch
	added  []*cellTable // the batch's cells
	stored [][]byte
}

func newWindow(r *Run, n *node, step *topology.Window) operator {
	w := &window{run: r, node: n, spec: n.window, numbers: tuple.NewVector(tuple.Int)}
	w.late = newLateness(r, n, 0, step.Time.Timeline, step.Late)
	switch {
	case step.Measure == topology.ByCount:
		w.counts = &countCutter{parts: w.spec.newTable()}
	case step.Every == 0:
		w.sessions = &sessionCutter{parts: w.spec.newTable()}
	case !w.aggregatesEarly():
		w.panes = newPaneTable(w.spec)
	}
	return w
}

func (w *window) seal() error { return nil }

func (w *window) reset() {
	w.memory, w.added, w.stored = nil, w.added[:0], nil
	for _, own := range w.lanes.values {
		if own.used = 0; own.panes != nil {
			own.panes.reset()
		}
	}
}

func (w *window) apply() (err error) {
	w.memory = w.run.states.Memory(w.node.holding).(*windowMemory)
	w.before = w.memory.frontier
	switch w.spec.Measure {
	case topology.ByEventTime:
		w.input = w.run.watermarkOf(w.spec.Time.Timeline)
	case topology.ByProcessingTime:
		w.input = watermark{max(w.run.batch.Now, w.before.at), w.run.inputEnded(w.node)}
	}
	switch {
	case w.counts != nil:
		err = w.cutCounts()
	case w.sessions != nil:
		err = w.addSessions()
	default:
		err = w.addPanes()
	}
	if err != nil || len(w.node.readers) > 0 {
		return err
	}
	return w.release(nil)
}

// The output is one part, made as it is read, since a batch can close far more windows
// than would fit in memory.
func (w *window) parts() int     { return 1 }
func (w *window) weight(int) int { return 0 }

func (w *window) emitter(l *lane) func(int) error {
	out := newWindowOutput(l, w.node, len(w.spec.Key), w.counts == nil)
	return func(int) error { return w.release(out) }
}

// release closes the windows that the batch completes.
func (w *window) release(out *windowOutput) (err error) {
	m := w.memory
	if w.counts != nil {
		err = m.open.(*openCounts).fill(&w.counts.parts, w.counts.order, out)
	} else {
		m.advance(w.input, m.open.lastEnd())
		err = m.open.close(w.before.at, m.at, out)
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
		m.frontier, m.open = frontier{w.input.at, dawn}, w.spec.newOpen()
	}
	if w.run.options.Stored {
		w.encodeChange()
	}
	return m.shed()
}

// empties reports whether the batch ends the input of a processing-time window. Its
// watermark then goes back to the clock, so that the next run's tuples are not late.
func (w *window) empties() bool { return w.input.ended && w.spec.Measure == topology.ByProcessingTime }

func (w *window) passWatermark() {
	m, at := w.memory, w.memory.at
	if w.empties() {
		at = w.input.at
	}
	start, end := m.open.leastBounds(at)
	w.run.setWatermark(w.spec.Starts, watermark{start, w.input.ended})
	w.run.setWatermark(w.spec.Ends, watermark{end, w.input.ended})
	if w.spec.Measure == topology.ByEventTime {
		w.run.await(w.spec.Time.Timeline, m.open.nextEnd(m.at))
	}
}

func (w *window) conclude() {
	for _, own := range w.lanes.values {
		if own.held != nil {
			w.node.spares.windowRows.give(own.held)
			own.held, own.used = nil, 0
		}
	}
	if w.spec.Measure == topology.ByProcessingTime {
		w.setAlarm()
	}
}

// setAlarm asks the clock for the batch that a later node waits for.
func (w *window) setAlarm() {
	awaited := min(w.run.timeline(w.spec.Starts).awaited, w.run.timeline(w.spec.Ends).awaited)
	if w.memory.awaited = awaited; awaited <= w.input.at {
		w.memory.awaited = w.input.at + pacePoll
	}
}

func (w *window) encodeChange() {
	m := w.memory
	if w.empties() {
		w.stored = append(w.stored, m.encodeHead(nil, emptiedFlag))
		return
	}
	// Panes that were late, or have closed already, need not be loaded.
	openFrom := int64(dawn)
	if g := w.spec.grid; g != nil {
		openFrom = g.start(g.first(m.at))
	}
	for _, table := range w.added {
		if w.ids = table.selectCells(w.ids[:0], func(c *cell) bool { return c.from >= openFrom }); len(w.ids) > 0 {
			w.stored = append(w.stored, m.encodePart(nil, table, w.ids))
		}
	}
	if len(w.stored) == 0 && m.frontier != w.before {
		w.stored = append(w.stored, m.encodeHead(nil, 0))
	}
}

func (w *window) memoryChange() [][]byte { return w.stored }
