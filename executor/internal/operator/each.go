package operator

import (
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// each adds or replaces fields, one after another.
type each struct {
	node *node
	step *topology.Each
}

func (e each) open(l *lane, _ int) consumer {
	next := l.output(e.node)
	for _, field := range slices.Backward(e.step.Fields) {
		next = e.setField(l, field.Target, field.Value, next)
	}
	out := e.node.newFrame()
	return func(in *tuple.Chunk) error {
		clear(out.Columns)
		copy(out.Columns, in.Columns[:len(in.Columns)-1])
		out.Len, out.Columns[e.node.width()] = in.Len, tasksOf(in)
		return next(out)
	}
}

// setField returns a consumer that computes one field, and passes the tuples on to next.
func (e each) setField(l *lane, target int, value *expr.Program, next consumer) consumer {
	evaluation := newEvaluation(l, e.node, e.node.Schema, value)
	var out tuple.Chunk
	return evaluation.feed(func(in *tuple.Chunk) error {
		out.Len, out.Columns = in.Len, append(out.Columns[:0], in.Columns...)
		out.Columns[target] = evaluation.values[0]
		return next(&out)
	})
}
