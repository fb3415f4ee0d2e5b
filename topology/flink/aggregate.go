package flink

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// call is an aggregate whose argument is in SQL.
type call struct {
	function string
	argument column // without sql for count()
	result   tuple.Type
	at       config.Value

	share     *big.Rat // of a quantile
	withdraws bool     // its input is updating
	filter    string   // what only a GROUP BY may have, or empty
}

// calls translates the aggregates of a step that groups by key. It may put another view in place of the input's.
func (o *operation) calls(calls []topology.Call, key []int) []call {
	var written []call
	var order []string // sortable texts that tell earlier tuples from later ones
	entries := o.args.Entries()
	if _, isBare := o.node.Step.(*topology.Aggregate); !isBare {
		entries = o.args.Get("aggregate").Entries()
	}
	for i, c := range calls {
		k := call{function: c.Function, result: c.Aggregate.Result, at: entries[i].Value, withdraws: o.in.updating}
		var arguments []column
		for _, argument := range c.Arguments {
			arguments = append(arguments, o.in.evaluate(argument, k.at).plain())
		}
		if len(arguments) > 0 {
			k.argument = arguments[0]
		}
		switch {
		case !o.canAggregate(k, arguments, o.in.keepsOrder(key)):
		case k.function == "min_by", k.function == "max_by", o.picksByOrder(k.function):
			if order == nil && !k.withdraws {
				order = o.numberTuples(key)
			}
			k.rankBy(arguments, order)
		default:
			k.prepare(c.Arguments, o.in)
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
func (o *operation) canAggregate(c call, arguments []column, inOrder bool) bool {
	window, inWindow := o.node.Step.(*topology.Window)
	_, inOver := o.node.Step.(*topology.Over)
	switch f := c.function; {
	case !slices.Contains(strings.Fields("count sum avg min max min_by max_by count_distinct approx_distinct quantile first last collect"), f):
		refuse(c.at, "use the built-in aggregates", "Flink has no aggregate like %s", f)
	case f != "count" && slices.ContainsFunc(arguments, func(a column) bool { return a.typ.IsList() }):
		refuse(c.at, "make it a string with join", "%s cannot take a list on Flink", f)
	case (f == "first" || f == "last") && !inOrder && !inOver, f == "collect" && !inOrder:
		refuse(c.at, "use min or max, or an over with time", "%s needs the input's order, which Flink does not keep here", f)
	case (f == "min_by" || f == "max_by") && !inOrder && !c.withdraws:
		refuse(c.at, "use top with n: 1, whose ties go by the other fields", "%s gives a tie to the earlier tuple, and Flink does not keep the input's order here", f)
	case f == "collect" && (inOver || inWindow && window.Size != window.Every):
		refuse(c.at, "use a tumbling window or persistent_aggregate, or write the tuples themselves to a sink", "here, Flink would not collect in the input's order")
	case f == "collect" && sqlTypes[c.result] == "":
		refuse(c.at, "collect string(x)", "Flink cannot make a %s", c.result)
	default:
		return true
	}
	return false
}

// numberTuples gives each tuple of the input a number that grows within its group, and returns sortable texts
// for the order in which the step takes them.
func (o *operation) numberTuples(key []int) (order []string) {
	taken := o.taken()
	arrival, number := taken.fresh("arrival"), taken.fresh("number")
	items, partition := []string{"*", as("PROCTIME()", arrival)}, ""
	if len(key) > 0 { // groups share counters, since Flink keeps each for ever
		counter := taken.fresh("counter")
		items, partition = append(items, as("MOD(HASH_CODE("+cast(o.in.columns[key[0]].asKey().sql, "STRING")+"), 1024)", counter)), "PARTITION BY "+counter+" "
	}
	if o.in.view != "" {
		o.in.view = o.helper([]string{"*", as(fmt.Sprintf("COUNT(*) OVER (%sORDER BY %s ROWS UNBOUNDED PRECEDING)", partition, arrival), number)}, o.helper(items, o.in.view))
		var kept []string
		for _, c := range o.in.columns {
			kept = append(kept, c.sql)
		}
		if o.in.clock != "" {
			kept = append(kept, o.in.clock)
		}
		o.in.view = o.helper(slices.Concat(kept, o.in.closed.hidden(), []string{number}), o.in.view+afterOver)
	}
	if over, inOver := o.node.Step.(*topology.Over); inOver && over.Time.Timeline != nil {
		order = append(order, sortable(o.in.columns[over.Time.Field].plain()))
	}
	return append(order, "LPAD("+cast(number, "STRING")+", 19, '0')")
}

// rankBy makes a call that picks one tuple's value a min_by on a single string.
func (c *call) rankBy(arguments []column, order []string) {
	if c.withdraws {
		order = []string{sortable(c.argument)}
	}
	switch c.function {
	case "min_by":
		order = slices.Concat([]string{sortable(arguments[1])}, order)
	case "max_by":
		order = slices.Concat([]string{descending(sortable(arguments[1]))}, order)
	case "last":
		order = []string{descending(strings.Join(order, " || "))}
	}
	c.function, c.argument = "min_by", ranked(c.argument, order...)
}

// maxShareDenominator keeps a quantile's rank exact in the floats of PERCENTILE.
const maxShareDenominator = 100_000

// prepare puts the argument in the form that the aggregate takes.
func (c *call) prepare(programs []*expr.Program, in relation) {
	switch typ := c.argument.typ; c.function {
	case "count_distinct", "approx_distinct":
		c.argument = c.argument.asKey()
	case "quantile":
		c.argument = column{sql: cast(c.argument.sql, "DOUBLE"), typ: tuple.Float}.asKey()
		c.share, _ = new(big.Rat).SetString(string(programs[1].Constant().FormatPlain(nil, 0)))
		if c.share.Denom().Cmp(big.NewInt(maxShareDenominator)) > 0 {
			refuse(c.at, "round it, as in 0.33333", "on Flink, a quantile's share has at most five places")
		}
	case "sum", "avg":
		t := programs[0].Term()
		switch {
		case c.function == "sum" && t.Operation == "?:" && isInt(t.Arguments[1], 1) && isInt(t.Arguments[2], 0):
			// A count cannot overflow, so it needs no wider type.
			c.function, c.argument.sql = "count", "CASE WHEN "+in.evaluateTerm(t.Arguments[0], c.at)+" THEN 1 END"
		case typ.IsDecimal() && c.function == "avg" && typ.Scale() > maxDividedScales:
			refuse(c.at, "round it first", "on Flink, avg takes a decimal of at most %d places", maxDividedScales)
		case typ.IsDecimal():
			c.argument.sql = summable(c.argument)
		case typ == tuple.Float && c.withdraws:
			c.argument.sql = splittable(c.argument.sql)
		}
	}
}

func isInt(t *expr.Term, n int64) bool {
	return isConstant(t) && t.Type == tuple.Int && t.Value.Ints[0] == n
}

// onText makes a call on a time one on its text, which has the same order.
func (c call) onText() call {
	c.argument = column{sql: cast(c.argument.sql, "STRING"), typ: tuple.String}
	if c.result == tuple.Time {
		c.result = tuple.String
	}
	return c
}

// sql writes the aggregate. Over is empty, or what follows each of Flink's own aggregates.
func (c call) sql(over string) string {
	x := c.argument.sql
	switch c.function {
	case "count":
		if x == "" {
			x = "*"
		}
		return "COUNT(" + x + ")" + over
	case "sum":
		total := cast("COALESCE("+c.total(over)+", "+cast("0", c.totalType())+")", c.totalType())
		if c.result == tuple.Int {
			return narrow(total)
		}
		return total
	case "avg":
		count := "NULLIF(COUNT(" + x + ")" + over + ", 0)"
		if c.result.IsDecimal() {
			return quotient(column{sql: c.total(over), typ: c.argument.typ}, column{sql: cast(count, "DECIMAL(38, 0)"), typ: tuple.DecimalOf(0)})
		}
		return "(" + cast(c.total(over), "DOUBLE") + " / " + count + ")"
	case "count_distinct", "approx_distinct":
		return "COUNT(DISTINCT " + x + ")" + c.filter + over
	case "min_by":
		return unranked("MIN("+x+")"+over, c.result)
	case "quantile":
		return percentile(x, c.share) + over
	case "collect":
		return "COALESCE(" + cast("ARRAY_AGG("+x+") FILTER (WHERE "+x+" IS NOT NULL)", sqlTypes[c.result]) + ", " + emptyList(c.result) + ")"
	case "first", "last":
		if c.result == tuple.Time { // which these functions do not take
			return cast(c.onText().sql(over), sqlTypes[tuple.Time])
		}
		return strings.ToUpper(c.function) + "_VALUE(" + x + ")" + over
	default:
		return strings.ToUpper(c.function) + "(" + x + ")" + over
	}
}

// totalType is the type in which the argument is added up.
func (c call) totalType() string {
	if c.argument.typ == tuple.Float || c.argument.typ.IsDecimal() {
		return sqlTypes[c.argument.typ]
	}
	return "DECIMAL(38, 0)"
}

// total is the sum of the argument, or NULL if it has no values.
func (c call) total(over string) string {
	switch x := c.argument.sql; {
	case c.argument.typ == tuple.Float && c.withdraws:
		return sumOfParts(x)
	case c.argument.typ == tuple.Float, c.argument.typ.IsDecimal():
		return "SUM(" + x + ")" + over
	default:
		return "SUM(" + wide(x) + ")" + over
	}
}

// percentile picks value number ceil(share × n). PERCENTILE would interpolate, so each value is counted 2^32
// times, and the share is made just so much smaller that it never falls between two values.
func percentile(x string, share *big.Rat) string {
	const weight = 1 << 32
	q := 0.0
	if share != nil {
		q, _ = share.Float64()
		q = max(q-2/(weight*float64(share.Denom().Int64())), 0)
	}
	return fmt.Sprintf("PERCENTILE(%s, %s, %d)", x, cast(text(strconv.FormatFloat(q, 'E', -1, 64)), "DOUBLE"), int64(weight))
}
