package topology

import "tridentctl/topology/internal/logical"

var opRepartitions = []*operation{
	repartition("shuffle", Shuffle, "Spreads tuples evenly over the tasks."),
	repartition("local_or_shuffle", LocalOrShuffle, "Like shuffle, since every task is local."),
	repartition("global", Global, "Sends every tuple to one task."),
	repartition("batch_global", BatchGlobal, "Sends all tuples of a batch to one task."),
	repartition("broadcast", Broadcast, "Sends a copy of each tuple to every task."),
	repartition("identity_partition", Identity, "Keeps each tuple in the task of the same number."),
	{
		name: "partition_by", usage: "partition_by: [FIELD, ...]",
		doc:   "Sends tuples that agree in these fields to the same task.",
		shape: namesShape, keepsKey: true, takesUpdates: true,
		lower: func(c *cursor, u use) {
			fields, _ := c.Fields(u.args)
			c.repartition(ByFields, fields)
		},
	},
}

// Repartition chooses the task that gets each tuple.
type Repartition struct {
	Grouping Grouping
	Fields   []int
}

func repartition(name string, grouping Grouping, doc string) *operation {
	return &operation{
		name: name, usage: name, doc: doc, bare: true, keepsKey: grouping != Broadcast, takesUpdates: true,
		lower: func(c *cursor, _ use) { c.repartition(grouping, nil) },
	}
}

func (c *cursor) repartition(grouping Grouping, fields []int) {
	c.add(logical.Repartition, &Repartition{Grouping: grouping, Fields: fields}, c.groupedEdge(grouping, fields))
}

func (s *Repartition) reads(_ int, output, input []bool) {
	markKept(input, output)
	markFields(input, s.Fields)
}

func (*Repartition) definition() string { return "" }
