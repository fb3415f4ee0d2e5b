package flink

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// windowing is a window that is being written. It has two queries: the first gives the fields new
// names, since they may be called what Flink calls a window's bounds, and the second aggregates.
type windowing struct {
	*operation
	step *topology.Window
	timing
	grid grid

	items         []string // of the first query
	group         []string
	keys, results []column
}

// bounds is what the second query reads and gives.
type bounds struct {
	from       string
	start, end column
}

const eventTimeColumn = "`event_time`"

func (o *operation) window(step *topology.Window) relation {
	const eventTime = "give the spout a watermark, and write a duration with time: FIELD"
	switch {
	case step.Measure == topology.ByCount:
		return o.refuse(eventTime, "Flink SQL has no windows that count tuples")
	case step.Measure == topology.ByProcessingTime:
		refuse(o.args.Get("time"), eventTime, "Flink drops a window in processing time that is open when input ends")
		return refused(o.node.Schema)
	case o.in.view == "":
		o.calls(step.Calls, step.Key)
		return refused(o.node.Schema)
	}
	size, every := time.Duration(step.Size), time.Duration(step.Every)
	if !wantIntervals(o.key, size, every) {
		return refused(o.node.Schema)
	}
	w := &windowing{operation: o, step: step, timing: o.in.timing(step.Time.Field)}
	if every == 0 {
		return w.sessions(size)
	}
	var zone *time.Location
	if step.Zone != nil {
		zone = step.Zone.Location()
	}
	var ok bool
	if w.grid, ok = newGrid(size, every, step.Calendar, zone); !ok {
		refuse(o.args.Get("zone"), "remove zone, or use a length such as 1h, 6h or 1d", "Flink cannot find these windows where the clocks of %s change", zone)
		return refused(o.node.Schema)
	}
	switch g := w.grid; {
	case step.Early:
		return w.early()
	case w.lag == nil:
		return w.atEndOfInput()
	// Flink's own offset for windows loses rows, since it empties its buffer as if there were none.
	case g.zone == "UTC" && g.months == 0 && g.origin == 0 && size%every == 0 && w.lag.least >= 0 && w.wait() <= 0:
		return w.aligned()
	}
	return w.covered()
}

// wait returns how long after a window's end the clock can still bring it a tuple.
func (w *windowing) wait() time.Duration {
	if w.grid.grain()%w.lag.grain == 0 {
		return w.lag.most + time.Millisecond - w.lag.grain
	}
	return w.lag.most
}

// dropLate takes out of the input the tuples that meet a condition.
func (w *windowing) dropLate(isLate string) {
	w.in.view = w.withoutLate(w.in, 0, w.step.Time, w.step.Late, isLate)
}

// isClosed is true once the watermark has closed the window with this end.
func (w *windowing) isClosed(end string) string {
	return w.hasPassed(w.clock) + " AND " + w.hasPassed(fromMilliseconds(plus(end, w.wait()-w.grid.leastOffset-time.Millisecond)))
}

// divertLate writes to the late sink the tuples whose last window has closed. Without one, Flink drops them itself.
func (w *windowing) divertLate() {
	if w.step.Late != nil {
		w.dropLate(w.isClosed(w.grid.end(w.grid.lastStart(w.time.plain().sql))))
	}
}

// readFields starts the first query with the clock, the group and the aggregates' arguments.
func (w *windowing) readFields() {
	closed := w.numberForRanking()
	calls := w.calls(w.step.Calls, w.step.Key)
	w.in.closed = closed
	if !w.step.Early || w.step.Every == 0 {
		w.items = append(w.items, as(w.clock, eventTimeColumn))
	}
	for i, c := range pick(w.in.columns, w.step.Key) {
		key := name(fmt.Sprintf("key_%d", i+1))
		w.items, w.group = append(w.items, as(windowKey(c).sql, key)), append(w.group, key)
		w.keys = append(w.keys, column{sql: key, typ: c.typ, windowPart: windowBound + 1 + i})
	}
	w.items, w.results = aggregates(w.items, calls)
}

// windowKey is a field of a window's group. The planner names a bare column after what it comes from
// or becomes, so with an earlier window's bound it would find the same name twice.
func windowKey(c column) column {
	if c = c.asKey(); c.typ == tuple.Time {
		c.sql = "(" + c.sql + " + INTERVAL '0' SECOND)"
	}
	return c
}

// aggregates adds the calls' arguments to the items of one query, and returns their results in the next.
func aggregates(items []string, calls []call) (_ []string, results []column) {
	for i, c := range calls {
		if value := name(fmt.Sprintf("value_%d", i+1)); c.argument.sql != "" {
			items, c.argument.sql = append(items, as(c.argument.sql, value)), value
		}
		results = append(results, column{sql: c.sql(""), typ: c.result})
	}
	return items, results
}

