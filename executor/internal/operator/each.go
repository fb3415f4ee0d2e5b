package operator

import (
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// each adds or replaces fields, one after another.
type each struct {
	node *node
	step *topology.Each
}

func (e each) open(l *lane, _ int) consumer {
	evaluations := make([]*evaluation, len(e.step.Fields))
	for i, field := range e.step.Fields {
		evaluations[i] = newEvaluation(l, e.node, e.node.Schema, field.Value)
	}
	out, next := e.node.newFrame(), l.output(e.node)
	return func(in *tuple.Chunk) error {
		clear(out.Columns)
		copy(out.Columns, in.Columns[:len(in.Columns)-1])
		out.Len, out.Columns[e.node.width()] = in.Len, tasksOf(in)
		for i, field := range e.step.Fields {
			kept, err := evaluations[i].run(out)
			if err != nil || kept.Len == 0 {
				return err
			}
			out.Len = kept.Len
			copy(out.Columns, kept.Columns)
			out.Columns[field.Target] = evaluations[i].values[0]
		}
		return next(out)
	}
}
