package flink

import (
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// call is an aggregate whose argument is in SQL.
type call struct {
	function string
	argument column // without sql for count()
	result   tuple.Type
	at       config.Value
}

var aggregatesInstead = map[string]string{
	"min_by": "use min, or first in an over with time", "max_by": "use max, or last in an over with time",
	"quantile": "count the values in ranges, as in sum(x < 100 ? 1 : 0)", "collect": "write the tuples themselves to a sink",
}

// calls refuses the aggregates that Flink lacks. InOrder says whether tuples reach them in a known order.
func (o *operation) calls(calls []topology.Call, inOrder bool) []call {
	var written []call
	for i, c := range calls {
		function := c.Function
		k := call{function: function, result: c.Aggregate.Result, at: o.args.Get("aggregate").Entries()[i].Value}
		if len(c.Arguments) > 0 {
			k.argument = o.in.evaluate(c.Arguments[0], k.at).plain()
		}
		switch function {
		case "count", "sum", "avg", "min", "max", "count_distinct", "approx_distinct":
		case "first", "last":
			if !inOrder {
				refuse(k.at, "use min or max, or an over with time", "%s needs the input's order, which Flink does not keep here", function)
			}
		default:
			refuse(k.at, aggregatesInstead[function], "Flink has no aggregate like %s", function)
		}
		if k.argument.typ.IsList() && function != "count" {
			refuse(k.at, "make it a string with join", "%s cannot take a list on Flink", function)
		}
		written = append(written, k)
	}
	return written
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
		if c.result == tuple.Int {
			return narrow("COALESCE(SUM(" + wide(x) + ")" + over + ", 0)")
		}
		return "COALESCE(SUM(" + x + ")" + over + ", 0E0)"
	case "avg":
		return "AVG(" + cast(x, "DOUBLE") + ")" + over
	case "count_distinct", "approx_distinct":
		return "COUNT(DISTINCT " + x + ")" + over
	case "first", "last":
		if c.result == tuple.Time { // which these functions do not take
			return cast(c.onText().sql(over), sqlTypes[tuple.Time])
		}
		return strings.ToUpper(c.function) + "_VALUE(" + x + ")" + over
	default:
		return strings.ToUpper(c.function) + "(" + x + ")" + over
	}
}

func (o *operation) persistentAggregate(step *topology.PersistentAggregate) relation {
	var columns []column
	var group []string
	for _, c := range pick(o.in.columns, step.Key) {
		key := column{sql: c.sql, typ: c.typ, steady: true}
		if c.typ == tuple.Time {
			key.sql, key.isText = writeTime(c.sql), true
		}
		columns, group = append(columns, key), append(group, key.sql)
	}
	for _, c := range o.calls(step.Calls, !o.in.shuffled) {
		columns = append(columns, column{sql: c.sql(""), typ: c.result})
	}
	from := o.in.view
	if len(group) > 0 {
		from += "\nGROUP BY " + strings.Join(group, ", ")
	}
	o.in.clock, o.updates = "", true
	return o.view(columns, from)
}
