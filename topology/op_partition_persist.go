package topology

import (
	"tridentctl/plugins/config"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

var opPartitionPersist = &operation{
	name: "partition_persist", usage: "partition_persist: {state: STATE, key: [FIELD, ...]}",
	doc: "Upserts tuples into a state, and passes them on.",
	shape: config.Object(
		config.Field{Name: "state", Shape: config.String, Required: true, Doc: "The state to keep the tuples in."},
		config.Field{Name: "key", Shape: namesShape, Required: true, Doc: "The fields that identify a row. The others are its values."},
		config.Field{Name: "delete", Shape: config.Expression, Doc: "Removes the key's row when this is true."},
	),
	writes:       stateKey,
	keepsKey:     true,
	takesUpdates: true,
	lower:        lowerPartitionPersist,
}

// PartitionPersist upserts tuples into a state, and passes them on.
type PartitionPersist struct {
	State  *State
	Key    []int
	Values []int
	Delete *expr.Program // or nil
}

func lowerPartitionPersist(c *cursor, u use) {
	key, known := c.Fields(u.args.Get("key"))
	c.detail(stateKey(u.args).Text())
	step := &PartitionPersist{Key: key, Values: yaml.OtherFields(c.Schema, key), Delete: c.Condition(u.args.Get("delete"))}
	signature := logical.Rows{Key: c.Schema.Pick(key), Values: c.Schema.Pick(step.Values)}
	if u.state != nil {
		step.State = u.state.state
		if known && !c.Open {
			u.state.define(signature.Key, signature.Values)
		}
	}
	if remove := u.args.Get("delete"); remove.IsSet() {
		c.refuseIfUpdating(remove, insteadOfDelete, "delete")
	}
	c.noteRanking()
	n := c.process(step)
	switch {
	case n.Updating:
		n.Key = logical.NewKey(key)
	case n.Versions == nil:
		n.Versions, n.Key = n.Node, logical.NewKey(key)
	}
	c.writeState(u.state, signature)
}

func (*PartitionPersist) reads(_ int, _, input []bool) { markAll(input) }

func (*PartitionPersist) definition() string { return "" }
