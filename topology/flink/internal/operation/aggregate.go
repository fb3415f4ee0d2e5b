package operation

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/aggregate"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// calls translates the aggregates of a step that groups by key. It may put another view in place of the input's.
func (o *operation) calls(calls []topology.Call, key []int) []aggregate.Call {
	var written []aggregate.Call
	var order []string // sortable texts that tell earlier tuples from later ones
	entries := o.args.Entries()
	if _, isBare := o.node.Step.(*topology.Aggregate); !isBare {
		entries = o.args.Get("aggregate").Entries()
	}
	for i, c := range calls {
		k := aggregate.Call{Function: c.Function, Result: c.Aggregate.Result, At: entries[i].Value, Withdraws: o.in.Updating}
		var arguments []relation.Column
		for _, argument := range c.Arguments {
			arguments = append(arguments, expression.Evaluate(o.in, argument, k.At).Plain())
		}
		if len(arguments) > 0 {
			k.Argument = arguments[0]
		}
		switch {
		case !o.canAggregate(k, arguments, o.in.KeepsOrder(key)):
		case k.Function == "min_by", k.Function == "max_by", o.picksByOrder(k.Function):
			if order == nil && !k.Withdraws {
				order = o.numberTuples(key)
			}
			k.RankBy(arguments, order)
		default:
			k.Prepare(c.Arguments, o.in)
		}
		written = append(written, k)
	}
	return written
}

// picksByOrder reports whether first or last cannot be Flink's own, which a window cannot merge.
func (o *operation) picksByOrder(function string) bool {
	_, inWindow := o.node.Step.(*topology.Window)
	return inWindow && (function == "first" || function == "last")
}

// canAggregate refuses a call that Flink cannot make here.
func (o *operation) canAggregate(c aggregate.Call, arguments []relation.Column, inOrder bool) bool {
	window, inWindow := o.node.Step.(*topology.Window)
	_, inOver := o.node.Step.(*topology.Over)
	switch f := c.Function; {
	case !slices.Contains(strings.Fields("count sum avg min max min_by max_by count_distinct approx_distinct quantile first last collect"), f):
		report.Refuse(c.At, "use the built-in aggregates", "Flink has no aggregate like %s", f)
	case f != "count" && slices.ContainsFunc(arguments, func(a relation.Column) bool { return a.Type.IsList() }):
		report.Refuse(c.At, "make it a string with join", "%s cannot take a list on Flink", f)
	case (f == "first" || f == "last") && !inOrder && !inOver, f == "collect" && !inOrder:
		report.Refuse(c.At, "use min or max, or an over with time", "%s needs the input's order, which Flink does not keep here", f)
	case (f == "min_by" || f == "max_by") && !inOrder && !c.Withdraws:
		report.Refuse(c.At, "use top with n: 1, whose ties go by the other fields", "%s gives a tie to the earlier tuple, and Flink does not keep the input's order here", f)
	case f == "collect" && (inOver || inWindow && window.Size != window.Every):
		report.Refuse(c.At, "use a tumbling window or persistent_aggregate, or write the tuples themselves to a sink", "here, Flink would not collect in the input's order")
	case f == "collect" && sql.Types[c.Result] == "":
		report.Refuse(c.At, "collect string(x)", "Flink cannot make a %s", c.Result)
	default:
		return true
	}
	return false
}

// numberTuples gives each tuple of the input a number that grows within its group, and returns sortable texts
// for the order in which the step takes them.
func (o *operation) numberTuples(key []int) (order []string) {
	taken := o.taken()
	arrival, number := taken.Fresh("arrival"), taken.Fresh("number")
	items, partition := []string{"*", sql.As("PROCTIME()", arrival)}, ""
	if len(key) > 0 { // groups share counters, since Flink keeps each for ever
		counter := taken.Fresh("counter")
		items, partition = append(items, sql.As("MOD(HASH_CODE("+sql.Cast(o.in.Columns[key[0]].AsKey().SQL, "STRING")+"), 1024)", counter)), "PARTITION BY "+counter+" "
	}
	if o.in.View != "" {
		o.in.View = o.helper([]string{"*", sql.As(fmt.Sprintf("COUNT(*) OVER (%sORDER BY %s ROWS UNBOUNDED PRECEDING)", partition, arrival), number)}, o.helper(items, o.in.View))
		var kept []string
		for _, c := range o.in.Columns {
			kept = append(kept, c.SQL)
		}
		if o.in.Clock != "" {
			kept = append(kept, o.in.Clock)
		}
		o.in.View = o.helper(slices.Concat(kept, o.in.Closed.Hidden(), []string{number}), o.in.View+sql.AfterOver)
	}
	if over, inOver := o.node.Step.(*topology.Over); inOver && over.Time.Timeline != nil {
		order = append(order, aggregate.Sortable(o.in.Columns[over.Time.Field].Plain()))
	}
	return append(order, "LPAD("+sql.Cast(number, "STRING")+", 19, '0')")
}
