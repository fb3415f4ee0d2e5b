package flink

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tridentctl/plugins/tuple"
)

// These are the windows that Flink does not have. SQL works out the start of each window that a
// tuple is in, and groups by that.

// maxOverlap bounds the windows that SQL copies a tuple into.
const maxOverlap = 1000

// withStarts writes the first query, with a row for each of a tuple's windows and that window's `start`.
// It returns "" after a refusal.
func (w *windowing) withStarts() string {
	g, t := w.grid, w.time.plain().sql
	if g.size/g.every > maxOverlap {
		refuse(w.args.Get("sliding"), "make every longer", "on Flink, this window can put a tuple in at most %d windows", maxOverlap)
		return ""
	}
	w.group = append(w.group, "`start`")
	if g.size == g.every {
		w.items = append(w.items, as(g.lastStart(t), "`start`"))
		return w.input()
	}
	w.items = append(w.items, as(g.lastStart(t), "`last`"), as(t, "`time`"))
	var steps []string
	for step := range (g.size + g.every - 1) / g.every {
		steps = append(steps, strconv.Itoa(int(step)))
	}
	// A constant array would make this a join, which loses the watermark.
	from := fmt.Sprintf("%s AS t\nCROSS JOIN UNNEST(CASE WHEN t.`time` > %s THEN ARRAY[%s] END) AS s(steps)", w.input(), minTimestamp, strings.Join(steps, ", "))
	view := w.helper([]string{"t.*", as("t.`last` - s.steps * "+millis(g.every), "`start`")}, from)
	if g.size%g.every == 0 {
		return view
	}
	return w.helper([]string{"*"}, view+"\nWHERE "+g.end("`start`")+" > "+milliseconds("`time`"))
}

func (w *windowing) computedBounds(from string) bounds {
	return bounds{from, column{sql: w.grid.instant("`start`"), typ: tuple.Time}, column{sql: w.grid.instant(w.grid.end("`start`")), typ: tuple.Time}}
}

// covered aggregates each window in the first of Flink's sliding windows that is sure to hold all its tuples.
func (w *windowing) covered() relation {
	g, wait := w.grid, w.wait()
	spread := g.greatestOffset - g.leastOffset
	span := g.size + spread + wait - w.lag.least
	slide := slideFor(span, g.grain())
	length := roundUp(span, slide) + slide
	if !isInterval(length) {
		return w.refuse("shorten it", "on Flink, this window and the wait for its tuples must together last under 999d")
	}
	w.divertLate()
	w.readFields()
	starts := w.withStarts()
	if starts == "" {
		return refused(w.node.Schema)
	}
	due := roundDown(plus(g.end("`start`"), wait-g.leastOffset+slide-time.Millisecond), slide)
	input := w.helper([]string{"*", as(fromMilliseconds(due), "`due`")}, starts)
	b := w.computedBounds(windowFunction("HOP", input, interval(slide), interval(length)) + "\nWHERE window_end = `due`")
	least, most, shortest := wait-time.Millisecond, wait+spread+slide-2*time.Millisecond, time.Duration(0)
	if g.grain()%slide == 0 && g.zone == "UTC" && g.months == 0 {
		least, shortest = roundUp(wait, slide)-time.Millisecond, g.size
		most = least
	}
	b.start.lag, b.end.lag = &lag{least + shortest, most + g.size + spread, g.grain()}, &lag{least, most, g.grain()}
	return w.output(b)
}

// slideFor returns how far apart Flink's windows are. A result waits for up to that long, and
// each tuple is tried in all that hold it.
func slideFor(span, grain time.Duration) time.Duration {
	slide := max(span/24, time.Millisecond)
	for _, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second, time.Millisecond} {
		if slide >= unit {
			slide = slide.Truncate(unit)
			break
		}
	}
	if aligned := gcd(slide, grain); span/aligned <= 100 {
		return aligned
	}
	return slide
}

func roundUp(d, to time.Duration) time.Duration {
	if d%to > 0 {
		d += to
	}
	return d - d%to
}

// atEndOfInput aggregates all windows in one of Flink's that lasts from 1422 to 4160, and so closes when the files end.
func (w *windowing) atEndOfInput() relation {
	if w.clock == "" || !w.isFinite(w.node) {
		return w.refuseUntimed(w.args.Get("time"), w.node.Inputs[0], w.step.Time.Field)
	}
	note(w.args.Get("time"), "to get each when it closes, use the spout's own time or a window's window_end",
		"on Flink, these windows are all given when the files end, and no tuple is late")
	w.readFields()
	starts := w.withStarts()
	if starts == "" {
		return refused(w.node.Schema)
	}
	return w.output(w.computedBounds(windowFunction("TUMBLE", starts, "INTERVAL '999999' DAY(6)", "INTERVAL '-200000' DAY(6)")))
}

// early makes a group of each window, which tuples change until the watermark closes it.
func (w *windowing) early() relation {
	note(w.args.Get("early"), "without early, a window's state is freed when it closes", "on Flink, the state of an early window is never freed")
	closes := w.lag != nil && canBeLate(w.step.Time.Timeline)
	if closes {
		w.divertLate()
		w.items, w.readsWatermark = append(w.items, as(w.clock, eventTimeColumn)), true
	}
	w.readFields()
	from := w.withStarts()
	if from == "" {
		return refused(w.node.Schema)
	}
	if closes {
		w.clock = eventTimeColumn
		from += "\nWHERE (" + w.isClosed(w.grid.end("`start`")) + ") IS NOT TRUE"
	}
	b := w.computedBounds(from)
	w.in.clock, w.in.closed, w.in.shuffled, w.updates = "", nil, true, true
	return w.view(slices.Concat(w.keys, []column{b.start, b.end}, w.results), from+"\nGROUP BY "+strings.Join(w.group, ", "))
}
