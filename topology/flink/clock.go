package flink

import (
	"slices"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Flink has a watermark for a table's time and for a window's last millisecond, and SQL cannot
// give it to another column. A relation therefore carries such a column as its clock, and each
// other event time knows how far it is behind that.

// lag is what a relation's clock less one of its times can be.
type lag struct {
	least, most time.Duration
	grain       time.Duration // the time is a multiple of this
}

func (l *lag) isExact() bool { return l != nil && l.least == l.most }

// timing is how Flink can wait for a time.
type timing struct {
	time  column
	clock string // empty if the relation has no watermark at all
	lag   *lag   // nil if it has no bounds
}

func (r relation) timing(field int) timing {
	c := r.columns[field]
	if c.eventTime {
		return timing{c, c.sql, &lag{grain: time.Millisecond}}
	}
	if r.clock == "" {
		return timing{time: c, clock: r.anyClock()}
	}
	return timing{c, r.clock, c.lag}
}

// anyClock returns a column that Flink has a watermark for, or "".
func (r relation) anyClock() string {
	if i := slices.IndexFunc(r.columns, func(c column) bool { return c.eventTime }); i >= 0 && r.clock == "" {
		return r.columns[i].sql
	}
	return r.clock
}

// refuseUntimed refuses an operation that cannot wait for its time.
func (o *operation) refuseUntimed(at config.Value, input *topology.Node, field int) relation {
	refuse(at, "use the spout's own time or the window_end of a window without a zone, or write to Kafka and read that in a second topology",
		"Flink's watermark does not tell this %s when %q is complete", o.key.Text(), input.Schema[field].Name)
	return refused(o.node.Schema)
}

// leadsTo reports whether a step that is wanted comes after the operation.
func (o *operation) leadsTo(wanted func(topology.Step) bool) bool {
	return slices.ContainsFunc(o.readers[o.node], func(n *topology.Node) bool { return o.reaches(n, wanted) })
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
func (o *operation) timedView(columns []column, clock, from string) relation {
	if o.in.clock = ""; clock == "" || !o.leadsTo(mayWait) {
		return o.view(columns, from)
	}
	o.in.clock = as(clock, name(clockName))
	out := o.view(columns, from)
	out.clock = name(clockName)
	return out
}

// assignWatermark leaves a time without a lag, which a window can only wait for until the input ends.
func (o *operation) assignWatermark(step *topology.AssignWatermark) relation {
	refuseKey(o.args, "max_ahead", "put it on the spout's watermark, or filter such times out", "on Flink only a spout's watermark has max_ahead")
	c := o.in.columns[step.Field].plain()
	c.lag = nil
	return o.timedView(with(o.in.columns, step.Field, c), o.in.anyClock(), o.in.view)
}

// alignClocks gives the sides of a merge one clock, and each time a lag that holds on all sides.
func (o *operation) alignClocks(sides []relation) {
	if !slices.ContainsFunc(sides, func(side relation) bool { return side.clock != "" }) || !o.leadsTo(mayWait) ||
		slices.ContainsFunc(sides, func(side relation) bool { return side.anyClock() == "" }) {
		return
	}
	for i, side := range sides {
		if side.clock != "" {
			continue
		}
		sides[i].view, sides[i].clock = o.helper([]string{"*", as(side.anyClock(), name(clockName))}, side.view), name(clockName)
		for field, c := range side.columns {
			if side.columns[field].lag = nil; c.eventTime {
				side.columns[field].lag = &lag{grain: time.Millisecond}
			}
		}
	}
	for field := range sides[0].columns {
		widest := &sides[0].columns[field].lag
		for _, side := range sides[1:] {
			if l := side.columns[field].lag; l == nil || *widest == nil {
				*widest = nil
			} else {
				*widest = &lag{min(l.least, (*widest).least), max(l.most, (*widest).most), gcd(l.grain, (*widest).grain)}
			}
		}
	}
	// Otherwise one side's clock may be years ahead of the other's, and its tuples would wait that long.
	if o.in.clock = ""; o.isFinite(o.node) || slices.ContainsFunc(sides[0].columns, func(c column) bool { return c.lag != nil }) {
		o.in.clock = name(clockName)
	}
}

// isBefore compares a tuple's time. The planner may try it on records that give no tuple too, which have the least time.
func isBefore(t, limit string) string { return t + " < " + limit + " AND " + t + " > " + minTimestamp }

func failingIf(condition, message, otherwise, typ string) string {
	return "CASE WHEN " + condition + " THEN " + cast("TRIM("+failure(message, "STRING")+")", typ) + " ELSE " + otherwise + " END"
}

// sinceEpoch fails the job at a tuple from before 1970, or at one whose furthest match, at reach, is its first moment.
// Flink's joins and overs start as if they had passed that moment, and would silently leave such tuples out.
func (o *operation) sinceEpoch(view string, t timing, reach time.Duration) string {
	const epoch = "TIMESTAMP '1970-01-01 00:00:00'"
	clock := cast(t.clock, sqlTypes[tuple.Time])
	condition := isBefore(clock, epoch)
	if reach <= 0 {
		condition += " OR " + clock + " = " + shifted(epoch, -reach)
	}
	return o.helper([]string{"*"}, view+"\nWHERE "+failingIf(condition, "on Flink, this "+o.key.Text()+" cannot reach back to the start of 1970", "TRUE", "BOOLEAN"))
}

// isFinite reports whether all that feeds a node is files that are read to their end.
func (w *writer) isFinite(node *topology.Node) bool {
	isNode := func(step topology.Step) bool { return step == node.Step }
	for from := range w.readers {
		if read, reads := from.Step.(*topology.Read); reads && w.reaches(from, isNode) {
			if def := w.origins.Spouts[read.Spout.Name].Value; def.Get("type").Text() != "file" || def.Get("follow").Bool() {
				return false
			}
		}
	}
	return true
}

func gcd(a, b time.Duration) time.Duration {
	for b != 0 {
		a, b = b, a%b
	}
	return a.Abs()
}
