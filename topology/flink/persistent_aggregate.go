package flink

import (
	"fmt"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

func (o *operation) persistentAggregate(step *topology.PersistentAggregate) relation {
	columns, input := o.groupedInput(step)
	if o.in.view == "" {
		return refused(o.node.Schema)
	}
	from := o.in.view
	switch {
	case len(step.Key) == 0: // a row of nils keeps the empty values, where Flink would have no result
		from += "\nUNION ALL\n" + selectList(input.nils)
	case o.in.updating:
		from += withoutAssumptions(input.nils)
	}
	if from = o.helper(input.items, from); len(step.Key) > 0 {
		columns[0].sql = expiring(step.State, from) + columns[0].sql
		from += "\nGROUP BY " + strings.Join(input.key, ", ")
	}
	o.in.clock, o.in.shuffled, o.updates = "", true, true
	return o.view(columns, from)
}

// aggregateInput is what is computed from each tuple before it is grouped.
type aggregateInput struct {
	items, nils []string
	key         []string          // its columns that are the group
	names       map[string]string // of the values that have a column
}

func (in *aggregateInput) add(prefix string, c column) string {
	if in.names[c.sql] == "" {
		in.names[c.sql] = name(fmt.Sprintf("%s_%d", prefix, len(in.items)+1))
		in.items, in.nils = append(in.items, as(c.sql, in.names[c.sql])), append(in.nils, cast("NULL", sqlTypes[c.typ]))
	}
	return in.names[c.sql]
}

// groupedInput returns a state's key and aggregates, in terms of their input.
func (o *operation) groupedInput(step *topology.PersistentAggregate) (columns []column, input aggregateInput) {
	input.names = map[string]string{}
	for _, c := range pick(o.in.columns, step.Key) {
		key := column{sql: c.asKey().sql, typ: c.typ, steady: true}
		if c.typ == tuple.Time {
			key.sql, key.isText = input.add("key", column{sql: writeTime(key.sql), typ: tuple.String}), true
		} else {
			key.sql = input.add("key", key)
		}
		columns, input.key = append(columns, key), append(input.key, key.sql)
	}
	for i, c := range o.calls(step.Calls, step.Key) {
		if c.argument.sql == "" && len(step.Key) == 0 {
			c.argument = column{sql: "TRUE", typ: tuple.Bool}
		}
		if condition, field := filtered(step.Calls[i]); condition != nil && !c.withdraws {
			// Counts of one field under several conditions then share their state.
			c.argument = o.in.columns[field.Field].asKey()
			c.filter = " FILTER (WHERE " + input.add("condition", column{sql: o.in.evaluateTerm(condition, c.at), typ: tuple.Bool}) + ")"
		}
		if c.argument.sql != "" {
			c.argument.sql = input.add("value", c.argument)
		}
		columns = append(columns, column{sql: c.sql(""), typ: c.result})
	}
	return columns, input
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
