// Package over has the operators that give each tuple a result from the earlier tuples of
// its key: over and dedupe.
package over

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func overLayout(n *pipeline.Node, step *topology.Over) *state.Layout {
	return &state.Layout{Key: n.Inputs[0].Schema.Pick(step.Key), Values: n.Schema.Pick(step.Targets), Aggregates: pipeline.AggregatesOf(step.Calls)}
}

// over adds running aggregates to tuples in input order.
type over struct {
	runningInput
	step *topology.Over
}

// Define returns the operator of over.
func Define(n *pipeline.Node, step *topology.Over) pipeline.Definition {
	if step.Time.Timeline != nil {
		return defineTimedOver(n, step)
	}
	t := newRunningInput(n, overLayout(n, step), step.Key, step.Calls)
	return pipeline.Definition{
		NewState: func() state.Table { return state.NewKeyedTable(overLayout(n, step)) },
		New:      func(r *pipeline.Run) pipeline.Operator { return &over{t.in(r), step} },
	}
}

func (o *over) Apply() error {
	totals := o.run.OperatorState(o.node).(*state.Keyed)
	return o.compute(func(shard int) error { return o.running.Accumulate(totals, shard, o.step.Inclusive) })
}

func (o *over) Emitter(inst *pipeline.Instance) func(int) error {
	next := inst.Output(o.node)
	var out pipeline.View
	return func(part int) error {
		in, places := o.part(part)
		return next(withResults(&out, o.node, o.step, in, o.results, places))
	}
}

// withResults returns a chunk of an over's output, given one of its input and the row
// of each tuple's results.
func withResults(out *pipeline.View, n *pipeline.Node, step *topology.Over, in, results *tuple.Chunk, places []uint32) *tuple.Chunk {
	out.Start(n.Columns(), in.Len)
	copy(out.Chunk.Columns, in.Columns[:n.Inputs[0].Width()])
	out.Chunk.Columns[n.TaskColumn()] = pipeline.TasksOf(in)
	for i, target := range step.Targets {
		out.Chunk.Columns[target] = nil
		if n.Live[target] {
			out.Show(target, results.Columns[i], places)
		}
	}
	return &out.Chunk
}
