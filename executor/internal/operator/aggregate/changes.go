package aggregate

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// changes gives out what the batch did to a state's rows. The state's writer comes before it.
type changes struct {
	pipeline.Base
	run   *pipeline.Run
	node  *pipeline.Node
	state *topology.State
}

// DefineChanges returns the operator of a stream that starts with changes.
func DefineChanges(n *pipeline.Node, step *topology.Changes) pipeline.Definition {
	d := pipeline.Definition{ReadsState: true, New: func(r *pipeline.Run) pipeline.Operator {
		return &changes{run: r, node: n, state: step.State}
	}}
	if step.State.TTL > 0 {
		d.Expires = step.State
	}
	return d
}

func (c *changes) Apply() error {
	if !c.run.Recomputes(c.node) {
		return nil
	}
	table, delta := c.run.State(c.state), c.run.DeltaOf(c.state)
	if delta == nil {
		delta = state.NewDelta(table.Layout(), false)
		delta.Begin(c.run.StateBatch())
		if err := c.run.Merge(c.node, pipeline.Change{State: c.state, Delta: delta}); err != nil {
			return err
		}
	}
	return c.node.Locate(c.run.EachPart(state.Shards, func(shard int) error { return table.LogWhole(delta, shard) }))
}

func (c *changes) Parts() int { return state.Shards }

func (c *changes) Cost(shard int) int {
	if c.run.Recomputes(c.node) {
		return pipeline.InstanceCost
	}
	return pipeline.KeyCost * c.run.DeltaOf(c.state).Diff(shard).Len()
}

func (c *changes) Emitter(inst *pipeline.Instance) func(int) error {
	return changesEmitter(inst, c.node, c.state)
}

// changesEmitter returns what gives out the batch's change to a shard of a state, or all the
// shard's rows if the node is recomputed.
func changesEmitter(inst *pipeline.Instance, n *pipeline.Node, stored *topology.State) func(shard int) error {
	out, rows := pipeline.NewRowEmitter(inst, n, len(stored.Key)), tuple.NewChunk(n.Schema)
	add := func(rows *tuple.Chunk) error { return out.Emit(rows, tuple.Sequence(rows.Len), pipeline.Added) }
	return func(shard int) error {
		if inst.Run.Recomputes(n) {
			return inst.Run.State(stored).ScanShard(shard, rows, add)
		}
		return out.EmitDiff(inst.Run.DeltaOf(stored).Diff(shard))
	}
}
