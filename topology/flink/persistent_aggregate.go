package flink

import (
	"fmt"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

func (o *operation) persistentAggregate(step *topology.PersistentAggregate) relation {
	calls := o.calls(step.Calls, step.Key)
	if o.in.view == "" {
		return refused(o.node.Schema)
	}
	var columns []column
	var items, group, nothing []string
	// input computes a value before the grouping, and returns its column there.
	names := map[string]string{}
	input := func(prefix string, c column) string {
		if names[c.sql] == "" {
			names[c.sql] = name(fmt.Sprintf("%s_%d", prefix, len(items)+1))
			items, nothing = append(items, as(c.sql, names[c.sql])), append(nothing, cast("NULL", sqlTypes[c.typ]))
		}
		return names[c.sql]
	}
	for _, c := range pick(o.in.columns, step.Key) {
		key := c.asKey()
		if c.typ == tuple.Time {
			key.sql, key.isText = writeTime(key.sql), true
		}
		key.sql, key.steady = input("key", key), true
		columns, group = append(columns, key), append(group, key.sql)
	}
	for i, c := range calls {
		if c.argument.sql == "" && len(group) == 0 {
			c.argument = column{sql: "TRUE", typ: tuple.Bool}
		}
		if condition, value := filtered(step.Calls[i]); condition != nil && !c.withdraws {
			// Counts of one value under several conditions then share their state.
			c.argument = column{sql: o.in.evaluateTerm(value, c.at), typ: value.Type}.asKey()
			c.filter = " FILTER (WHERE " + input("condition", column{sql: o.in.evaluateTerm(condition, c.at), typ: tuple.Bool}) + ")"
		}
		if c.argument.sql != "" {
			c.argument.sql = input("value", c.argument)
		}
		columns = append(columns, column{sql: c.sql(""), typ: c.result})
	}
	var from string
	if len(group) > 0 {
		from = o.helper(items, o.in.view) + "\nGROUP BY " + strings.Join(group, ", ")
	} else { // a row of nils keeps the empty values, where Flink would have no result
		from = o.helper(items, o.in.view+"\nUNION ALL\n"+selectList(nothing))
	}
	o.in.clock, o.in.shuffled, o.updates = "", true, true
	return o.view(columns, from)
}

// filtered returns the condition and the field of a distinct count such as count_distinct(paid ? user : nil).
func filtered(c topology.Call) (condition, field *expr.Term) {
	if c.Function != "count_distinct" && c.Function != "approx_distinct" {
		return nil, nil
	}
	t := c.Arguments[0].Term()
	if t.Operation != "?:" || t.Arguments[1].Operation != "field" || t.Arguments[2].Value == nil || isConstant(t.Arguments[2]) {
		return nil, nil
	}
	return t.Arguments[0], t.Arguments[1]
}
