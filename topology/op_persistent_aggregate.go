package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/logical"
)

var opPersistentAggregate = &operation{
	name: "persistent_aggregate", usage: "persistent_aggregate: {state: STATE, aggregate: {FIELD: AGGREGATE}}",
	doc: "Aggregates across batches into a state, and outputs the state's row for each key in the batch.",
	shape: config.Object(
		config.Field{Name: "state", Shape: config.String, Required: true, Doc: "The state to keep the results in."},
		config.Field{Name: "aggregate", Shape: callsShape, Required: true, Doc: "The results, as in aggregate: {n: count()}."},
	),
	groupable: true, writes: stateKey,
	takesUpdates: true,
	lower:        lowerPersistentAggregate,
}

// PersistentAggregate aggregates into a state, and outputs the state's row for each
// key in the batch.
type PersistentAggregate struct {
	State *State
	Key   []int
	Calls []Call
}

func lowerPersistentAggregate(c *cursor, u use) {
	a := c.aggregation(u.args.Get("aggregate"))
	c.detail(stateKey(u.args).Text())
	key, values := a.split()
	step := &PersistentAggregate{Key: a.key, Calls: a.calls}
	if u.state != nil {
		step.State = u.state.state
		if !a.output.Open {
			u.state.define(key, values)
		}
	}
	n := c.aggregate(logical.StateAggregate, a, step)
	n.Key = leadingKey(len(key))
	if !n.Updating {
		n.Versions = n.Node
	}
	c.writeState(u.state, logical.Rows{Key: key, Calls: signatures(a.calls)})
}

func (s *PersistentAggregate) reads(_ int, _, input []bool) { markCalls(input, s.Key, s.Calls) }

func (s *PersistentAggregate) copied(_, field int) int { return nth(s.Key, field) }

func (s *PersistentAggregate) definition() string {
	return fmt.Sprint("persistent_aggregate ", s.Key, spellCalls(s.Calls))
}
