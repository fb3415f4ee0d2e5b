package operation

import (
	"fmt"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/aggregate"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// passes are the views through which an over goes. Flink allows a view one frame, and each
// frame ends with the row itself, so other results are put together from several.
type passes struct {
	names sql.Names
	order string // PARTITION BY and ORDER BY
	// What is aggregated: up to the row; up to the row before; in reach, and up to the row's
	// time. The last two take in later rows of the same time.
	upToRow, before, inReach, upToTime []string
}

func (p *passes) add(pass *[]string, value string) string {
	column := p.names.Fresh("part")
	*pass = append(*pass, sql.As(value, column))
	return column
}

const overFrame = " OVER w"

func (o *operation) over(step *topology.Over) relation.Relation {
	var time string
	if step.Time.Timeline != nil {
		if time = o.waitFor(step); time == "" {
			return relation.Refused(o.node.Schema)
		}
	}
	o.in.Closed = nil
	calls := o.calls(step.Calls, step.Key)
	p, from, inOrder := &passes{names: o.taken()}, o.in.View, true
	if time == "" {
		time, inOrder = p.names.Fresh("arrival"), o.in.KeepsOrder(step.Key)
		from = o.withArrival(from, time)
	}
	if !inOrder {
		return o.refuse("add time: FIELD", "this over needs the input's order, which Flink does not keep here")
	}
	p.order = sql.Partitioned(o.in.Keys(step.Key), time)
	o.spreadBy(step.Key)
	columns, reach := o.in.Columns, ""
	for i, c := range calls {
		result := relation.Column{Type: c.Result}
		if c.Argument.Type == tuple.Time { // the planner would take a part for the event time itself
			c = c.OnText()
		}
		if step.Within == nil {
			result.SQL = p.ever(c, step.Inclusive)
		} else {
			result.SQL, reach = p.within(c, step, time), sql.Interval(*step.Within)
			report.WantIntervals(o.args.Get("within"), *step.Within)
		}
		if result.Type == tuple.Time {
			result.SQL = sql.Cast(result.SQL, sql.Types[tuple.Time])
		}
		columns = relation.With(columns, step.Targets[i], result)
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
	o.in.Shuffled = o.in.Shuffled || step.Time.Timeline != nil
	return o.view(columns, from+sql.AfterOver)
}

// waitFor takes the late tuples out of the input, and returns the clock that orders the rest, or "" after a refusal.
func (o *operation) waitFor(step *topology.Over) string {
	t, at := o.in.Timing(step.Time.Field), o.args.Get("time")
	switch {
	case o.in.View == "":
		return sql.Name(relation.ClockName)
	case !t.Lag.IsExact():
		o.refuseUntimed(at, o.node.Inputs[0], step.Time.Field)
		return ""
	case !t.Time.EventTime && !o.in.TellsApart(append([]int{step.Time.Field}, step.Key...)):
		report.Refuse(at, "group the over by all the fields that the window is grouped by", "tuples of the same time could share a group here, and Flink would not take them in the order of their values")
	}
	if t.Clock != o.in.Clock {
		o.in.Clock = "" // which the over does not wait for
	}
	o.in.View = o.withoutLate(o.in, 0, step.Time, step.Late, t.HasPassed(t.Clock))
	if step.Within != nil || !step.Inclusive { // which need frames with a start
		o.in.View = o.sinceEpoch(o.in.View, t, 0)
	}
	return t.Clock
}

// ever aggregates all earlier tuples.
func (p *passes) ever(c aggregate.Call, inclusive bool) string {
	result := p.add(&p.upToRow, c.SQL(overFrame))
	if inclusive {
		return result
	}
	// LAG would take tuples of the same time for one. A result is nil only before its first
	// value, so the row before has one just if both rows do.
	previous := aggregate.Call{Function: "first", Argument: relation.Column{SQL: result}, Result: c.Result}
	result = p.add(&p.before, "CASE WHEN COUNT("+result+")"+overFrame+" = 2 THEN "+previous.SQL(overFrame)+" END")
	switch c.Function {
	case "count", "sum", "count_distinct", "approx_distinct":
		return "COALESCE(" + result + ", 0)"
	}
	return result
}

// within aggregates the earlier tuples that are in reach.
func (p *passes) within(c aggregate.Call, step *topology.Over, time string) string {
	total := func(function string, result tuple.Type) string {
		part := aggregate.Call{Function: function, Argument: c.Argument, Result: result}
		// The difference takes out the tuples of the same time that are not earlier.
		return fmt.Sprintf("(%s - (%s - %s))",
			p.add(&p.inReach, part.SQL(overFrame)), p.add(&p.upToTime, part.SQL(overFrame)), p.ever(part, step.Inclusive))
	}
	switch c.Function {
	case "count":
		return total("count", tuple.Int)
	case "sum", "avg":
		if c.Argument.Type != tuple.Int {
			report.Refuse(c.At, "use whole numbers, such as cents", "with within, Flink would let rounding errors add up in a %s of floats", c.Function)
		}
		if c.Function == "sum" {
			return total("sum", tuple.Int)
		}
		return sql.Cast(total("sum", tuple.Int), "DOUBLE") + " / NULLIF(" + total("count", tuple.Int) + ", 0)"
	case "last":
		when := relation.Column{SQL: "CASE WHEN " + c.Argument.SQL + " IS NOT NULL THEN " + sql.Cast(time, "STRING") + " END"}
		return fmt.Sprintf("CASE WHEN %s >= %s THEN %s END",
			sql.Cast(p.ever(aggregate.Call{Function: "max", Argument: when}, step.Inclusive), sql.Types[tuple.Time]), sql.Shifted(sql.Cast(time, sql.Types[tuple.Time]), -*step.Within), p.ever(c, step.Inclusive))
	default:
		report.Refuse(c.At, "use count, sum, avg or last, or a sliding window", "with within, Flink would also take later tuples of the same time into this aggregate")
	}
	return ""
}
