package aggregate

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// persistentAggregate merges a batch's aggregate into a state, and continues with
// the state's rows for the batch's keys.
type persistentAggregate struct {
	grouping
	state *topology.State
}

// DefinePersistent returns the operator of persistent_aggregate.
func DefinePersistent(n *pipeline.Node, step *topology.PersistentAggregate) pipeline.Definition {
	g := newGrouping(n, state.NewDelta(pipeline.StateLayout(step.State), false), step.Key, step.Calls)
	g.persists, g.weighted = true, n.Updating
	// As in Trident, ungrouped combiners give their zero for a batch with no tuples.
	// Under a ttl that would be a write, and the value would never expire.
	isReducer := func(call topology.Call) bool { return call.Aggregate.Reducer }
	if len(step.Key) == 0 && step.State.TTL == 0 && !slices.ContainsFunc(step.Calls, isReducer) {
		g.always = &tuple.Chunk{Len: 1}
	}
	return pipeline.Definition{ReadsState: true, New: func(r *pipeline.Run) pipeline.Operator {
		own := g.in(r)
		own.isUnread = !n.IsRead() && canCombineLate(step.State)
		if n.Updating {
			return &updatingAggregate{own, step.State}
		}
		return &persistentAggregate{own, step.State}
	}}
}

// canCombineLate reports whether a state's delta may be made as it is merged, which holds the state's lock for longer.
func canCombineLate(s *topology.State) bool { return !s.ChangesRead && !s.Queried }

func (p *persistentAggregate) Apply() error {
	return p.run.Merge(p.node, pipeline.Change{State: p.state, Delta: p.delta, Partials: p.uncombined})
}

func (p *persistentAggregate) Emitter(inst *pipeline.Instance) func(int) error {
	return p.rowEmitter(inst, func(rows *tuple.Chunk, shard, start, end int) error {
		return p.run.State(p.state).AppendMerged(rows, p.delta, shard, start, end)
	})
}

// updatingAggregate is persistent_aggregate on an updating stream. It continues with the
// changes to the state's rows.
type updatingAggregate struct {
	grouping
	state *topology.State
}

func (u *updatingAggregate) Apply() error {
	return u.run.Merge(u.node, pipeline.Change{State: u.state, Delta: u.delta, Partials: u.uncombined, Diffed: u.node.IsRead()})
}

func (u *updatingAggregate) Emitter(inst *pipeline.Instance) func(int) error {
	return changesEmitter(inst, u.node, u.state)
}
