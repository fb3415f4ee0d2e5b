package operation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// join compares the clocks of its inputs, so that Flink can forget tuples, and then their times if that is not the same.
func (o *operation) join(step *topology.JoinWithin) relation.Relation {
	sides := [2]relation.Relation{o.in, o.relations[o.node.Inputs[1]]}
	if !report.WantIntervals(o.args.Get("within"), step.Low, step.High) || sides[0].View == "" || sides[1].View == "" {
		return relation.Refused(o.node.Schema)
	}
	var times [2]relation.Timing
	for i, side := range sides {
		if times[i] = side.Timing(step.Times[i].Field); times[i].Lag == nil {
			return o.refuseUntimed(o.key, o.node.Inputs[i], step.Times[i].Field)
		}
	}
	low, high := step.Low+times[1].Lag.Least-times[0].Lag.Most, step.High+times[1].Lag.Most-times[0].Lag.Least
	if !report.WantIntervals(o.args.Get("within"), low, high) {
		return relation.Refused(o.node.Schema)
	}
	for i, alias := range []string{"a", "b"} {
		t := times[i]
		// Flink would join a late tuple to whatever it had not yet forgotten.
		sides[i].View = o.sinceEpoch(o.withoutLate(sides[i], i, step.Times[i], step.Late[i], t.HasPassed(t.Clock)), t, [2]time.Duration{high, -low}[i])
		sides[i] = sides[i].Qualified(alias)
		times[i] = relation.Timing{Time: sides[i].Columns[step.Times[i].Field], Clock: alias + "." + t.Clock, Lag: t.Lag}
	}
	a, b, first, second := sides[0], sides[1], times[0], times[1]
	left, right := step.Sides[0], step.Sides[1]
	clock := o.retime(step, sides, times)

	var columns []relation.Column
	var conditions []string
	for i := range left.Key {
		x, y := a.Columns[left.Key[i]], b.Columns[right.Key[i]]
		if x.Type == tuple.Time { // which the planner could take for a bound, or a window
			conditions = append(conditions, sql.Cast(x.SQL, "STRING")+" = "+sql.Cast(y.SQL, "STRING"))
		} else {
			conditions = append(conditions, x.AsKey().SQL+" = "+y.AsKey().SQL)
		}
		if left.Optional {
			x = relation.Column{SQL: "COALESCE(" + x.Plain().SQL + ", " + y.Plain().SQL + ")", Type: x.Type}
		}
		columns = append(columns, x)
	}
	if !first.Lag.IsExact() || !second.Lag.IsExact() {
		conditions = append(conditions, fmt.Sprintf("%s - %s BETWEEN %s AND %s",
			sql.Milliseconds(second.Time.Plain().SQL), sql.Milliseconds(first.Time.Plain().SQL), sql.Millis(step.Low), sql.Millis(step.High)))
	}
	kind := joinKind(left, right)
	o.in.Shuffled = true
	return o.timedView(slices.Concat(columns, relation.Pick(a.Columns, left.Others), relation.Pick(b.Columns, right.Others)), clock,
		fmt.Sprintf("%s AS a\n%sJOIN %s AS b ON %s\n  AND %s BETWEEN %s AND %s",
			a.View, kind, b.View, strings.Join(conditions, " AND "), second.Clock, sql.Shifted(first.Clock, low), sql.Shifted(first.Clock, high)))
}

// retime says how the output's watermark holds for each side's times, and returns the output's clock.
func (o *operation) retime(step *topology.JoinWithin, sides [2]relation.Relation, times [2]relation.Timing) (clock string) {
	// Flink may give a tuple without a match after the watermark has passed it.
	isInner := !step.Sides[0].Optional && !step.Sides[1].Optional
	first := times[0].Lag
	lags := [2]*relation.Lag{first, {Least: first.Least - step.High, Most: first.Most - step.Low, Grain: times[1].Lag.Grain}}
	// A lookup holds tuples until the clock passes, which may be after the second time has.
	looksUp := o.leadsTo(func(s topology.Step) bool { _, is := s.(*topology.Lookup); return is })
	for i, side := range sides {
		for field, c := range side.Columns {
			isTime := c.EventTime == times[i].Time.EventTime && (c.EventTime || c.Lag == times[i].Lag)
			if c.Lag = nil; isTime && isInner {
				c.Lag = lags[i]
			}
			if c.Lag == nil || i == 1 && looksUp {
				c = c.Plain()
			}
			side.Columns[field] = c
		}
	}
	for i, side := range step.Sides {
		if !side.Optional {
			return times[i].Clock
		}
	}
	return ""
}
