package topology

import "tridentctl/plugins/config"

var opPersistentAggregate = &operation{
	name: "persistent_aggregate", usage: "persistent_aggregate: {state: STATE, aggregate: {FIELD: AGGREGATE}}",
	doc: "Aggregates across batches into a state, and outputs the state's row for each key in the batch.",
	shape: config.Object(
		config.Field{Name: "state", Shape: config.String, Required: true, Doc: "The state to keep the results in."},
		config.Field{Name: "aggregate", Shape: callsShape, Required: true, Doc: "The results, as in aggregate: {n: count()}."},
	),
	groupable: true, writes: stateKey,
	lower: lowerPersistentAggregate,
}

func lowerPersistentAggregate(c *cursor, u use) {
	a := c.aggregation(u.args.Get("aggregate"))
	c.detail(stateKey(u.args).Text())
	if a.reduces {
		c.gather(Global)
	} else {
		c.pass(2)
		c.gather(Global)
		c.pass(1)
	}
	step := &PersistentAggregate{Key: a.key, Calls: a.calls}
	if u.state != nil {
		step.State = u.state.state
		if !a.output.open {
			u.state.define(a.split())
		}
	}
	c.scope = a.output
	c.commit(step, u.state)
}

func (s *PersistentAggregate) reads(_ int, _, input []bool) { markCalls(input, s.Key, s.Calls) }
