package operation

import (
	"fmt"
	"slices"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/sql"
)

// repartition leaves the placing of tuples to Flink. Only broadcast changes what they are.
func (o *operation) repartition(step *topology.Repartition) relation.Relation {
	if step.Grouping != topology.Broadcast {
		return o.in
	}
	return o.refuse("remove it", "broadcast copies tuples for tasks, which Flink places itself")
}

func (o *operation) each(step *topology.Each) relation.Relation {
	columns, first := o.in.Columns, 0
	for i, a := range step.Fields {
		// A SELECT cannot read its own results, and a dead letter shows the earlier ones.
		reads := a.Value.Reads()
		if i > first && o.onError.DeadLetters != nil || slices.ContainsFunc(step.Fields[first:i], func(earlier topology.Assignment) bool { return slices.Contains(reads, earlier.Target) }) {
			o.in, first = o.view(columns, o.in.View), i
			columns = o.in.Columns
		}
		if o.stopInlining(a.Value) {
			columns = withoutInlining(columns)
		}
		o.passOver(a.Value)
		columns = relation.With(columns, a.Target, expression.Evaluate(o.in, a.Value, o.args.Entries()[i].Value))
	}
	return o.view(columns, o.in.View)
}

func (o *operation) mapFields(step *topology.Map) relation.Relation {
	var columns []relation.Column
	for i, program := range step.Fields {
		columns = append(columns, expression.Evaluate(o.in, program, o.args.Entries()[i].Value))
	}
	return o.view(columns, o.in.View)
}

func (o *operation) filter(step *topology.Filter) relation.Relation {
	condition := expression.Evaluate(o.in, step.Condition, o.args)
	if state := aggregatedState(o.node); state != nil && !condition.Steady {
		return o.refuseAfterVersions(state)
	}
	return o.view(o.in.Columns, o.in.View+"\nWHERE "+condition.SQL)
}

func (o *operation) explode(step *topology.Explode) relation.Relation {
	list := expression.Evaluate(o.in.Qualified("t"), step.Value, o.args.Entries()[0].Value)
	element := relation.Column{SQL: "e.`element`", Type: o.node.Schema[step.Target].Type}
	return o.view(relation.With(o.in.Qualified("t").Columns, step.Target, element),
		fmt.Sprintf("%s AS t\nCROSS JOIN UNNEST(%s) AS e(`element`)", o.in.View, list.SQL))
}

func (o *operation) merge(step *topology.Merge) relation.Relation {
	var sides []relation.Relation
	for i, input := range o.node.Inputs {
		side := o.relations[input]
		side.Columns = relation.Pick(side.Columns, step.Fields[i])
		if side.View == "" {
			return relation.Refused(o.node.Schema)
		}
		sides = append(sides, side)
	}
	o.alignClocks(sides)
	for _, side := range sides {
		if side.Clock != o.in.Clock {
			o.in.Clock = ""
		}
		o.in.Shuffled = o.in.Shuffled || !side.KeepsOrder(nil)
	}
	// A union's columns must all have a watermark, or none.
	for field := range o.node.Schema {
		if slices.ContainsFunc(sides, func(side relation.Relation) bool { return !side.Columns[field].EventTime }) {
			for _, side := range sides {
				side.Columns[field] = side.Columns[field].Plain()
			}
		}
	}
	from := sides[0].View
	for _, side := range sides[1:] {
		var items []string
		for field, c := range side.Columns {
			items, sides[0].Columns[field].Inlined = append(items, c.SQL), max(c.Inlined, sides[0].Columns[field].Inlined)
		}
		if o.in.Clock != "" {
			items = append(items, o.in.Clock)
		}
		from += sql.UnionAll + sql.Query(items, side.View)
	}
	return o.view(sides[0].Columns, from)
}
