package operator

import (
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// mapper computes every field anew.
type mapper struct {
	node *node
	step *topology.Map
}

func (m mapper) open(l *lane, _ int) consumer {
	fields := newEvaluation(l, m.node, m.node.inputs[0].Schema, m.step.Fields...)
	out, next := m.node.newFrame(), l.output(m.node)
	return fields.feed(func(in *tuple.Chunk) error {
		out.Len, out.Columns = in.Len, append(append(out.Columns[:0], fields.values...), tasksOf(in))
		return next(out)
	})
}
