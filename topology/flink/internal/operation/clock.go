package operation

import (
	"slices"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/calendar"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// refuseUntimed refuses an operation that cannot wait for its time.
func (o *operation) refuseUntimed(at config.Value, input *topology.Node, field int) relation.Relation {
	report.Refuse(at, "use the spout's own time or the window_end of a window without a zone, or write to Kafka and read that in a second topology",
		"Flink's watermark does not tell this %s when %q is complete", o.key.Text(), input.Schema[field].Name)
	return relation.Refused(o.node.Schema)
}

func mayWait(step topology.Step) bool {
	switch step.(type) {
	case *topology.Window, *topology.JoinWithin, *topology.Over, *topology.FirstN, *topology.Aggregate, *topology.Lookup:
		return true
	}
	return false
}

func assignsWatermark(step topology.Step) bool {
	_, assigns := step.(*topology.AssignWatermark)
	return assigns
}

// timedView is view for an output that has a clock of its own, if anything needs it.
func (o *operation) timedView(columns []relation.Column, clock, from string) relation.Relation {
	if o.in.Clock = ""; clock == "" || !o.leadsTo(mayWait) {
		return o.view(columns, from)
	}
	o.in.Clock = sql.As(clock, sql.Name(relation.ClockName))
	out := o.view(columns, from)
	out.Clock = sql.Name(relation.ClockName)
	return out
}

// assignWatermark leaves a time without a lag, which a window can only wait for until the input ends.
func (o *operation) assignWatermark(step *topology.AssignWatermark) relation.Relation {
	report.RefuseKey(o.args, "max_ahead", "put it on the spout's watermark, or filter such times out", "on Flink only a spout's watermark has max_ahead")
	c := o.in.Columns[step.Field].Plain()
	c.Lag = nil
	return o.timedView(relation.With(o.in.Columns, step.Field, c), o.in.AnyClock(), o.in.View)
}

// alignClocks gives the sides of a merge one clock, and each time a lag that holds on all sides.
func (o *operation) alignClocks(sides []relation.Relation) {
	if !slices.ContainsFunc(sides, func(side relation.Relation) bool { return side.Clock != "" }) || !o.leadsTo(mayWait) ||
		slices.ContainsFunc(sides, func(side relation.Relation) bool { return side.AnyClock() == "" }) {
		return
	}
	for i, side := range sides {
		if side.Clock != "" {
			continue
		}
		sides[i].View, sides[i].Clock = o.helper([]string{"*", sql.As(side.AnyClock(), sql.Name(relation.ClockName))}, side.View), sql.Name(relation.ClockName)
		for field, c := range side.Columns {
			if side.Columns[field].Lag = nil; c.EventTime {
				side.Columns[field].Lag = &relation.Lag{Grain: time.Millisecond}
			}
		}
	}
	for field := range sides[0].Columns {
		widest := &sides[0].Columns[field].Lag
		for _, side := range sides[1:] {
			if l := side.Columns[field].Lag; l == nil || *widest == nil {
				*widest = nil
			} else {
				*widest = &relation.Lag{Least: min(l.Least, (*widest).Least), Most: max(l.Most, (*widest).Most), Grain: calendar.GCD(l.Grain, (*widest).Grain)}
			}
		}
	}
	// Otherwise one side's clock may be years ahead of the other's, and its tuples would wait that long.
	if o.in.Clock = ""; o.isFinite(o.node) || slices.ContainsFunc(sides[0].Columns, func(c relation.Column) bool { return c.Lag != nil }) {
		o.in.Clock = sql.Name(relation.ClockName)
	}
}

// sinceEpoch fails the job at a tuple from before 1970, or at one whose furthest match, at reach, is its first moment.
// Flink's joins and overs start as if they had passed that moment, and would silently leave such tuples out.
func (o *operation) sinceEpoch(view string, t relation.Timing, reach time.Duration) string {
	const epoch = "TIMESTAMP '1970-01-01 00:00:00'"
	clock := sql.Cast(t.Clock, sql.Types[tuple.Time])
	condition := sql.IsBefore(clock, epoch)
	if reach <= 0 {
		condition += " OR " + clock + " = " + sql.Shifted(epoch, -reach)
	}
	return o.where(view, sql.FailingIf(condition, "on Flink, this "+o.key.Text()+" cannot reach back to the start of 1970", "TRUE", "BOOLEAN"))
}
