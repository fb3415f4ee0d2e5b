package operator

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// each adds or replaces fields, one after another.
type each struct {
	node *pipeline.Node
	step *topology.Each
}

func (e each) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	next := inst.Output(e.node)
	for _, field := range slices.Backward(e.step.Fields) {
		next = e.setField(inst, field.Target, field.Value, next)
	}
	out := e.node.NewFrame()
	return func(in *tuple.Chunk) error {
		clear(out.Columns)
		copy(out.Columns, pipeline.FieldsOf(in))
		copy(pipeline.HiddenOf(out), pipeline.HiddenOf(in))
		out.Len = in.Len
		return next(out)
	}
}

// setField returns a consumer that computes one field, and passes the tuples on to next.
func (e each) setField(inst *pipeline.Instance, target int, value *expr.Program, next pipeline.Consumer) pipeline.Consumer {
	evaluation := pipeline.NewEvaluation(inst, e.node, e.node.Schema, value)
	var out tuple.Chunk
	return evaluation.Feed(func(in *tuple.Chunk) error {
		out.Len, out.Columns = in.Len, append(out.Columns[:0], in.Columns...)
		out.Columns[target] = evaluation.Values[0]
		return next(&out)
	})
}
