package flink

import (
	"fmt"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// passes are the views through which an over goes. Flink allows a view one frame, and each
// frame ends with the row itself, so other results are put together from several.
type passes struct {
	names names
	order string // PARTITION BY and ORDER BY
	// What is aggregated: up to the row; up to the row before; in reach, and up to the row's
	// time. The last two take in later rows of the same time.
	upToRow, before, inReach, upToTime []string
}

func (p *passes) add(pass *[]string, value string) string {
	column := p.names.fresh("part")
	*pass = append(*pass, as(value, column))
	return column
}

const overFrame = " OVER w"

// afterOver is a filter without which the planner would move parts of later expressions before an OVER, out of the conditions that guard them.
const afterOver = "\nWHERE RAND() >= 0"

func (o *operation) over(step *topology.Over) relation {
	var time string
	if step.Time.Timeline != nil {
		if time = o.waitFor(step); time == "" {
			return refused(o.node.Schema)
		}
	}
	o.in.closed = nil
	calls := o.calls(step.Calls, step.Key)
	p, from, inOrder := &passes{names: o.taken()}, o.in.view, true
	if time == "" {
		time, inOrder = p.names.fresh("arrival"), o.in.keepsOrder(step.Key)
		from = o.helper([]string{"*", as("PROCTIME()", time)}, from)
	}
	if !inOrder {
		return o.refuse("add time: FIELD", "this over needs the input's order, which Flink does not keep here")
	}
	p.order = "ORDER BY " + time
	if len(step.Key) > 0 {
		p.order = "PARTITION BY " + strings.Join(o.in.values(step.Key), ", ") + " " + p.order
	}
	o.spreadBy(step.Key)
	columns, reach := o.in.columns, ""
	for i, c := range calls {
		result := column{typ: c.result}
		if c.argument.typ == tuple.Time { // the planner would take a part for the event time itself
			c = c.onText()
		}
		if step.Within == nil {
			result.sql = p.ever(c, step.Inclusive)
		} else {
			result.sql, reach = p.within(c, step, time), interval(*step.Within)
			wantIntervals(o.args.Get("within"), *step.Within)
		}
		if result.typ == tuple.Time {
			result.sql = cast(result.sql, sqlTypes[tuple.Time])
		}
		columns = with(columns, step.Targets[i], result)
	}
	for _, pass := range []struct {
		items []string
		frame string
	}{
		{p.upToRow, " ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"}, {p.before, " ROWS BETWEEN 1 PRECEDING AND CURRENT ROW"},
		{p.inReach, " RANGE BETWEEN " + reach + " PRECEDING AND CURRENT ROW"}, {p.upToTime, " RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"},
	} {
		if len(pass.items) > 0 {
			from = o.helper(append([]string{"*"}, pass.items...), fmt.Sprintf("%s\nWINDOW w AS (%s%s)", from, p.order, pass.frame))
		}
	}
	o.in.shuffled = o.in.shuffled || step.Time.Timeline != nil
	return o.view(columns, from+afterOver)
}

// waitFor takes the late tuples out of the input, and returns the clock that orders the rest, or "" after a refusal.
func (o *operation) waitFor(step *topology.Over) string {
	t, at := o.in.timing(step.Time.Field), o.args.Get("time")
	switch {
	case o.in.view == "":
		return name(clockName)
	case !t.lag.isExact():
		o.refuseUntimed(at, o.node.Inputs[0], step.Time.Field)
		return ""
	case !t.time.eventTime && !o.in.tellsApart(append([]int{step.Time.Field}, step.Key...)):
		refuse(at, "group the over by all the fields that the window is grouped by", "tuples of the same time could share a group here, and Flink would not take them in the order of their values")
	}
	if t.clock != o.in.clock {
		o.in.clock = "" // which the over does not wait for
	}
	o.in.view = o.withoutLate(o.in, 0, step.Time, step.Late, t.hasPassed(t.clock))
	if step.Within != nil || !step.Inclusive { // which need frames with a start
		o.in.view = o.sinceEpoch(o.in.view, t, 0)
	}
	return t.clock
}

// ever aggregates all earlier tuples.
func (p *passes) ever(c call, inclusive bool) string {
	result := p.add(&p.upToRow, c.sql(overFrame))
	if inclusive {
		return result
	}
	// LAG would take tuples of the same time for one. A result is nil only before its first
	// value, so the row before has one just if both rows do.
	previous := call{function: "first", argument: column{sql: result}, result: c.result}
	result = p.add(&p.before, "CASE WHEN COUNT("+result+")"+overFrame+" = 2 THEN "+previous.sql(overFrame)+" END")
	switch c.function {
	case "count", "sum", "count_distinct", "approx_distinct":
		return "COALESCE(" + result + ", 0)"
	}
	return result
}

// within aggregates the earlier tuples that are in reach.
func (p *passes) within(c call, step *topology.Over, time string) string {
	total := func(function string, result tuple.Type) string {
		part := call{function: function, argument: c.argument, result: result}
		// The difference takes out the tuples of the same time that are not earlier.
		return fmt.Sprintf("(%s - (%s - %s))",
			p.add(&p.inReach, part.sql(overFrame)), p.add(&p.upToTime, part.sql(overFrame)), p.ever(part, step.Inclusive))
	}
	switch c.function {
	case "count":
		return total("count", tuple.Int)
	case "sum", "avg":
		if c.argument.typ != tuple.Int {
			refuse(c.at, "use whole numbers, such as cents", "with within, Flink would let rounding errors add up in a %s of floats", c.function)
		}
		if c.function == "sum" {
			return total("sum", tuple.Int)
		}
		return cast(total("sum", tuple.Int), "DOUBLE") + " / NULLIF(" + total("count", tuple.Int) + ", 0)"
	case "last":
		when := column{sql: "CASE WHEN " + c.argument.sql + " IS NOT NULL THEN " + cast(time, "STRING") + " END"}
		return fmt.Sprintf("CASE WHEN %s >= %s THEN %s END",
			cast(p.ever(call{function: "max", argument: when}, step.Inclusive), sqlTypes[tuple.Time]), shifted(cast(time, sqlTypes[tuple.Time]), -*step.Within), p.ever(c, step.Inclusive))
	default:
		refuse(c.at, "use count, sum, avg or last, or a sliding window", "with within, Flink would also take later tuples of the same time into this aggregate")
	}
	return ""
}
