package operator

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func overLayout(n *node, step *topology.Over) *keyed.Layout {
	return &keyed.Layout{Key: n.inputs[0].Schema.Pick(step.Key), Values: n.Schema.Pick(step.Targets), Aggregates: aggregatesOf(step.Calls)}
}

func overHolding(n *node, step *topology.Over) *Holding {
	layout, input := overLayout(n, step), n.inputs[0].Schema
	var calls []string
	for _, call := range step.Calls {
		calls = append(calls, call.Signature)
	}
	h := &Holding{Name: n.holdingName("over"), New: func() Memory { return newKeyMemory(layout) }}
	h.Signature = fmt.Sprintf("%s of %s by key %s",
		strings.Join(calls, ", "), spellFields(slices.Concat(argumentFields(step.Calls)...)), spellFields(layout.Key))
	if step.Time.Timeline == nil {
		return h
	}
	h.New = func() Memory { return newOverMemory(n, step) }
	h.Signature += fmt.Sprintf(", for tuples %s in order of %s", spellFields(input), input[step.Time.Field].Name)
	if step.Within != nil {
		h.Signature += ", within " + step.Within.String()
	}
	return h
}

// over adds running aggregates to tuples in input order.
type over struct {
	tracing
	step *topology.Over
}

func newOver(r *Run, n *node, step *topology.Over) operator {
	if step.Time.Timeline != nil {
		return newTimedOver(r, n, step)
	}
	return &over{newTracing(r, n, overLayout(n, step), step.Key, step.Calls), step}
}

func (o *over) apply() error {
	totals := o.run.states.Memory(o.node.holding).(*keyMemory).State
	return o.finish(func(shard int) error { return o.trace.Accumulate(totals, shard, o.step.Inclusive) })
}

func (o *over) memoryChange() [][]byte { return o.trace.appendEncoded(nil) }

func (o *over) emitter(l *lane) func(int) error {
	next := l.output(o.node)
	var out view
	return func(part int) error {
		in, places := o.part(part)
		return next(withResults(&out, o.node, o.step, in, o.results, places))
	}
}

// withResults returns a chunk of an over's output, given one of its input and the row
// of each tuple's results.
func withResults(out *view, n *node, step *topology.Over, in, results *tuple.Chunk, places []uint32) *tuple.Chunk {
	out.start(n.width()+1, in.Len)
	copy(out.chunk.Columns, in.Columns[:n.inputs[0].width()])
	out.chunk.Columns[n.width()] = tasksOf(in)
	for i, target := range step.Targets {
		if out.chunk.Columns[target] = nil; n.live[target] {
			out.show(target, results.Columns[i], places)
		}
	}
	return &out.chunk
}
