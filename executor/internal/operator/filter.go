package operator

import (
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// filter selects rows, and gathers them from the columns that are still read, so
// that later nodes run over dense vectors.
type filter struct {
	node *node
	step *topology.Filter
}

func (f filter) open(l *lane, _ int) consumer {
	condition, next := newEvaluation(l, f.node, f.node.Schema, f.step.Condition), l.output(f.node)
	var out view
	var rows []uint32
	return condition.feed(func(in *tuple.Chunk) error {
		if rows = trueRows(rows, condition.values[0]); len(rows) == in.Len {
			return next(in)
		}
		return next(out.of(in, rows, f.node.live))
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
