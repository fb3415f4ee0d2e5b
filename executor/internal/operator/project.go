package operator

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
)

// pass hands chunks on as they are.
type pass struct{ node *pipeline.Node }

func (p pass) open(inst *pipeline.Instance, _ int) pipeline.Consumer { return inst.Output(p.node) }

// project picks and reorders columns. With several inputs it is a merge.
type project struct {
	node   *pipeline.Node
	fields [][]int // by input
}

func (p project) open(inst *pipeline.Instance, side int) pipeline.Consumer {
	out, next := p.node.NewFrame(), inst.Output(p.node)
	needsWeights := p.node.Updating && !p.node.Inputs[side].Updating
	var weights tuple.Vector
	return func(in *tuple.Chunk) error {
		out.Len = in.Len
		out.Columns = append(pipeline.Pick(out.Columns, in, p.fields[side]), pipeline.HiddenOf(in)...)
		if needsWeights {
			out.Columns[p.node.WeightColumn()] = pipeline.FillWeights(&weights, pipeline.Added, in.Len)
		}
		return next(out)
	}
}
