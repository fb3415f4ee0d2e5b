package operation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/calendar"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// These are the windows that Flink does not have. SQL works out the start of each window that a
// tuple is in, and groups by that.

// maxOverlap bounds the windows that SQL copies a tuple into.
const maxOverlap = 1000

// withStarts writes the first query, with a row for each of a tuple's windows and that window's `start`.
// It returns "" after a refusal.
func (w *windowing) withStarts() string {
	g, t := w.grid, w.Time.Plain().SQL
	if g.Size/g.Every > maxOverlap {
		report.Refuse(w.args.Get("sliding"), "make every longer", "on Flink, this window can put a tuple in at most %d windows", maxOverlap)
		return ""
	}
	w.group = append(w.group, "`start`")
	if g.Size == g.Every {
		w.items = append(w.items, sql.As(g.LastStart(t), "`start`"))
		return w.input()
	}
	w.items = append(w.items, sql.As(g.LastStart(t), "`last`"), sql.As(t, "`time`"))
	var steps []string
	for step := range (g.Size + g.Every - 1) / g.Every {
		steps = append(steps, strconv.Itoa(int(step)))
	}
	// A constant array would make this a join, which loses the watermark.
	from := fmt.Sprintf("%s AS t\nCROSS JOIN UNNEST(CASE WHEN t.`time` > %s THEN ARRAY[%s] END) AS s(steps)", w.input(), sql.MinTimestamp, strings.Join(steps, ", "))
	view := w.helper([]string{"t.*", sql.As("t.`last` - s.steps * "+sql.Millis(g.Every), "`start`")}, from)
	if g.Size%g.Every == 0 {
		return view
	}
	return w.where(view, g.End("`start`")+" > "+sql.Milliseconds("`time`"))
}

func (w *windowing) computedBounds(from string) bounds {
	return bounds{from, relation.Column{SQL: w.grid.Instant("`start`"), Type: tuple.Time}, relation.Column{SQL: w.grid.Instant(w.grid.End("`start`")), Type: tuple.Time}}
}

// covered aggregates each window in the first of Flink's sliding windows that is sure to hold all its tuples.
func (w *windowing) covered() relation.Relation {
	g, wait := w.grid, w.wait()
	spread := g.GreatestOffset - g.LeastOffset
	span := g.Size + spread + wait - w.Lag.Least
	slide := slideFor(span, g.Grain())
	length := calendar.RoundUp(span, slide) + slide
	if !sql.IsInterval(length) {
		return w.refuse("shorten it", "on Flink, this window and the wait for its tuples must together last under 999d")
	}
	w.divertLate()
	w.readFields()
	starts := w.withStarts()
	if starts == "" {
		return relation.Refused(w.node.Schema)
	}
	due := sql.RoundDown(sql.Plus(g.End("`start`"), wait-g.LeastOffset+slide-time.Millisecond), slide)
	input := w.helper([]string{"*", sql.As(sql.FromMilliseconds(due), "`due`")}, starts)
	b := w.computedBounds(windowFunction("HOP", input, sql.Interval(slide), sql.Interval(length)) + "\nWHERE window_end = `due`")
	least, most, shortest := wait-time.Millisecond, wait+spread+slide-2*time.Millisecond, time.Duration(0)
	if g.Grain()%slide == 0 && g.Zone == "UTC" && g.Months == 0 {
		least, shortest = calendar.RoundUp(wait, slide)-time.Millisecond, g.Size
		most = least
	}
	b.start.Lag, b.end.Lag = &relation.Lag{Least: least + shortest, Most: most + g.Size + spread, Grain: g.Grain()}, &relation.Lag{Least: least, Most: most, Grain: g.Grain()}
	return w.output(b)
}

// slideFor returns how far apart Flink's windows are. A result waits for up to that long, and
// each tuple is tried in all that hold it.
func slideFor(span, grain time.Duration) time.Duration {
	slide := max(span/24, time.Millisecond)
	for _, unit := range []time.Duration{sql.Day, time.Hour, time.Minute, time.Second, time.Millisecond} {
		if slide >= unit {
			slide = slide.Truncate(unit)
			break
		}
	}
	if aligned := calendar.GCD(slide, grain); span/aligned <= 100 {
		return aligned
	}
	return slide
}

// atEndOfInput aggregates all windows in one of Flink's that lasts from 1422 to 4160, and so closes when the files end.
func (w *windowing) atEndOfInput() relation.Relation {
	if w.Clock == "" || !w.isFinite(w.node) {
		return w.refuseUntimed(w.args.Get("time"), w.node.Inputs[0], w.step.Time.Field)
	}
	report.Note(w.args.Get("time"), "to get each when it closes, use the spout's own time or a window's window_end",
		"on Flink, these windows are all given when the files end, and no tuple is late")
	w.readFields()
	starts := w.withStarts()
	if starts == "" {
		return relation.Refused(w.node.Schema)
	}
	return w.output(w.computedBounds(windowFunction("TUMBLE", starts, "INTERVAL '999999' DAY(6)", "INTERVAL '-200000' DAY(6)")))
}

// early makes a group of each window, which tuples change until the watermark closes it.
func (w *windowing) early() relation.Relation {
	report.Note(w.args.Get("early"), "without early, a window's state is freed when it closes", "on Flink, the state of an early window is never freed")
	closes := w.Lag != nil && canBeLate(w.step.Time.Timeline)
	if closes {
		w.divertLate()
		w.items, w.ReadsWatermark = append(w.items, sql.As(w.Clock, eventTimeColumn)), true
	}
	w.readFields()
	from := w.withStarts()
	if from == "" {
		return relation.Refused(w.node.Schema)
	}
	if closes {
		w.Clock = eventTimeColumn
		from += "\nWHERE (" + w.isClosed(w.grid.End("`start`")) + ") IS NOT TRUE"
	}
	b := w.computedBounds(from)
	w.in.Clock, w.in.Closed, w.in.Shuffled, w.Updates = "", nil, true, true
	return w.view(slices.Concat(w.keys, []relation.Column{b.start, b.end}, w.results), from+"\nGROUP BY "+strings.Join(w.group, ", "))
}
