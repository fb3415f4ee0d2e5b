package operation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/aggregate"
	"tridentctl/topology/flink/internal/calendar"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// windowing is a window that is being written. It has two queries: the first gives the fields new
// names, since they may be called what Flink calls a window's bounds, and the second aggregates.
type windowing struct {
	*operation
	step *topology.Window
	relation.Timing
	grid calendar.Grid

	items         []string // of the first query
	group         []string
	keys, results []relation.Column
}

// bounds is what the second query reads and gives.
type bounds struct {
	from       string
	start, end relation.Column
}

const eventTimeColumn = "`event_time`"

func (o *operation) window(step *topology.Window) relation.Relation {
	const eventTime = "give the spout a watermark, and write a duration with time: FIELD"
	switch {
	case step.Measure == topology.ByCount:
		return o.refuse(eventTime, "Flink SQL has no windows that count tuples")
	case step.Measure == topology.ByProcessingTime:
		report.Refuse(o.args.Get("time"), eventTime, "Flink drops a window in processing time that is open when input ends")
		return relation.Refused(o.node.Schema)
	case o.in.View == "":
		o.calls(step.Calls, step.Key)
		return relation.Refused(o.node.Schema)
	}
	size, every := time.Duration(step.Size), time.Duration(step.Every)
	if !report.WantIntervals(o.key, size, every) {
		return relation.Refused(o.node.Schema)
	}
	w := &windowing{operation: o, step: step, Timing: o.in.Timing(step.Time.Field)}
	if every == 0 {
		return w.sessions(size)
	}
	var zone *time.Location
	if step.Zone != nil {
		zone = step.Zone.Location()
	}
	var ok bool
	if w.grid, ok = calendar.NewGrid(size, every, step.Calendar, zone); !ok {
		report.Refuse(o.args.Get("zone"), "remove zone, or use a length such as 1h, 6h or 1d", "Flink cannot find these windows where the clocks of %s change", zone)
		return relation.Refused(o.node.Schema)
	}
	switch g := w.grid; {
	case step.Early:
		return w.early()
	case w.Lag == nil:
		return w.atEndOfInput()
	// Flink's own offset for windows loses rows, since it empties its buffer as if there were none.
	case g.Zone == "UTC" && g.Months == 0 && g.Origin == 0 && size%every == 0 && w.Lag.Least >= 0 && w.wait() <= 0:
		return w.aligned()
	}
	return w.covered()
}

// wait returns how long after a window's end the clock can still bring it a tuple.
func (w *windowing) wait() time.Duration {
	if w.grid.Grain()%w.Lag.Grain == 0 {
		return w.Lag.Most + time.Millisecond - w.Lag.Grain
	}
	return w.Lag.Most
}

// dropLate takes out of the input the tuples that meet a condition.
func (w *windowing) dropLate(isLate string) {
	w.in.View = w.withoutLate(w.in, 0, w.step.Time, w.step.Late, isLate)
}

// isClosed is true once the watermark has closed the window with this end.
func (w *windowing) isClosed(end string) string {
	return w.HasPassed(w.Clock) + " AND " + w.HasPassed(sql.FromMilliseconds(sql.Plus(end, w.wait()-w.grid.LeastOffset-time.Millisecond)))
}

// divertLate writes to the late sink the tuples whose last window has closed. Without one, Flink drops them itself.
func (w *windowing) divertLate() {
	if w.step.Late != nil {
		w.dropLate(w.isClosed(w.grid.End(w.grid.LastStart(w.Time.Plain().SQL))))
	}
}

// readFields starts the first query with the clock, the group and the aggregates' arguments.
func (w *windowing) readFields() {
	closed := w.numberForRanking()
	calls := w.calls(w.step.Calls, w.step.Key)
	w.in.Closed = closed
	if !w.step.Early || w.step.Every == 0 {
		w.items = append(w.items, sql.As(w.Clock, eventTimeColumn))
	}
	for i, c := range relation.Pick(w.in.Columns, w.step.Key) {
		key := sql.Name(fmt.Sprintf("key_%d", i+1))
		w.items, w.group = append(w.items, sql.As(windowKey(c).SQL, key)), append(w.group, key)
		w.keys = append(w.keys, relation.Column{SQL: key, Type: c.Type, WindowPart: relation.WindowBound + 1 + i})
	}
	w.items, w.results = aggregates(w.items, calls)
}

// windowKey is a field of a window's group. The planner names a bare column after what it comes from
// or becomes, so with an earlier window's bound it would find the same name twice.
func windowKey(c relation.Column) relation.Column {
	if c = c.AsKey(); c.Type == tuple.Time {
		c.SQL = "(" + c.SQL + " + INTERVAL '0' SECOND)"
	}
	return c
}

// aggregates adds the calls' arguments to the items of one query, and returns their results in the next.
func aggregates(items []string, calls []aggregate.Call) (_ []string, results []relation.Column) {
	for i, c := range calls {
		if value := sql.Name(fmt.Sprintf("value_%d", i+1)); c.Argument.SQL != "" {
			items, c.Argument.SQL = append(items, sql.As(c.Argument.SQL, value)), value
		}
		results = append(results, relation.Column{SQL: c.SQL(""), Type: c.Result})
	}
	return items, results
}

