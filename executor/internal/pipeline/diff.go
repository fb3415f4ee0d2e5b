package pipeline

import (
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
)

// RowEmitter gives out rows of an updating node in one instance, adding the hidden columns.
type RowEmitter struct {
	node     *Node
	keyWidth int
	next     Consumer

	out     View
	weights tuple.Vector
	tasks   TaskColumn
}

// NewRowEmitter returns an emitter for a node whose first keyWidth fields choose a row's task.
func NewRowEmitter(inst *Instance, n *Node, keyWidth int) *RowEmitter {
	return &RowEmitter{node: n, keyWidth: keyWidth, next: inst.Output(n)}
}

// EmitDiff gives out the withdrawals of a diff, and then its additions.
func (e *RowEmitter) EmitDiff(diff *state.Diff) error {
	if err := e.Emit(diff.Before, diff.Withdrawn, Withdrawn); err != nil {
		return err
	}
	return e.Emit(diff.After, diff.Added, Added)
}

// Emit gives out some rows of a chunk that has just the node's fields, all with one weight.
func (e *RowEmitter) Emit(chunk *tuple.Chunk, rows []uint32, weight int64) error {
	n, out := e.node, &e.out.Chunk
	for rows := range slices.Chunk(rows, tuple.ChunkRows) {
		e.out.Start(n.Columns(), len(rows))
		for i, column := range chunk.Columns {
			if n.Live[i] || i < e.keyWidth {
				e.out.Show(i, column, rows)
			}
		}
		out.Columns[n.WeightColumn()] = FillWeights(&e.weights, weight, out.Len)
		if n.TracksTask() {
			out.Columns[n.TaskColumn()] = e.tasks.ByKey(out.Columns[:e.keyWidth], out.Len, n.Tasks)
		}
		if err := e.next(out); err != nil {
			return err
		}
	}
	return nil
}
