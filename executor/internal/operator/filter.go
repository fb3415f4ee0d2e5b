package operator

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// filter selects rows, and gathers them from the columns that are still read, so
// that later nodes run over dense vectors.
type filter struct {
	node *pipeline.Node
	step *topology.Filter
}

func (f filter) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	condition, next := pipeline.NewEvaluation(inst, f.node, f.node.Schema, f.step.Condition), inst.Output(f.node)
	var out pipeline.View
	var rows []uint32
	return condition.Feed(func(in *tuple.Chunk) error {
		rows = trueRows(rows, condition.Values[0])
		if len(rows) == in.Len {
			return next(in)
		}
		return next(out.Of(in, rows, f.node.Live))
	})
}

// trueRows returns the selection of the true values, in rows.
func trueRows(rows []uint32, truths *tuple.Vector) []uint32 {
	rows = slices.Grow(rows[:0], truths.Len())[:truths.Len()]
	n := 0
	for row, truth := range truths.Ints {
		rows[n] = uint32(row)
		n += int(truth & 1)
	}
	if len(truths.Nils) == 0 {
		return rows[:n]
	}
	return slices.DeleteFunc(rows[:n], func(row uint32) bool { return truths.Nils[row] })
}
