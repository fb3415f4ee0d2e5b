package flink

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// repartition leaves the placing of tuples to Flink. Only broadcast changes what they are.
func (o *operation) repartition(step *topology.Repartition) relation {
	if step.Grouping != topology.Broadcast {
		return o.in
	}
	return o.refuse("remove it", "broadcast copies tuples for tasks, which Flink places itself")
}

func (o *operation) each(step *topology.Each) relation {
	columns, first := o.in.columns, 0
	for i, a := range step.Fields {
		// A SELECT cannot read its own results, and a dead letter shows the earlier ones.
		reads := a.Value.Reads()
		if i > first && o.onError.DeadLetters != nil || slices.ContainsFunc(step.Fields[first:i], func(earlier topology.Assignment) bool { return slices.Contains(reads, earlier.Target) }) {
			o.in, first = o.view(columns, o.in.view), i
			columns = o.in.columns
		}
		o.passOver(a.Value)
		columns = with(columns, a.Target, o.in.evaluate(a.Value, o.args.Entries()[i].Value))
	}
	return o.view(columns, o.in.view)
}

func (o *operation) mapFields(step *topology.Map) relation {
	var columns []column
	for i, program := range step.Fields {
		columns = append(columns, o.in.evaluate(program, o.args.Entries()[i].Value))
	}
	return o.view(columns, o.in.view)
}

func (o *operation) filter(step *topology.Filter) relation {
	condition := o.in.evaluate(step.Condition, o.args)
	if state := aggregatedState(o.node); state != nil && !condition.steady {
		return o.refuseAfterVersions(state)
	}
	return o.view(o.in.columns, o.in.view+"\nWHERE "+condition.sql)
}

func (o *operation) explode(step *topology.Explode) relation {
	list := o.in.qualified("t").evaluate(step.Value, o.args.Entries()[0].Value)
	element := column{sql: "e.`element`", typ: o.node.Schema[step.Target].Type}
	return o.view(with(o.in.qualified("t").columns, step.Target, element),
		fmt.Sprintf("%s AS t\nCROSS JOIN UNNEST(%s) AS e(`element`)", o.in.view, list.sql))
}

func (o *operation) merge(step *topology.Merge) relation {
	var sides []relation
	for i, input := range o.node.Inputs {
		side := o.relations[input]
		side.columns = pick(side.columns, step.Fields[i])
		if side.view == "" {
			return refused(o.node.Schema)
		}
		sides = append(sides, side)
	}
	o.alignClocks(sides)
	for _, side := range sides {
		if side.clock != o.in.clock {
			o.in.clock = ""
		}
		o.in.shuffled = o.in.shuffled || !side.keepsOrder(nil)
	}
	// A union's columns must all have a watermark, or none.
	for field := range o.node.Schema {
		if slices.ContainsFunc(sides, func(side relation) bool { return !side.columns[field].eventTime }) {
			for _, side := range sides {
				side.columns[field] = side.columns[field].plain()
			}
		}
	}
	from := sides[0].view
	for _, side := range sides[1:] {
		var items []string
		for _, c := range side.columns {
			items = append(items, c.sql)
		}
		if o.in.clock != "" {
			items = append(items, o.in.clock)
		}
		from += "\nUNION ALL\n" + selectList(items) + "\nFROM " + side.view
	}
	return o.view(sides[0].columns, from)
}

func (o *operation) dedupe(step *topology.Dedupe) relation {
	taken := o.taken()
	arrival, before := taken.fresh("arrival"), taken.fresh("before")
	stamped := o.helper([]string{"*", as("PROCTIME()", arrival)}, o.in.view)
	window := fmt.Sprintf("PARTITION BY %s ORDER BY %s", strings.Join(o.in.values(step.Key), ", "), arrival)
	o.spreadBy(step.Key)
	if step.TTL == 0 {
		// With mini-batches, Flink would take the first row by ROW_NUMBER for one that can be withdrawn.
		return o.view(o.in.columns, fmt.Sprintf("(SELECT *, COUNT(*) OVER (%s ROWS UNBOUNDED PRECEDING) AS %s FROM %s)\nWHERE %[2]s = 1", window, before, stamped))
	}
	// Flink's own expiry would hold for the whole job, and a dropped tuple would not prolong it.
	note(o.args.Get("ttl"), "", "on Flink a key passes again after ttl, but the state that it takes is never freed")
	seen := taken.fresh("seen")
	stamped = o.helper([]string{"*", as(cast(arrival, sqlTypes[tuple.Time]), seen)}, stamped)
	return o.view(o.in.columns, fmt.Sprintf("(SELECT *, LAG(%s) OVER (%s) AS %s FROM %s)\nWHERE %[3]s IS NULL OR %[3]s <= %[5]s",
		seen, window, before, stamped, shifted(seen, -step.TTL)))
}
