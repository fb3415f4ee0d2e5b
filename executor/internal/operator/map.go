package operator

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// mapper computes every field anew.
type mapper struct {
	node *pipeline.Node
	step *topology.Map
}

func (m mapper) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	fields := pipeline.NewEvaluation(inst, m.node, m.node.Inputs[0].Schema, m.step.Fields...)
	out, next := m.node.NewFrame(), inst.Output(m.node)
	return fields.Feed(func(in *tuple.Chunk) error {
		out.Len, out.Columns = in.Len, append(append(out.Columns[:0], fields.Values...), pipeline.HiddenOf(in)...)
		return next(out)
	})
}
