package flink

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// join compares the clocks of its inputs, so that Flink can forget tuples, and then their times if that is not the same.
func (o *operation) join(step *topology.JoinWithin) relation {
	sides := [2]relation{o.in, o.relations[o.node.Inputs[1]]}
	if !wantIntervals(o.args.Get("within"), step.Low, step.High) || sides[0].view == "" || sides[1].view == "" {
		return refused(o.node.Schema)
	}
	var times [2]timing
	for i, side := range sides {
		if times[i] = side.timing(step.Times[i].Field); times[i].lag == nil {
			return o.refuseUntimed(o.key, o.node.Inputs[i], step.Times[i].Field)
		}
	}
	low, high := step.Low+times[1].lag.least-times[0].lag.most, step.High+times[1].lag.most-times[0].lag.least
	if !wantIntervals(o.args.Get("within"), low, high) {
		return refused(o.node.Schema)
	}
	for i, alias := range []string{"a", "b"} {
		t := times[i]
		// Flink would join a late tuple to whatever it had not yet forgotten.
		sides[i].view = o.sinceEpoch(o.withoutLate(sides[i], i, step.Times[i], step.Late[i], t.hasPassed(t.clock)), t, [2]time.Duration{high, -low}[i])
		sides[i] = sides[i].qualified(alias)
		times[i] = timing{sides[i].columns[step.Times[i].Field], alias + "." + t.clock, t.lag}
	}
	a, b, first, second := sides[0], sides[1], times[0], times[1]
	left, right := step.Sides[0], step.Sides[1]
	clock := o.retime(step, sides, times)

	var columns []column
	var conditions []string
	for i := range left.Key {
		x, y := a.columns[left.Key[i]], b.columns[right.Key[i]]
		if x.typ == tuple.Time { // which the planner could take for a bound, or a window
			conditions = append(conditions, cast(x.sql, "STRING")+" = "+cast(y.sql, "STRING"))
		} else {
			conditions = append(conditions, x.asKey().sql+" = "+y.asKey().sql)
		}
		if left.Optional {
			x = column{sql: "COALESCE(" + x.plain().sql + ", " + y.plain().sql + ")", typ: x.typ}
		}
		columns = append(columns, x)
	}
	if !first.lag.isExact() || !second.lag.isExact() {
		conditions = append(conditions, fmt.Sprintf("%s - %s BETWEEN %s AND %s",
			milliseconds(second.time.plain().sql), milliseconds(first.time.plain().sql), millis(step.Low), millis(step.High)))
	}
	kind := joinKind(left, right)
	o.in.shuffled = true
	return o.timedView(slices.Concat(columns, pick(a.columns, left.Others), pick(b.columns, right.Others)), clock,
		fmt.Sprintf("%s AS a\n%sJOIN %s AS b ON %s\n  AND %s BETWEEN %s AND %s",
			a.view, kind, b.view, strings.Join(conditions, " AND "), second.clock, shifted(first.clock, low), shifted(first.clock, high)))
}

// retime says how the output's watermark holds for each side's times, and returns the output's clock.
func (o *operation) retime(step *topology.JoinWithin, sides [2]relation, times [2]timing) (clock string) {
	// Flink may give a tuple without a match after the watermark has passed it.
	isInner := !step.Sides[0].Optional && !step.Sides[1].Optional
	first := times[0].lag
	lags := [2]*lag{first, {first.least - step.High, first.most - step.Low, times[1].lag.grain}}
	// A lookup holds tuples until the clock passes, which may be after the second time has.
	looksUp := o.leadsTo(func(s topology.Step) bool { _, is := s.(*topology.Lookup); return is })
	for i, side := range sides {
		for field, c := range side.columns {
			isTime := c.eventTime == times[i].time.eventTime && (c.eventTime || c.lag == times[i].lag)
			if c.lag = nil; isTime && isInner {
				c.lag = lags[i]
			}
			if c.lag == nil || i == 1 && looksUp {
				c = c.plain()
			}
			side.columns[field] = c
		}
	}
	for i, side := range step.Sides {
		if !side.Optional {
			return times[i].clock
		}
	}
	return ""
}
