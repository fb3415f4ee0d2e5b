package timefmt

import "time"

// Period is a unit of the calendar, whose length in time varies.
type Period string

// The periods. A week starts on Monday.
const (
	Week    Period = "week"
	Month   Period = "month"
	Quarter Period = "quarter"
	Year    Period = "year"
)

// firstMonday is the day, counted from 1970-01-01, on which week 0 starts.
const firstMonday = 4

// Longest returns the most that a period lasts, changes of the clocks aside. It is 0 if p is no period.
func (p Period) Longest() time.Duration {
	return map[Period]time.Duration{Week: 7, Month: 31, Quarter: 92, Year: 366}[p] * 24 * time.Hour
}

func (p Period) months() int64 {
	switch p {
	case Quarter:
		return 3
	case Year:
		return 12
	default:
		return 1
	}
}

// Calendar numbers the periods of one kind, on a zone's clocks.
type Calendar struct {
	period Period
	zone   *Zone
}

// NewCalendar returns the calendar of a zone, or of UTC if that is nil.
func NewCalendar(period Period, zone *Zone) *Calendar {
	if zone == nil {
		zone = &Zone{time.UTC}
	}
	return &Calendar{period, zone}
}

// Number returns the number of the period that holds a time.
func (c *Calendar) Number(ns int64) int64 {
	local := time.Unix(0, ns).In(c.zone.location)
	year, month, day := local.Date()
	number := (int64(year)*12 + int64(month-1)) / c.period.months()
	if c.period == Week {
		days := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay - firstMonday
		number = (days - floorMod(days, 7)) / 7
	}
	// Clocks that go back over midnight show the old day again, but a period starts only once.
	if local.Hour() >= 22 && c.startSecond(number+1) <= local.Unix() {
		number++
	}
	return number
}

// Start returns the first moment of a period, which must be one that 64 bits of nanoseconds can hold.
func (c *Calendar) Start(number int64) int64 { return c.startSecond(number) * 1e9 }

// Truncate returns the start of the period that holds a time.
func (c *Calendar) Truncate(ns int64) (int64, error) { return fromUnix(c.startSecond(c.Number(ns)), 0) }

func (c *Calendar) startSecond(number int64) int64 {
	wall := (number*7 + firstMonday) * secondsPerDay
	if c.period != Week {
		wall = time.Date(0, time.Month(number*c.period.months()+1), 1, 0, 0, 0, 0, time.UTC).Unix()
	}
	first, _, _ := c.zone.instants(wall)
	return first
}
