package topology

var opPartitionAggregate = &operation{
	name: "partition_aggregate", usage: "partition_aggregate: {FIELD: AGGREGATE}",
	doc:   "Aggregates each task's part of a batch.",
	shape: callsShape, groupable: true,
	lower: lowerPartitionAggregate,
}

func lowerPartitionAggregate(c *cursor, u use) {
	a := c.aggregation(u.args)
	c.detail(keysOf(u.args)...)
	if !a.reduces {
		c.pass(1)
	}
	c.scope = a.output
	c.process(&Aggregate{Key: a.key, Calls: a.calls, PerTask: true})
}