// input writes the first query. It fails the job for a time that is in no window.
func (w *windowing) input() string {
	t, sound := w.Time.Plain().SQL, "TRUE"
	if w.Lag == nil {
		sound = sql.FailingIf(t+" IS NULL", "a window's time is nil", sound, "BOOLEAN")
	}
	if sound = w.grid.Checked(t, sound, "BOOLEAN"); sound != "TRUE" {
		return w.helper(w.items, w.in.View+"\nWHERE "+sound)
	}
	return w.helper(w.items, w.in.View)
}

// output writes the second query, which gives a window's rows when Flink closes its own.
func (w *windowing) output(b bounds) relation.Relation {
	b.start.Type, b.end.Type, b.end.WindowPart = tuple.Time, tuple.Time, relation.WindowBound
	if w.step.Every > 0 {
		b.start.WindowPart = relation.WindowBound
	}
	w.in.Shuffled = true
	return w.closingView(slices.Concat(w.keys, []relation.Column{b.start, b.end}, w.results), b.from, w.group)
}

// closingView writes the operation's output as an aggregate of each of Flink's windows.
func (o *operation) closingView(columns []relation.Column, from string, group []string) relation.Relation {
	group = append(group, "window_start", "window_end")
	if o.leadsTo(mayWait) {
		group = append(group, "window_time")
	}
	out := o.timedView(columns, "window_time", from+"\nGROUP BY "+strings.Join(group, ", "))
	out.Closed = out.Closed.Named()
	return out
}

func windowFunction(function, input string, lengths ...string) string {
	return fmt.Sprintf("TABLE(%s(TABLE %s, DESCRIPTOR(%s), %s))", function, input, eventTimeColumn, strings.Join(lengths, ", "))
}

// aligned writes windows that are Flink's own.
func (w *windowing) aligned() relation.Relation {
	w.divertLate()
	w.readFields()
	g, from := w.grid, ""
	if g.Size == g.Every {
		from = windowFunction("TUMBLE", w.input(), sql.Interval(g.Size))
	} else {
		from = windowFunction("HOP", w.input(), sql.Interval(g.Every), sql.Interval(g.Size))
	}
	behind := -time.Millisecond
	return w.output(bounds{from,
		relation.Column{SQL: "window_start", Lag: &relation.Lag{Least: behind + g.Size, Most: behind + g.Size, Grain: g.Every}}, relation.Column{SQL: "window_end", Lag: &relation.Lag{Least: behind, Most: behind, Grain: g.Every}}})
}

func (w *windowing) sessions(gap time.Duration) relation.Relation {
	switch {
	case !w.Lag.IsExact():
		return w.refuseUntimed(w.args.Get("time"), w.node.Inputs[0], w.step.Time.Field)
	case gap <= time.Millisecond:
		report.Refuse(w.args.Get("session"), "make it longer", "a session's gap must pass 1ms on Flink")
	case w.step.Early && !w.isFinite(w.node):
		report.Refuse(w.args.Get("early"), "remove it, to get each session when it closes", "Flink cannot give a session that is still open")
	case w.step.Early:
		report.Note(w.args.Get("early"), "", "on Flink, a session is given only when it closes, or when the files end")
	}
	// Flink would let a tuple from before the watermark start a session that overlaps a closed one.
	w.dropLate(w.HasPassed(sql.Shifted(w.Clock, -sessionSlack)))
	w.readFields()
	if len(w.group) > 1 { // in a view, Flink loses the brackets round several keys
		var values []string
		for i, c := range relation.Pick(w.in.Columns, w.step.Key) {
			values, w.keys[i].SQL = append(values, sql.Cast(c.AsKey().SQL, "STRING")), "MIN("+w.group[i]+")"
			if c.Type.IsList() {
				report.Refuse(w.key, "make it a string with join", "on Flink, a session's group cannot hold a list")
			}
		}
		w.items, w.group = append(w.items, "JSON_ARRAY("+strings.Join(values, ", ")+" NULL ON NULL) AS `key`"), []string{"`key`"}
	}
	w.orderByGroup()
	input := w.input()
	if len(w.group) > 0 {
		input += " PARTITION BY " + w.group[0]
	}
	// Flink joins sessions that only touch, so its gap is a millisecond less.
	behind := w.Lag.Least - 2*time.Millisecond
	return w.output(bounds{windowFunction("SESSION", input, sql.Interval(gap-time.Millisecond)),
		relation.Column{SQL: sql.Shifted("window_start", -w.Lag.Least)},
		relation.Column{SQL: sql.Shifted("window_end", time.Millisecond-w.Lag.Least), Lag: &relation.Lag{Least: behind, Most: behind, Grain: time.Millisecond}}})
}

// sessionSlack is how much further back a spout keeps its watermark for a session, whose shortened
// gap would otherwise close it while a tuple could still join it.
const sessionSlack = time.Millisecond

func isSession(step topology.Step) bool {
	window, ok := step.(*topology.Window)
	return ok && window.Every == 0
}
