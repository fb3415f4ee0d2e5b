// Package calendar works out where windows and other periods start and end on the clocks of a zone.
package calendar

import (
	"fmt"
	"strconv"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology/flink/internal/sql"
)

// Grid is where tumbling or sliding windows start and end. Its SQL counts in milliseconds on the
// clocks of its zone, and Instant makes a time of those.
type Grid struct {
	Size, Every time.Duration // for months, the longest that they last
	Months      int           // or 0 for a fixed length
	Origin      time.Duration // when some window starts
	// Zone is UTC wherever an origin will do in its place.
	Zone                        string
	LeastOffset, GreatestOffset time.Duration
	since                       time.Time // earlier times, unless it is zero, are cut by other rules
}

// NewGrid fails if the zone's clocks go on skipping or repeating a part of a window. Zone may be nil.
func NewGrid(size, every time.Duration, period timefmt.Period, zone *time.Location) (g Grid, ok bool) {
	g = Grid{Size: size, Every: every, Zone: "UTC", Months: map[timefmt.Period]int{timefmt.Month: 1, timefmt.Quarter: 3, timefmt.Year: 12}[period]}
	if period == timefmt.Week {
		g.Origin = 4 * sql.Day // 1970 began on a Thursday
	}
	if zone == nil || zone.String() == "UTC" {
		return g, true
	}
	epoch := time.Unix(0, 0)
	var fixedSince time.Time
	wallSince := epoch
	for c := range clockChanges(zone) {
		if jump := c.after - c.before; jump%every != 0 || jump.Abs() >= sql.Day {
			fixedSince = c.at
		}
		if c.at.After(epoch) && c.splits(GCD(every, sql.Day)) {
			wallSince = c.at
		}
	}
	if g.Months == 0 && !fixedSince.After(wallSince) {
		g.since, g.Origin = fixedSince, (g.Origin-offsetAt(wallSince, zone))%every
	} else {
		g.since, g.Zone = wallSince, zone.String()
		g.LeastOffset, g.GreatestOffset = offsetAt(wallSince, zone), offsetAt(wallSince, zone)
		for c := range clockChanges(zone) {
			if c.at.After(wallSince) {
				g.LeastOffset, g.GreatestOffset = min(g.LeastOffset, c.after), max(g.GreatestOffset, c.after)
			}
		}
	}
	return g, g.since.Year() < lastZoneYear-1
}

// LastStart gives the start of the last window that holds a time.
func (g Grid) LastStart(t string) string {
	wall := sql.Between(t, "UTC", g.Zone)
	if g.Months > 0 {
		back := fmt.Sprintf("-MOD(CAST(DATE_FORMAT(%s, 'M') AS INT) - 1, %d)", wall, g.Months)
		return sql.AddMonths(sql.Cast("DATE_FORMAT("+wall+", 'yyyy-MM-01 00:00:00')", "TIMESTAMP(3)"), back)
	}
	n := "(" + sql.Seconds(wall) + " * 1000)"
	if g.Every%time.Second != 0 {
		n = sql.Milliseconds(wall)
	}
	return sql.Plus(sql.RoundDown(sql.Plus(n, -g.Origin), g.Every), g.Origin)
}

// End gives the end of the window with some start.
func (g Grid) End(start string) string {
	if g.Months > 0 {
		return sql.AddMonths(sql.FromMilliseconds(start), strconv.Itoa(g.Months))
	}
	return sql.Plus(start, g.Size)
}

// Instant gives the first moment at which the clocks show a bound, or jump over it. Flink
// takes the later of two, so the second before is tried too.
func (g Grid) Instant(bound string) string {
	if g.Zone == "UTC" {
		return sql.FromMilliseconds(bound)
	}
	return fmt.Sprintf("LEAST(%s, %s)", sql.Between(sql.FromMilliseconds(bound), g.Zone, "UTC"),
		sql.Shifted(sql.Between(sql.FromMilliseconds(sql.Plus(bound, -time.Second)), g.Zone, "UTC"), time.Second))
}

// Grain returns what every bound is a multiple of.
func (g Grid) Grain() time.Duration {
	if g.Zone != "UTC" || g.Months > 0 {
		return time.Millisecond
	}
	return GCD(GCD(g.Size, g.Every), g.Origin)
}

// Checked gives a value, but fails the job for a time from before the zone's present rules.
func (g Grid) Checked(t, value, typ string) string {
	if g.since.IsZero() {
		return value
	}
	first := g.since.Add(g.Size + 2*sql.Day).UTC().Format(time.DateOnly)
	return sql.FailingIf(sql.IsBefore(t, "TIMESTAMP '"+first+" 00:00:00'"), "a time before "+first+" cannot be aligned to this zone on Flink", value, typ)
}

// GCD returns the longest time of which both are multiples.
func GCD(a, b time.Duration) time.Duration {
	for b != 0 {
		a, b = b, a%b
	}
	return a.Abs()
}

// RoundUp returns the multiple at or after a length of time.
func RoundUp(d, to time.Duration) time.Duration {
	if d%to > 0 {
		d += to
	}
	return d - d%to
}
