package topology

var opAggregate = &operation{
	name: "aggregate", usage: "aggregate: {FIELD: AGGREGATE}",
	doc:   "Aggregates a batch, or each of its groups.",
	shape: callsShape, groupable: true,
	lower: lowerAggregate,
}

func lowerAggregate(c *cursor, u use) {
	a := c.aggregation(u.args)
	c.detail(keysOf(u.args)...)
	if !a.reduces {
		c.pass(2)
	}
	c.gather(BatchGlobal)
	c.scope = a.output
	c.process(&Aggregate{Key: a.key, Calls: a.calls})
}

func (s *Aggregate) reads(_ int, _, input []bool) { markCalls(input, s.Key, s.Calls) }
