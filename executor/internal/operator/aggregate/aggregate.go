// Package aggregate has the operators that group a batch by key: those that aggregate it, and
// those that persist it.
package aggregate

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// batchAggregate aggregates a batch, or each task's part of it.
type batchAggregate struct{ grouping }

// Define returns the operator of aggregate and partition_aggregate.
func Define(n *pipeline.Node, step *topology.Aggregate) pipeline.Definition {
	key := step.Key
	layout := &state.Layout{Key: n.Schema[:len(key)], Values: n.Schema[len(key):], Aggregates: pipeline.AggregatesOf(step.Calls)}
	always := &tuple.Chunk{Len: 1}
	if step.PerTask && n.Tasks > 1 {
		key = slices.Concat([]int{n.Inputs[0].TaskColumn()}, key)
		layout.Key = slices.Concat(tuple.Schema{{Name: "task", Type: tuple.Int}}, layout.Key)
		always = &tuple.Chunk{Len: n.Tasks, Columns: []*tuple.Vector{new(pipeline.TaskColumn).InTurn(0, n.Tasks, n.Tasks)}}
	}
	g := newGrouping(n, state.NewDelta(layout, false), key, step.Calls)
	if len(step.Key) == 0 {
		g.always = always
	}
	return pipeline.Definition{New: func(r *pipeline.Run) pipeline.Operator { return &batchAggregate{g.in(r)} }}
}

func (a *batchAggregate) Emitter(inst *pipeline.Instance) func(int) error {
	// Not a method value, which would keep the delta of the first batch.
	emit := a.rowEmitter(inst, func(rows *tuple.Chunk, shard, start, end int) error {
		return a.delta.AppendRows(rows, shard, start, end)
	})
	return func(shard int) error {
		if err := a.delta.CheckRange(shard); err != nil {
			return a.node.Locate(err)
		}
		return emit(shard)
	}
}
