package topology

import "tridentctl/plugins/config"

var opPartitionPersist = &operation{
	name: "partition_persist", usage: "partition_persist: {state: STATE, key: [FIELD, ...]}",
	doc: "Upserts tuples into a state, and passes them on.",
	shape: config.Object(
		config.Field{Name: "state", Shape: config.String, Required: true, Doc: "The state to keep the tuples in."},
		config.Field{Name: "key", Shape: namesShape, Required: true, Doc: "The fields that identify a row. The others are its values."},
		config.Field{Name: "delete", Shape: config.Expression, Doc: "Removes the key's row when this is true."},
	),
	writes: stateKey,
	lower:  lowerPartitionPersist,
}

func lowerPartitionPersist(c *cursor, u use) {
	key, known := c.fields(u.args.Get("key"))
	c.detail(stateKey(u.args).Text())
	step := &PartitionPersist{Key: key, Values: otherFields(c.schema, key), Delete: c.condition(u.args.Get("delete"))}
	if u.state != nil {
		step.State = u.state.state
		if known && !c.open {
			u.state.define(c.schema.Pick(key), c.schema.Pick(step.Values))
		}
	}
	c.commit(step, u.state)
}

func (*PartitionPersist) reads(_ int, _, input []bool) { markAll(input) }
