package operator

import (
	"slices"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// batchAggregate aggregates a batch, or each task's part of it.
type batchAggregate struct{ grouping }

func newBatchAggregate(r *Run, n *node, step *topology.Aggregate) *batchAggregate {
	key := step.Key
	layout := &keyed.Layout{Key: n.Schema[:len(key)], Values: n.Schema[len(key):], Aggregates: aggregatesOf(step.Calls)}
	always := &tuple.Chunk{Len: 1}
	if step.PerTask && n.Tasks > 1 {
		key = slices.Concat([]int{n.inputs[0].width()}, key)
		layout.Key = slices.Concat(tuple.Schema{{Name: "task", Type: tuple.Int}}, layout.Key)
		always = &tuple.Chunk{Len: n.Tasks, Columns: []*tuple.Vector{new(taskColumn).inTurn(0, n.Tasks, n.Tasks)}}
	}
	a := &batchAggregate{newGrouping(r, n, layout, key, step.Calls)}
	if len(step.Key) == 0 {
		a.always = always
	}
	return a
}

func (a *batchAggregate) emitter(l *lane) func(int) error {
	// Not a method value, which would keep the delta of the first batch.
	emit := a.rowEmitter(l, func(rows *tuple.Chunk, shard, start, end int) error {
		return a.delta.AppendRows(rows, shard, start, end)
	})
	return func(shard int) error {
		if err := a.delta.CheckRange(shard); err != nil {
			return a.node.locate(err)
		}
		return emit(shard)
	}
}
