package windows

import (
	"math"
	"sort"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology"
)

const day = int64(24 * time.Hour)

// Grid numbers tumbling or sliding time windows in order. A pane is a stretch of time
// in which no window starts or ends, so its tuples are all in the same windows.
type Grid struct {
	size, every int64
	// With a zone, window k runs from tick k to tick k+span.
	ticks    zoneTicks
	span     int64
	calendar *timefmt.Calendar // if set, window k is its period k
	// The windows of times from earliest to latest have bounds that a tuple can hold.
	earliest, latest int64
}

func newGrid(step *topology.Window) *Grid {
	margin := step.Size + step.Every + 3*day
	g := &Grid{size: step.Size, every: step.Every, earliest: math.MinInt64 + margin, latest: math.MaxInt64 - margin}
	if step.Calendar != "" {
		g.calendar = timefmt.NewCalendar(step.Calendar, step.Zone)
	} else if step.Zone != nil {
		g.ticks, g.span = newZoneTicks(step.Zone.Location(), step.Every), step.Size/step.Every
	}
	return g
}

// Start returns the start of a window.
func (g *Grid) Start(window int64) int64 {
	if g.calendar != nil {
		return g.calendar.Start(window)
	}
	if g.ticks != nil {
		return g.ticks.time(window, g.every)
	}
	return window * g.every
}

// End returns the end of a window.
func (g *Grid) End(window int64) int64 {
	if g.calendar != nil {
		return g.calendar.Start(window + 1)
	}
	if g.ticks != nil {
		return g.ticks.time(window+g.span, g.every)
	}
	return window*g.every + g.size
}

// last returns the last window that holds a time.
func (g *Grid) last(at int64) int64 {
	if g.calendar != nil {
		return g.calendar.Number(at)
	}
	if g.ticks != nil {
		return g.ticks.number(at, g.every)
	}
	return floorDiv(at, g.every)
}

// First returns the first window that holds a time, which is also the first that a
// watermark at that time leaves open.
func (g *Grid) First(at int64) int64 {
	at = min(max(at, g.earliest), g.latest+g.size+day)
	if g.calendar != nil {
		return g.calendar.Number(at)
	}
	if g.ticks != nil {
		return g.ticks.number(at, g.every) - g.span + 1
	}
	return floorDiv(at-g.size, g.every) + 1
}

// Pane returns the bounds of the pane that holds a time.
func (g *Grid) Pane(at int64) (start, end int64) {
	last := g.last(at)
	start, end = g.Start(last), g.Start(last+1)
	if g.size%g.every == 0 {
		return start, end
	}
	first := g.First(at)
	return max(start, g.End(first-1)), min(end, g.End(first))
}

// panesOf replaces each time with the start of its pane.
func (g *Grid) panesOf(times []int64) {
	var start, end int64
	for i, at := range times {
		if at < start || at >= end {
			start, end = g.Pane(at)
		}
		times[i] = start
	}
}

func floorDiv(x, by int64) int64 {
	if x%by < 0 {
		return x/by - 1
	}
	return x / by
}

// zoneTicks numbers the moments at which a zone's clocks show a multiple of some length,
// counted from 1970-01-01 00:00. A multiple that the clocks skip ticks when they jump.
// One that they repeat ticks twice, except that a day starts only once.
type zoneTicks []tickRun

// tickRun is evenly spaced ticks, up to the next run's first.
type tickRun struct{ time, number int64 }

func newZoneTicks(zone *time.Location, every int64) (runs zoneTicks) {
	const second = int64(time.Second)
	every /= second
	var number int64
	add := func(first, count int64) {
		if runs == nil {
			number = floorDiv(first, every)
		}
		runs, number = append(runs, tickRun{first * second, number}), number+count
	}
	nextMultiple := func(wall int64) int64 { return -floorDiv(-wall, every) * every }
	from, limit := math.MinInt64/second, math.MaxInt64/second
	for shown := int64(math.MinInt64); from < limit; { // the clocks have shown all times before shown
		offset, to := offsetUntil(zone, from, limit)
		wall := from + offset
		if every*second >= day {
			wall = max(wall, shown)
		}
		first := nextMultiple(wall) - offset
		if runs != nil && nextMultiple(shown) < wall && first != from {
			add(from, 1)
		}
		if first < to {
			add(first, (to-1-first)/every+1)
		}
		from, shown = to, max(shown, to+offset)
	}
	return runs
}

// offsetUntil returns a zone's offset at a Unix time, and a later time up to which it holds.
func offsetUntil(zone *time.Location, from, limit int64) (offset, to int64) {
	moment := time.Unix(from, 0).In(zone)
	_, seconds := moment.Zone()
	switch _, end := moment.ZoneBounds(); {
	case end.IsZero():
		to = limit
	case end.Unix() <= from: // on the last day of a leap year that the zone's table does not reach
		to = from + 24*60*60
	default:
		to = end.Unix()
	}
	return int64(seconds), min(to, limit)
}

func (runs zoneTicks) time(number, every int64) int64 {
	run := runs[max(sort.Search(len(runs), func(i int) bool { return runs[i].number > number })-1, 0)]
	return run.time + (number-run.number)*every
}

// number returns the last tick at or before a time.
func (runs zoneTicks) number(at, every int64) int64 {
	next := sort.Search(len(runs), func(i int) bool { return runs[i].time > at })
	if next == 0 {
		return runs[0].number + floorDiv(at-runs[0].time, every)
	}
	run := runs[next-1]
	number := run.number + int64(uint64(at-run.time)/uint64(every))
	if next < len(runs) {
		return min(number, runs[next].number-1)
	}
	return number
}
