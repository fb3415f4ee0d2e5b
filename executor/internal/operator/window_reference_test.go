package operator

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
)

// Order affects the second list, which therefore takes another path through the window.
const (
	orderFreeCalls = "n: count(), sum: sum(v), max: max(v), kinds: count_distinct(v)"
	orderedCalls   = orderFreeCalls + `, first: first(v), last: last(v), tie: "min_by(v, v % 3)", all: collect(v)`
)

// naiveWindows keeps every tuple of every open window, and reads the manual literally.
type naiveWindows struct {
	size, every int64 // as in topology.Window
	counts      bool
	delay       int64
	ordered     bool

	greatest  map[string]int64
	watermark int64
	open      []*naiveWindow
	closed    []*naiveWindow // sessions
	history   map[string][]naiveTuple
	numbers   int
}

type naiveTuple struct {
	timedEvent
	number int
}

type naiveWindow struct {
	key        string
	start, end int64
	tuples     []naiveTuple
}

func (n *naiveWindows) operation(timeKeys string) string {
	length := func(x int64) string { return time.Duration(x).String() }
	if n.counts {
		length, timeKeys = func(x int64) string { return fmt.Sprint(x) }, ""
	}
	kind := fmt.Sprintf("sliding: {size: %s, every: %s}", length(n.size), length(n.every))
	switch n.every {
	case 0:
		kind = "session: " + length(n.size)
	case n.size:
		kind = "tumbling: " + length(n.size)
	}
	calls := orderFreeCalls
	if n.ordered {
		calls = orderedCalls
	}
	return fmt.Sprintf("window: {%s, %s aggregate: {%s}}", kind, timeKeys, calls)
}

func stamp(at int64) string { return `"` + time.Unix(0, at).UTC().Format(time.RFC3339Nano) + `"` }

// batch returns the lines of the output and of the late tuples.
func (n *naiveWindows) batch(source pipeline.Source, events []timedEvent) (out, late []string) {
	if n.history == nil {
		n.history, n.greatest, n.watermark = map[string][]naiveTuple{}, map[string]int64{}, eventtime.Min
	}
	var timely []naiveTuple
	for _, e := range events {
		if greatest, heard := n.greatest[e.partition]; !heard || e.at > greatest {
			n.greatest[e.partition] = e.at
		}
		if n.numbers++; n.counts || !n.isLate(e) {
			timely = append(timely, naiveTuple{e, n.numbers})
		} else {
			late = append(late, fmt.Sprintf(`{"k":%q,"at":%s,"v":%s}`, e.key, stamp(e.at), nilIfNegative(e.value)))
		}
	}
	for _, t := range timely {
		switch {
		case n.counts:
			n.history[t.key] = append(n.history[t.key], t)
			if seen := n.history[t.key]; int64(len(seen))%n.every == 0 {
				out = append(out, n.line(&naiveWindow{key: t.key, tuples: seen[max(0, len(seen)-int(n.size)):]}))
			}
		case n.every == 0:
			n.addToSession(t)
		default:
			n.addToWindows(t)
		}
	}
	n.advance(source)
	n.open = slices.DeleteFunc(n.open, func(w *naiveWindow) bool {
		if w.end <= n.watermark {
			out, n.closed = append(out, n.line(w)), append(n.closed, w)
		}
		return w.end <= n.watermark
	})
	return out, late
}

func (n *naiveWindows) advance(source pipeline.Source) {
	least := int64(eventtime.Min)
	for _, greatest := range n.greatest {
		least = max(least, greatest)
	}
	for _, p := range source.Partitions {
		greatest, heard := n.greatest[p.ID]
		if !heard {
			greatest = eventtime.Min
		}
		least = min(least, greatest)
	}
	if least != eventtime.Min {
		n.watermark = max(n.watermark, least-n.delay)
	}
	if source.Ended {
		clear(n.greatest)
		for _, w := range n.open {
			n.watermark = max(n.watermark, w.end)
		}
	}
}

func (n *naiveWindows) lastStart(at int64) int64 { return at - (at%n.every+n.every)%n.every }

func (n *naiveWindows) isLate(e timedEvent) bool {
	if n.every != 0 {
		return n.lastStart(e.at)+n.size <= n.watermark
	}
	if slices.ContainsFunc(n.open, func(w *naiveWindow) bool { return w.key == e.key && w.start <= e.at && e.at < w.end }) {
		return false
	}
	return e.at+n.size <= n.watermark || slices.ContainsFunc(n.closed, func(w *naiveWindow) bool { return w.key == e.key && e.at < w.end })
}

func (n *naiveWindows) addToWindows(t naiveTuple) {
	for start := n.lastStart(t.at); start+n.size > max(t.at, n.watermark); start -= n.every {
		i := slices.IndexFunc(n.open, func(w *naiveWindow) bool { return w.key == t.key && w.start == start })
		if i < 0 {
			i, n.open = len(n.open), append(n.open, &naiveWindow{key: t.key, start: start, end: start + n.size})
		}
		n.open[i].tuples = append(n.open[i].tuples, t)
	}
}

func (n *naiveWindows) addToSession(t naiveTuple) {
	session := &naiveWindow{key: t.key, start: t.at, end: t.at + n.size, tuples: []naiveTuple{t}}
	n.open = append(slices.DeleteFunc(n.open, func(w *naiveWindow) bool {
		overlaps := w.key == t.key && w.start < t.at+n.size && t.at < w.end
		if overlaps {
			session.start, session.end = min(session.start, w.start), max(session.end, w.end)
			session.tuples = append(session.tuples, w.tuples...)
		}
		return overlaps
	}), session)
}

func nilIfNegative(value int64) string {
	if value < 0 {
		return "null"
	}
	return fmt.Sprint(value)
}

func (n *naiveWindows) line(w *naiveWindow) string {
	values, sum := []int64{}, int64(0)
	for _, t := range slices.SortedFunc(slices.Values(w.tuples), func(a, b naiveTuple) int { return a.number - b.number }) {
		if t.value >= 0 {
			values, sum = append(values, t.value), sum+t.value
		}
	}
	picked := []int64{-1, -1, -1, -1}
	if len(values) > 0 {
		tie := slices.MinFunc(values, func(a, b int64) int { return int(a%3 - b%3) })
		picked = []int64{slices.Max(values), values[0], values[len(values)-1], tie}
	}
	line := fmt.Sprintf(`{"k":%q`, w.key)
	if !n.counts {
		line += fmt.Sprintf(`,"window_start":%s,"window_end":%s`, stamp(w.start), stamp(w.end))
	}
	kinds := len(slices.Compact(slices.Sorted(slices.Values(values))))
	line += fmt.Sprintf(`,"n":%d,"sum":%d,"max":%s,"kinds":%d`, len(w.tuples), sum, nilIfNegative(picked[0]), kinds)
	if n.ordered {
		all, _ := json.Marshal(values)
		line += fmt.Sprintf(`,"first":%s,"last":%s,"tie":%s,"all":%s`, nilIfNegative(picked[1]), nilIfNegative(picked[2]), nilIfNegative(picked[3]), all)
	}
	return line + "}"
}
