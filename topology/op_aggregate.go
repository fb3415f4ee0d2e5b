package topology

import (
	"fmt"

	"tridentctl/topology/internal/logical"
)

var opAggregate = &operation{
	name: "aggregate", usage: "aggregate: {FIELD: AGGREGATE}",
	doc:   "Aggregates a batch, or each of its groups.",
	shape: callsShape, groupable: true,
	instead: "use persistent_aggregate, which keeps the result for the current rows",
	lower:   lowerAggregate,
}

// Aggregate aggregates a batch. Its output is the key's fields, then the results.
type Aggregate struct {
	Key     []int
	Calls   []Call
	PerTask bool // partition_aggregate
}

func lowerAggregate(c *cursor, u use) {
	a := c.aggregation(u.args)
	c.detail(keysOf(u.args)...)
	c.aggregate(logical.BatchAggregate, a, &Aggregate{Key: a.key, Calls: a.calls})
}

func (s *Aggregate) reads(_ int, _, input []bool) { markCalls(input, s.Key, s.Calls) }

func (s *Aggregate) copied(_, field int) int { return nth(s.Key, field) }

func (s *Aggregate) definition() string {
	return fmt.Sprint("aggregate ", s.Key, spellCalls(s.Calls), s.PerTask)
}