// input writes the first query. It fails the job for a time that is in no window.
func (w *windowing) input() string {
	t, sound := w.time.plain().sql, "TRUE"
	if w.lag == nil {
		sound = failingIf(t+" IS NULL", "a window's time is nil", sound, "BOOLEAN")
	}
	if sound = w.grid.checked(t, sound, "BOOLEAN"); sound != "TRUE" {
		return w.helper(w.items, w.in.view+"\nWHERE "+sound)
	}
	return w.helper(w.items, w.in.view)
}

// output writes the second query, which gives a window's rows when Flink closes its own.
func (w *windowing) output(b bounds) relation {
	b.start.typ, b.end.typ, b.end.windowPart = tuple.Time, tuple.Time, windowBound
	if w.step.Every > 0 {
		b.start.windowPart = windowBound
	}
	w.in.shuffled = true
	return w.closingView(slices.Concat(w.keys, []column{b.start, b.end}, w.results), b.from, w.group)
}

// closingView writes the operation's output as an aggregate of each of Flink's windows.
func (o *operation) closingView(columns []column, from string, group []string) relation {
	group = append(group, "window_start", "window_end")
	if o.leadsTo(mayWait) {
		group = append(group, "window_time")
	}
	out := o.timedView(columns, "window_time", from+"\nGROUP BY "+strings.Join(group, ", "))
	out.closed = out.closed.named()
	return out
}

func windowFunction(function, input string, lengths ...string) string {
	return fmt.Sprintf("TABLE(%s(TABLE %s, DESCRIPTOR(%s), %s))", function, input, eventTimeColumn, strings.Join(lengths, ", "))
}

// aligned writes windows that are Flink's own.
func (w *windowing) aligned() relation {
	w.divertLate()
	w.readFields()
	g, from := w.grid, ""
	if g.size == g.every {
		from = windowFunction("TUMBLE", w.input(), interval(g.size))
	} else {
		from = windowFunction("HOP", w.input(), interval(g.every), interval(g.size))
	}
	behind := -time.Millisecond
	return w.output(bounds{from,
		column{sql: "window_start", lag: &lag{behind + g.size, behind + g.size, g.every}}, column{sql: "window_end", lag: &lag{behind, behind, g.every}}})
}

func (w *windowing) sessions(gap time.Duration) relation {
	switch {
	case !w.lag.isExact():
		return w.refuseUntimed(w.args.Get("time"), w.node.Inputs[0], w.step.Time.Field)
	case gap <= time.Millisecond:
		refuse(w.args.Get("session"), "make it longer", "a session's gap must pass 1ms on Flink")
	case w.step.Early && !w.isFinite(w.node):
		refuse(w.args.Get("early"), "remove it, to get each session when it closes", "Flink cannot give a session that is still open")
	case w.step.Early:
		note(w.args.Get("early"), "", "on Flink, a session is given only when it closes, or when the files end")
	}
	// Flink would let a tuple from before the watermark start a session that overlaps a closed one.
	w.dropLate(w.hasPassed(shifted(w.clock, -sessionSlack)))
	w.readFields()
	if len(w.group) > 1 { // in a view, Flink loses the brackets round several keys
		var values []string
		for i, c := range pick(w.in.columns, w.step.Key) {
			values, w.keys[i].sql = append(values, cast(c.asKey().sql, "STRING")), "MIN("+w.group[i]+")"
			if c.typ.IsList() {
				refuse(w.key, "make it a string with join", "on Flink, a session's group cannot hold a list")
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
	behind := w.lag.least - 2*time.Millisecond
	return w.output(bounds{windowFunction("SESSION", input, interval(gap-time.Millisecond)),
		column{sql: shifted("window_start", -w.lag.least)},
		column{sql: shifted("window_end", time.Millisecond-w.lag.least), lag: &lag{behind, behind, time.Millisecond}}})
}

// sessionSlack is how much further back a spout keeps its watermark for a session, whose shortened
// gap would otherwise close it while a tuple could still join it.
const sessionSlack = time.Millisecond

func isSession(step topology.Step) bool {
	window, ok := step.(*topology.Window)
	return ok && window.Every == 0
}

func wantIntervals(at config.Value, durations ...time.Duration) (ok bool) {
	for _, d := range durations {
		if !isInterval(d) {
			refuse(at, "round it, or shorten it", "a length of time on Flink is whole milliseconds, and at most 999d; %s is not", d)
			return false
		}
	}
	return true
}
