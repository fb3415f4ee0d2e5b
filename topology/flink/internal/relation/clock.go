package relation

import (
	"slices"
	"time"
)

// ClockName is the name of the hidden column that is a relation's clock.
const ClockName = "tridentctl_clock"

// Flink has a watermark for a table's time and for a window's last millisecond, and SQL cannot
// give it to another column. A relation therefore carries such a column as its clock, and each
// other event time knows how far it is behind that.

// Lag is what a relation's clock less one of its times can be.
type Lag struct {
	Least, Most time.Duration
	Grain       time.Duration // the time is a multiple of this
}

// IsExact reports whether the time is always the same distance from the clock.
func (l *Lag) IsExact() bool { return l != nil && l.Least == l.Most }

// Timing is how Flink can wait for a time.
type Timing struct {
	Time  Column
	Clock string // empty if the relation has no watermark at all
	Lag   *Lag   // nil if it has no bounds
}

// HasPassed is true once the watermark has reached a time. It is nil before the first watermark.
func (t Timing) HasPassed(time string) string {
	return time + " <= CURRENT_WATERMARK(" + t.Clock + ")"
}

// Timing says how Flink can wait for the time in a field.
func (r Relation) Timing(field int) Timing {
	c := r.Columns[field]
	if c.EventTime {
		return Timing{c, c.SQL, &Lag{Grain: time.Millisecond}}
	}
	if r.Clock == "" {
		return Timing{Time: c, Clock: r.AnyClock()}
	}
	return Timing{c, r.Clock, c.Lag}
}

// AnyClock returns a column that Flink has a watermark for, or "".
func (r Relation) AnyClock() string {
	if i := slices.IndexFunc(r.Columns, func(c Column) bool { return c.EventTime }); i >= 0 && r.Clock == "" {
		return r.Columns[i].SQL
	}
	return r.Clock
}
