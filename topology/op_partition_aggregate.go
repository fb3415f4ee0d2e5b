package topology

import "tridentctl/topology/internal/logical"

var opPartitionAggregate = &operation{
	name: "partition_aggregate", usage: "partition_aggregate: {FIELD: AGGREGATE}",
	doc:   "Aggregates each task's part of a batch.",
	shape: callsShape, groupable: true,
	instead: opAggregate.instead,
	lower:   lowerPartitionAggregate,
}

func lowerPartitionAggregate(c *cursor, u use) {
	a := c.aggregation(u.args)
	c.detail(keysOf(u.args)...)
	c.aggregate(logical.TaskAggregate, a, &Aggregate{Key: a.key, Calls: a.calls, PerTask: true})
}
