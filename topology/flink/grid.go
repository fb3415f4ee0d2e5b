package flink

import (
	"fmt"
	"iter"
	"strconv"
	"time"

	"tridentctl/plugins/timefmt"
)

// grid is where tumbling or sliding windows start and end. Its SQL counts in milliseconds on the
// clocks of its zone, and instant makes a time of those.
type grid struct {
	size, every time.Duration // for months, the longest that they last
	months      int           // or 0 for a fixed length
	origin      time.Duration // when some window starts
	// zone is UTC wherever an origin will do in its place.
	zone                        string
	leastOffset, greatestOffset time.Duration
	since                       time.Time // earlier times, unless it is zero, are cut by other rules
}

// newGrid fails if the zone's clocks go on skipping or repeating a part of a window. Zone may be nil.
func newGrid(size, every time.Duration, period timefmt.Period, zone *time.Location) (g grid, ok bool) {
	g = grid{size: size, every: every, zone: "UTC", months: map[timefmt.Period]int{timefmt.Month: 1, timefmt.Quarter: 3, timefmt.Year: 12}[period]}
	if period == timefmt.Week {
		g.origin = 4 * day // 1970 began on a Thursday
	}
	if zone == nil || zone.String() == "UTC" {
		return g, true
	}
	epoch := time.Unix(0, 0)
	var fixedSince time.Time
	wallSince := epoch
	for c := range clockChanges(zone) {
		if jump := c.after - c.before; jump%every != 0 || jump.Abs() >= day {
			fixedSince = c.at
		}
		if c.at.After(epoch) && c.splits(gcd(every, day)) {
			wallSince = c.at
		}
	}
	if g.months == 0 && !fixedSince.After(wallSince) {
		g.since, g.origin = fixedSince, (g.origin-offsetAt(wallSince, zone))%every
	} else {
		g.since, g.zone = wallSince, zone.String()
		g.leastOffset, g.greatestOffset = offsetAt(wallSince, zone), offsetAt(wallSince, zone)
		for c := range clockChanges(zone) {
			if c.at.After(wallSince) {
				g.leastOffset, g.greatestOffset = min(g.leastOffset, c.after), max(g.greatestOffset, c.after)
			}
		}
	}
	return g, g.since.Year() < lastZoneYear-1
}

// lastZoneYear is far enough ahead for a zone to have only its yearly rules left.
const lastZoneYear = 2037

// clockChange is a change of a zone's offset.
type clockChange struct {
	at            time.Time
	before, after time.Duration
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, offset := t.In(zone).Zone()
	return time.Duration(offset) * time.Second
}

func clockChanges(zone *time.Location) iter.Seq[clockChange] {
	return func(yield func(clockChange) bool) {
		for t := time.Date(1800, 1, 1, 0, 0, 0, 0, zone); t.Year() < lastZoneYear; {
			_, end := t.ZoneBounds()
			if end.IsZero() {
				return
			}
			if !end.After(t) { // on the last day of a leap year that the zone's table does not reach
				end = t.Add(day)
			}
			if c := (clockChange{end, offsetAt(t, zone), offsetAt(end, zone)}); c.before != c.after && !yield(c) {
				return
			}
			t = end
		}
	}
}

// splits reports whether, at this change, what the clocks show does not tell which period a time is in.
func (c clockChange) splits(period time.Duration) bool {
	from, length := time.Duration(c.at.UnixNano())+min(c.before, c.after), (c.after - c.before).Abs()
	untilNext := period - from%period
	repeatsStart := c.after < c.before && untilNext == period && period < day // a day starts only once
	return untilNext < length || length >= period || repeatsStart
}

func millis(d time.Duration) string { return cast(strconv.FormatInt(d.Milliseconds(), 10), "BIGINT") }

func plus(n string, d time.Duration) string {
	if d == 0 {
		return n
	}
	return "(" + n + " + " + millis(d) + ")"
}

// roundDown gives the multiple at or before a number of milliseconds. A float holds any time exactly.
func roundDown(n string, to time.Duration) string {
	return fmt.Sprintf("(CAST(FLOOR(%s / %dE0) AS BIGINT) * %[2]d)", n, to.Milliseconds())
}

// lastStart gives the start of the last window that holds a time.
func (g grid) lastStart(t string) string {
	wall := between(t, "UTC", g.zone)
	if g.months > 0 {
		back := fmt.Sprintf("-MOD(CAST(DATE_FORMAT(%s, 'M') AS INT) - 1, %d)", wall, g.months)
		return addMonths(cast("DATE_FORMAT("+wall+", 'yyyy-MM-01 00:00:00')", "TIMESTAMP(3)"), back)
	}
	n := "(" + seconds(wall) + " * 1000)"
	if g.every%time.Second != 0 {
		n = milliseconds(wall)
	}
	return plus(roundDown(plus(n, -g.origin), g.every), g.origin)
}

func addMonths(t, months string) string {
	return "(" + seconds("TIMESTAMPADD(MONTH, "+months+", "+t+")") + " * 1000)"
}

func (g grid) end(start string) string {
	if g.months > 0 {
		return addMonths(fromMilliseconds(start), strconv.Itoa(g.months))
	}
	return plus(start, g.size)
}

// instant gives the first moment at which the clocks show a bound, or jump over it. Flink
// takes the later of two, so the second before is tried too.
func (g grid) instant(bound string) string {
	if g.zone == "UTC" {
		return fromMilliseconds(bound)
	}
	return fmt.Sprintf("LEAST(%s, %s)", between(fromMilliseconds(bound), g.zone, "UTC"),
		shifted(between(fromMilliseconds(plus(bound, -time.Second)), g.zone, "UTC"), time.Second))
}

// grain returns what every bound is a multiple of.
func (g grid) grain() time.Duration {
	if g.zone != "UTC" || g.months > 0 {
		return time.Millisecond
	}
	return gcd(gcd(g.size, g.every), g.origin)
}

// checked gives a value, but fails the job for a time from before the zone's present rules.
func (g grid) checked(t, value, typ string) string {
	if g.since.IsZero() {
		return value
	}
	first := g.since.Add(g.size + 2*day).UTC().Format(time.DateOnly)
	return failingIf(isBefore(t, "TIMESTAMP '"+first+" 00:00:00'"), "a time before "+first+" cannot be aligned to this zone on Flink", value, typ)
}
