package over

import (
	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/operator/lateness"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/sorted"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// timedOver holds tuples until the watermark passes them, and then adds aggregates to
// them in event order.
type timedOver struct {
	*lateness.SortedInput
	run  *pipeline.Run
	step *topology.Over
	pool *pipeline.Pool[*state.Running]

	running   *state.Running // from Apply until Finish
	released  sorted.Run
	partition state.Partition
	results   *tuple.Chunk
}

func defineTimedOver(n *pipeline.Node, step *topology.Over) pipeline.Definition {
	pool, warnings := newRunningPool(n, overLayout(n, step), step.Calls), new(lateness.Warnings)
	return pipeline.Definition{
		NewState: func() state.Table { return newTimedState(n, step) },
		New: func(r *pipeline.Run) pipeline.Operator {
			late := lateness.NewTracker(r, n, 0, step.Time.Timeline, step.Late, warnings)
			input := lateness.NewSortedInput(late, waitingLayout(n, step), pipeline.ArgumentsOf(step.Calls))
			return &timedOver{SortedInput: input, run: r, step: step, pool: pool}
		},
	}
}

func (o *timedOver) Apply() error {
	m := o.run.OperatorState(o.Node).(*timedState)
	fresh, err := o.InTime(m.waiting.Frontier)
	if err != nil {
		return err
	}
	m.waiting.Add(fresh)
	w := o.run.InputWatermark(o.Node, 0, o.step.Time.Timeline, &m.waiting.Frontier)
	m.waiting.Frontier.Advance(w, m.waiting.Latest())
	// Another tuple with the frontier's time may yet come, and belong before those held.
	floor := m.waiting.Frontier.At
	if w.Ended || o.run.ReplayEnded() && floor == m.waiting.Frontier.EndedAt {
		floor = eventtime.Add(floor, 1)
	}
	var reached int64
	o.released, reached, err = m.waiting.Before(floor, fresh.Len())
	if err == nil {
		err = o.aggregate(m)
	}
	if err == nil {
		err = m.waiting.DropBefore(reached)
	}
	if err != nil {
		return o.Node.Locate(err)
	}
	if reached < floor { // the rest would not fit in memory, and goes out in the next batches
		o.run.PostponeEnd()
	}
	o.run.SetWatermark(o.step.Output, eventtime.Watermark{At: m.waiting.Reached(), Ended: w.Ended && reached == floor})
	if next, holds := m.waiting.First(); holds {
		o.run.Await(o.step.Time.Timeline, eventtime.Add(next, 1))
	}
	return nil
}

// aggregate gives the released tuples their results.
func (o *timedOver) aggregate(m *timedState) error {
	o.running = o.pool.Get()
	rows, partitions := o.history(o.released), []*state.Partition{&o.partition}
	o.partition.SetTimed(rows, len(o.step.Key))
	if m.history == nil {
		o.running.Begin(o.run.StateBatch())
	} else if err := m.history.Begin(rows); err != nil {
		return err
	}
	err := o.run.EachShard(o.released.Len(), func(shard int) error {
		o.running.Gather(shard, partitions)
		if m.history != nil {
			return m.history.Slide(o.running, shard, o.step.Inclusive)
		}
		return o.running.Accumulate(m.totals, shard, o.step.Inclusive)
	})
	if err == nil {
		o.results = o.running.Results(partitions)
	}
	return err
}

// history returns what later tuples need of these: the key, the time and the arguments.
func (o *timedOver) history(tuples sorted.Run) *tuple.Chunk {
	all := tuples.Chunk()
	columns := append(pipeline.Pick(nil, all, o.step.Key), all.Columns[o.Layout.Time])
	return &tuple.Chunk{Len: all.Len, Columns: append(columns, all.Columns[o.Input.Width():][:len(o.Extras)]...)}
}

func (o *timedOver) Finish() {
	o.SortedInput.Finish()
	o.released, o.results = sorted.Run{}, nil
	o.partition.Times, o.partition.Arguments = nil, nil
	o.pool.Put(o.running)
	o.running = nil
}

func (o *timedOver) Parts() int { return (o.released.Len() + tuple.ChunkRows - 1) / tuple.ChunkRows }

func (o *timedOver) Emitter(inst *pipeline.Instance) func(int) error {
	next := inst.Output(o.Node)
	var out pipeline.View
	var tasks pipeline.TaskColumn
	return func(part int) error {
		start, end := part*tuple.ChunkRows, min((part+1)*tuple.ChunkRows, o.released.Len())
		in := o.AsInput(o.released.Slice(start, end))
		if o.Node.TracksTask() {
			in.Columns[o.Input.TaskColumn()] = tasks.ByKey(pipeline.Pick(nil, in, o.step.Key), in.Len, o.Node.Tasks)
		}
		return next(withResults(&out, o.Node, o.step, in, o.results, o.partition.Places[start:end]))
	}
}

func (o *timedOver) Origin(int) string { return o.Node.Descriptor.Name }
