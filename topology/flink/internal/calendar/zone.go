package calendar

import (
	"iter"
	"maps"
	"slices"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology/flink/internal/sql"
)

// Locate returns a zone that has already been checked, or UTC for an unset variable.
func Locate(zone string) *time.Location {
	loaded, err := timefmt.LoadZone(zone)
	if err != nil {
		return time.UTC
	}
	return loaded.Location()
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
				end = t.Add(sql.Day)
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
	repeatsStart := c.after < c.before && untilNext == period && period < sql.Day // a day starts only once
	return untilNext < length || length >= period || repeatsStart
}

// IsAwkward reports whether, this century, a zone's clocks repeat midnight or jump by a part of a shorter period.
func IsAwkward(zone *time.Location, period time.Duration) bool {
	for c := range clockChanges(zone) {
		jump := c.after - c.before
		if c.at.Year() >= 2000 && (period == sql.Day && jump < 0 && c.at.Hour() == 0 && c.at.Minute() == 0 || period < sql.Day && jump%period != 0) {
			return true
		}
	}
	return false
}

// StepsBack returns each amount by which a zone's clocks have been put back since 1900.
func StepsBack(place *time.Location) []time.Duration {
	steps := map[time.Duration]bool{}
	for c := range clockChanges(place) {
		if c.at.Year() >= 1900 && c.after < c.before {
			steps[c.before-c.after] = true
		}
	}
	return slices.Sorted(maps.Keys(steps))
}
