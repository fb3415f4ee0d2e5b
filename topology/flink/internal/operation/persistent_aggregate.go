package operation

import (
	"fmt"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/sql"
)

func (o *operation) persistentAggregate(step *topology.PersistentAggregate) relation.Relation {
	columns, input := o.groupedInput(step)
	if o.in.View == "" {
		return relation.Refused(o.node.Schema)
	}
	from := o.in.View
	switch {
	case len(step.Key) == 0: // a row of nils keeps the empty values, where Flink would have no result
		from += sql.UnionAll + sql.SelectList(input.nils)
	case o.in.Updating:
		from += sql.WithoutAssumptions(input.nils)
	}
	if from = o.helper(input.items, from); len(step.Key) > 0 {
		columns[0].SQL = expiring(step.State, from) + columns[0].SQL
		from += "\nGROUP BY " + strings.Join(input.key, ", ")
	}
	o.in.Clock, o.in.Shuffled, o.Updates = "", true, true
	return o.view(columns, from)
}

// aggregateInput is what is computed from each tuple before it is grouped.
type aggregateInput struct {
	items, nils []string
	key         []string          // its columns that are the group
	names       map[string]string // of the values that have a column
}

func (in *aggregateInput) add(prefix string, c relation.Column) string {
	if in.names[c.SQL] == "" {
		in.names[c.SQL] = sql.Name(fmt.Sprintf("%s_%d", prefix, len(in.items)+1))
		in.items, in.nils = append(in.items, sql.As(c.SQL, in.names[c.SQL])), append(in.nils, sql.Null(c.Type))
	}
	return in.names[c.SQL]
}

// groupedInput returns a state's key and aggregates, in terms of their input.
func (o *operation) groupedInput(step *topology.PersistentAggregate) (columns []relation.Column, input aggregateInput) {
	input.names = map[string]string{}
	for _, c := range relation.Pick(o.in.Columns, step.Key) {
		key := relation.Column{SQL: c.AsKey().SQL, Type: c.Type, Steady: true}
		if c.Type == tuple.Time {
			key.SQL, key.IsText = input.add("key", relation.Column{SQL: sql.WriteTime(key.SQL), Type: tuple.String}), true
		} else {
			key.SQL = input.add("key", key)
		}
		columns, input.key = append(columns, key), append(input.key, key.SQL)
	}
	for i, c := range o.calls(step.Calls, step.Key) {
		if c.Argument.SQL == "" && len(step.Key) == 0 {
			c.Argument = relation.Column{SQL: "TRUE", Type: tuple.Bool}
		}
		if condition, field := filtered(step.Calls[i]); condition != nil && !c.Withdraws {
			// Counts of one field under several conditions then share their state.
			c.Argument = o.in.Columns[field.Field].AsKey()
			c.Filter = " FILTER (WHERE " + input.add("condition", relation.Column{SQL: expression.EvaluateTerm(o.in, condition, c.At), Type: tuple.Bool}) + ")"
		}
		if c.Argument.SQL != "" {
			c.Argument.SQL = input.add("value", c.Argument)
		}
		columns = append(columns, relation.Column{SQL: c.SQL(""), Type: c.Result})
	}
	return columns, input
}

// filtered returns the condition and the field of a distinct count such as count_distinct(paid ? user : nil).
func filtered(c topology.Call) (condition, field *expr.Term) {
	if c.Function != "count_distinct" && c.Function != "approx_distinct" {
		return nil, nil
	}
	t := c.Arguments[0].Term()
	if t.Operation != "?:" || t.Arguments[1].Operation != "field" || t.Arguments[2].Value == nil || expression.IsConstant(t.Arguments[2]) {
		return nil, nil
	}
	return t.Arguments[0], t.Arguments[1]
}
