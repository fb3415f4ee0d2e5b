package sql

import (
	"fmt"
	"strconv"
	"time"
)

// Day is the longest unit of an interval.
const Day = 24 * time.Hour

// MinTimestamp is a time before any that a tuple can have.
const MinTimestamp = "TIMESTAMP '1600-01-01 00:00:00.000'"

// CurrentTime is the machine's, as each row passes.
const CurrentTime = "CAST(CURRENT_ROW_TIMESTAMP() AS TIMESTAMP(3))"

// IsInterval reports whether Interval can spell a length of time.
func IsInterval(d time.Duration) bool { return d%time.Millisecond == 0 && d.Abs() <= 999*Day }

// Interval spells a length of time.
func Interval(d time.Duration) string {
	if d < 0 {
		return "-" + Interval(-d)
	}
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"DAY", Day}, {"HOUR", time.Hour}, {"MINUTE", time.Minute}, {"SECOND", time.Second}} {
		if d%unit.size == 0 && d/unit.size < 100 {
			return fmt.Sprintf("INTERVAL '%d' %s", d/unit.size, unit.name)
		}
	}
	return fmt.Sprintf("INTERVAL '%d %s' DAY(3) TO SECOND(3)", d/Day, time.Time{}.Add(d%Day).Format("15:04:05.000"))
}

// Shifted adds a duration to a time.
func Shifted(t string, by time.Duration) string {
	switch {
	case by < 0:
		return t + " - " + Interval(-by)
	case by > 0:
		return t + " + " + Interval(by)
	}
	return t
}

// Seconds counts the whole seconds from 1970 to a time.
func Seconds(t string) string { return "EXTRACT(EPOCH FROM FLOOR(" + t + " TO SECOND))" }

// Milliseconds counts them from 1970 to a time.
func Milliseconds(t string) string {
	return "(" + Seconds(t) + " * 1000 + CAST(DATE_FORMAT(" + t + ", 'SSS') AS BIGINT))"
}

// FromMilliseconds is the time at a count from 1970.
func FromMilliseconds(n string) string {
	return "CAST(TO_TIMESTAMP_LTZ(CAST(" + n + " AS BIGINT), 3) AS TIMESTAMP(3))"
}

// WriteTime spells a time as the local sinks do: RFC 3339, with no trailing zeros.
func WriteTime(t string) string {
	return "(REGEXP_REPLACE(DATE_FORMAT(" + t + `, 'yyyy-MM-dd''T''HH:mm:ss.SSS'), '\.?0{0,3}$', '') || 'Z')`
}

// ParseOwnTime reads what WriteTime has written.
func ParseOwnTime(s string) string { return "CAST(TRANSLATE(" + s + ", 'TZ', ' ') AS TIMESTAMP(3))" }

// Between shows a time of one zone's clocks as the other's show it, to the second.
func Between(t, from, to string) string {
	if from == to {
		return t
	}
	return fmt.Sprintf("CAST(CONVERT_TZ(DATE_FORMAT(%s, 'yyyy-MM-dd HH:mm:ss'), %s, %s) AS TIMESTAMP(3))", t, Text(from), Text(to))
}

// Millis spells a length of time as a number of milliseconds.
func Millis(d time.Duration) string { return Cast(strconv.FormatInt(d.Milliseconds(), 10), "BIGINT") }

// Plus adds a length of time to a number of milliseconds.
func Plus(n string, d time.Duration) string {
	if d == 0 {
		return n
	}
	return "(" + n + " + " + Millis(d) + ")"
}

// RoundDown gives the multiple at or before a number of milliseconds. A float holds any time exactly.
func RoundDown(n string, to time.Duration) string {
	return fmt.Sprintf("(CAST(FLOOR(%s / %dE0) AS BIGINT) * %[2]d)", n, to.Milliseconds())
}

// AddMonths moves a time, and gives it in milliseconds.
func AddMonths(t, months string) string {
	return "(" + Seconds("TIMESTAMPADD(MONTH, "+months+", "+t+")") + " * 1000)"
}

// IsBefore compares a tuple's time. The planner may try it on records that give no tuple too, which have the least time.
func IsBefore(t, limit string) string { return t + " < " + limit + " AND " + t + " > " + MinTimestamp }

// OutsideTimes holds for a number of milliseconds that is not from 1678 to 2261.
func OutsideTimes(n string) string { return "(" + n + ") NOT BETWEEN -9214560000000 AND 9214646399999" }
