package operator

import (
	"tridentctl/executor/internal/bytime"
	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// timedOver holds tuples until the watermark passes them, and then adds aggregates to
// them in event order.
type timedOver struct {
	*arrivals
	run   *Run
	step  *topology.Over
	trace borrowedTrace

	released bytime.Stretch
	strand   keyed.Strand
	results  *tuple.Chunk
	change   [][]byte
}

func newTimedOver(r *Run, n *node, step *topology.Over) *timedOver {
	o := &timedOver{run: r, step: step, trace: newBorrowedTrace(n, overLayout(n, step), step.Calls)}
	o.arrivals = newArrivals(r, n, 0, waitingShape(n, step), step.Time, step.Late)
	o.extras = argumentsOf(step.Calls)
	return o
}

func (o *timedOver) apply() error {
	m := o.run.states.Memory(o.node.holding).(*overMemory)
	before, w := m.waiting.frontier, o.run.watermarkOf(o.step.Time.Timeline)
	fresh, err := o.inTime(before)
	if err != nil {
		return err
	}
	m.waiting.Add(fresh)
	m.waiting.frontier.advance(w, m.waiting.Latest())
	// Another tuple with the frontier's time may yet come, and belong before those held.
	floor := m.waiting.frontier.at
	if w.ended {
		floor = shifted(floor, 1)
	}
	var due []bytime.Stretch
	for _, stretch := range m.waiting.Stretches() {
		ready, _ := stretch.Cut(floor)
		due = append(due, ready)
	}
	o.released = o.shape.Merge(due)
	if err := o.aggregate(m); err != nil {
		return o.node.locate(err)
	}
	m.waiting.DropBefore(floor)
	m.forget()
	if o.change = nil; o.run.options.Stored && (fresh.Len()+o.released.Len() > 0 || m.waiting.frontier != before) {
		o.change = o.encodeChange(m, fresh, floor)
	}
	o.run.setWatermark(o.step.Output, watermark{at: m.waiting.frontier.at, ended: w.ended})
	if next, holds := m.waiting.Earliest(dawn); holds {
		o.run.await(o.step.Time.Timeline, shifted(next, 1))
	}
	return nil
}

// aggregate gives the released tuples their results.
func (o *timedOver) aggregate(m *overMemory) error {
	o.trace.borrow()
	strands := m.strandOf(&o.strand, o.history(o.released))
	err := o.run.eachShard(o.released.Len(), func(shard int) error {
		if o.trace.Gather(shard, strands); m.frames != nil {
			return o.trace.Slide(m.frames, shard, o.step.Inclusive)
		}
		if o.run.options.Stored {
			o.trace.keepEncoded(shard)
		}
		return o.trace.Accumulate(m.totals.State, shard, o.step.Inclusive)
	})
	if err == nil {
		o.results = o.trace.Results(strands)
	}
	return err
}

// history returns what later tuples need of these: the key, the time and the arguments.
func (o *timedOver) history(tuples bytime.Stretch) *tuple.Chunk {
	all := tuples.Chunk()
	columns := append(pick(nil, all, o.step.Key), all.Columns[o.shape.Time])
	return &tuple.Chunk{Len: all.Len, Columns: append(columns, all.Columns[o.input.width():][:len(o.extras)]...)}
}

func (o *timedOver) encodeChange(m *overMemory, fresh bytime.Stretch, floor int64) [][]byte {
	parts := o.trace.appendEncoded(nil)
	if m.frames != nil {
		if _, inReach := o.released.Cut(m.frames.Oldest(m.waiting.frontier.at)); inReach.Len() > 0 {
			parts = append(parts, encodeHistory(o.history(inReach)))
		}
	}
	return append(parts, m.waiting.encodeChange(waitingPart, fresh, floor))
}

func (o *timedOver) conclude() {
	o.sorted, o.released, o.results = bytime.Stretch{}, bytime.Stretch{}, nil
	o.strand.Times, o.strand.Arguments = nil, nil
	o.trace.giveBack()
}

func (o *timedOver) memoryChange() [][]byte { return o.change }

func (o *timedOver) parts() int     { return (o.released.Len() + tuple.ChunkRows - 1) / tuple.ChunkRows }
func (o *timedOver) weight(int) int { return keyWeight * tuple.ChunkRows }

func (o *timedOver) emitter(l *lane) func(int) error {
	next := l.output(o.node)
	var out view
	var tasks taskColumn
	return func(part int) error {
		start, end := part*tuple.ChunkRows, min((part+1)*tuple.ChunkRows, o.released.Len())
		in := o.asInput(o.released.Slice(start, end))
		if o.node.tracksTask() {
			in.Columns[o.input.width()] = tasks.byKey(pick(nil, in, o.step.Key), in.Len, o.node.Tasks)
		}
		return next(withResults(&out, o.node, o.step, in, o.results, o.strand.Places[start:end]))
	}
}
