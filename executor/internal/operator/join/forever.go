package join

import (
	"slices"

	"tridentctl/executor/internal/operator/consolidate"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// foreverJoin joins the current rows of two inputs. Apply merges the batch's net changes
// into each side's table, and the output is then worked out from the tables and the changes.
type foreverJoin struct {
	pipeline.Base
	run    *pipeline.Run
	node   *pipeline.Node
	step   *topology.JoinForever
	inputs [2]consolidate.Input
	tables [2]*rows.Table // during Apply
}

// DefineForever returns the operator of a join within forever.
func DefineForever(n *pipeline.Node, step *topology.JoinForever) pipeline.Definition {
	return pipeline.Definition{
		NewState: func() state.Table { return state.Tables{rows.NewTable(0), rows.NewTable(1)} },
		New: func(r *pipeline.Run) pipeline.Operator {
			j := &foreverJoin{run: r, node: n, step: step}
			for side, fields := range step.Sides {
				j.inputs[side].Key, j.inputs[side].Order = fields.Key, multiset.Ascending(fields.Others)
			}
			return j
		},
	}
}

func (j *foreverJoin) Reset() {
	for side := range j.inputs {
		j.inputs[side].Reset()
	}
}

func (j *foreverJoin) Open(inst *pipeline.Instance, side int) pipeline.Consumer {
	add := j.inputs[side].Open(inst)
	if j.step.Sides[1-side].Optional {
		return add
	}
	// A nil key matches nothing, so its row is of no use to a join that drops unmatched rows.
	var key []*tuple.Vector
	var kept []uint32
	var view pipeline.View
	return func(in *tuple.Chunk) error {
		key = pipeline.Pick(key, in, j.inputs[side].Key)
		if !slices.ContainsFunc(key, func(column *tuple.Vector) bool { return len(column.Nils) > 0 }) {
			return add(in)
		}
		kept = slices.DeleteFunc(append(kept[:0], tuple.Sequence(in.Len)...), func(row uint32) bool { return anyNil(key, int(row)) })
		return add(view.Of(in, kept, nil))
	}
}

func anyNil(columns []*tuple.Vector, row int) bool {
	return slices.ContainsFunc(columns, func(column *tuple.Vector) bool { return column.IsNil(row) })
}

func (j *foreverJoin) Seal() error {
	if err := j.inputs[0].Seal(j.run); err != nil {
		return err
	}
	return j.inputs[1].Seal(j.run)
}

func (j *foreverJoin) Apply() error {
	batch := j.run.StateBatch()
	for side, table := range j.run.OperatorState(j.node).(state.Tables) {
		j.tables[side] = table.(*rows.Table)
		if err := j.tables[side].LoadIfWorthwhile(batch.Spare); err != nil {
			return j.node.Locate(err)
		}
		if !j.node.Inputs[side].Updating { // a withdrawal would have to read the disk
			j.tables[side].UnloadIfUnread(batch)
		}
	}
	return j.node.Locate(j.run.EachShard(j.inputs[0].Len()+j.inputs[1].Len(), func(shard int) error {
		if err := j.tables[0].Merge(batch, shard, j.inputs[0].Shard(shard)); err != nil {
			return err
		}
		return j.tables[1].Merge(batch, shard, j.inputs[1].Shard(shard))
	}))
}

func (j *foreverJoin) Parts() int { return state.Shards }

func (j *foreverJoin) Cost(shard int) int {
	if j.run.Recomputes(j.node) {
		return pipeline.InstanceCost
	}
	return 2 * pipeline.KeyCost * (j.inputs[0].Shard(shard).Len() + j.inputs[1].Shard(shard).Len())
}

func (j *foreverJoin) Emitter(inst *pipeline.Instance) func(int) error {
	m := &foreverMatcher{foreverJoin: j, out: newForeverOutput(j, inst)}
	return m.emit
}
