// Package over has the operators that give each tuple a result from the earlier tuples of
// its key: over and dedupe.
package over

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func overLayout(n *pipeline.Node, step *topology.Over) *state.Layout {
	return &state.Layout{Key: n.Inputs[0].Schema.Pick(step.Key), Values: n.Schema.Pick(step.Targets), Aggregates: pipeline.AggregatesOf(step.Calls)}
}

func describeOver(n *pipeline.Node, step *topology.Over) *state.Descriptor {
	layout, input := overLayout(n, step), n.Inputs[0].Schema
	var calls []string
	for _, call := range step.Calls {
		calls = append(calls, call.Signature)
	}
	h := &state.Descriptor{Name: n.StateName("over"), New: func() state.Table { return state.NewKeyedTable(layout) }}
	h.Signature = fmt.Sprintf("%s of %s by key %s",
		strings.Join(calls, ", "), state.FormatFields(slices.Concat(pipeline.ArgumentFields(step.Calls)...)), state.FormatFields(layout.Key))
	if step.Time.Timeline == nil {
		return h
	}
	h.New = func() state.Table { return newTimedState(n, step) }
	h.Signature += fmt.Sprintf(", for tuples %s in order of %s", state.FormatFields(input), input[step.Time.Field].Name)
	if step.Within != nil {
		h.Signature += ", within " + step.Within.String()
	}
	return h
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
	return pipeline.Definition{State: describeOver(n, step), New: func(r *pipeline.Run) pipeline.Operator { return &over{t.in(r), step} }}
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
	out.Start(n.Width()+1, in.Len)
	copy(out.Chunk.Columns, in.Columns[:n.Inputs[0].Width()])
	out.Chunk.Columns[n.Width()] = pipeline.TasksOf(in)
	for i, target := range step.Targets {
		if out.Chunk.Columns[target] = nil; n.Live[target] {
			out.Show(target, results.Columns[i], places)
		}
	}
	return &out.Chunk
}
