package operator

import (
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// persistentAggregate merges a batch's aggregate into a state, and continues with
// the state's rows for the batch's keys.
type persistentAggregate struct {
	grouping
	state *topology.State
}

func newPersistentAggregate(r *Run, n *node, step *topology.PersistentAggregate) *persistentAggregate {
	p := &persistentAggregate{newGrouping(r, n, StateLayout(step.State), step.Key, step.Calls), step.State}
	p.stored = r.options.Stored
	// As in Trident, ungrouped combiners give their zero for a batch with no tuples.
	// Under a ttl that would be a write, and the value would never expire.
	isReducer := func(call topology.Call) bool { return call.Aggregate.Reducer }
	if len(step.Key) == 0 && step.State.TTL == 0 && !slices.ContainsFunc(step.Calls, isReducer) {
		p.always = &tuple.Chunk{Len: 1}
	}
	return p
}

func (p *persistentAggregate) change() Change { return Change{State: p.state, Delta: p.delta} }

func (p *persistentAggregate) emitter(l *lane) func(int) error {
	return p.rowEmitter(l, func(rows *tuple.Chunk, shard, start, end int) error {
		return p.run.states.State(p.state).AppendMerged(rows, p.delta, shard, start, end)
	})
}
