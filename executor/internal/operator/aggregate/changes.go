package aggregate

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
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

func (c *changes) Parts() int { return state.Shards }

func (c *changes) Weight(shard int) int {
	return pipeline.KeyWeight * c.run.DeltaOf(c.state).Diff(shard).Len()
}

func (c *changes) Emitter(inst *pipeline.Instance) func(int) error {
	return changesEmitter(inst, c.node, c.state)
}

// changesEmitter returns what gives out the batch's change to a shard of a state.
func changesEmitter(inst *pipeline.Instance, n *pipeline.Node, stored *topology.State) func(shard int) error {
	out := pipeline.NewRowEmitter(inst, n, len(stored.Key))
	return func(shard int) error { return out.EmitDiff(inst.Run.DeltaOf(stored).Diff(shard)) }
}
