package flink

import (
	"fmt"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology/expr"
)

// A time is a TIMESTAMP(3) that shows UTC.

func seconds(t string) string { return "EXTRACT(EPOCH FROM FLOOR(" + t + " TO SECOND))" }

func milliseconds(t string) string {
	return "(" + seconds(t) + " * 1000 + CAST(DATE_FORMAT(" + t + ", 'SSS') AS BIGINT))"
}

func fromMilliseconds(n string) string {
	return "CAST(TO_TIMESTAMP_LTZ(CAST(" + n + " AS BIGINT), 3) AS TIMESTAMP(3))"
}

// writeTime spells a time as the local sinks do: RFC 3339, with no trailing zeros.
func writeTime(t string) string {
	return "(REGEXP_REPLACE(DATE_FORMAT(" + t + `, 'yyyy-MM-dd''T''HH:mm:ss.SSS'), '\.?0{0,3}$', '') || 'Z')`
}

func parseOwnTime(s string) string { return "CAST(TRANSLATE(" + s + ", 'TZ', ' ') AS TIMESTAMP(3))" }

// between shows a time of one zone's clocks as the other's show it, to the second.
func between(t, from, to string) string {
	if from == to {
		return t
	}
	return fmt.Sprintf("CAST(CONVERT_TZ(DATE_FORMAT(%s, 'yyyy-MM-dd HH:mm:ss'), %s, %s) AS TIMESTAMP(3))", t, text(from), text(to))
}

// Flink's own YEAR, HOUR and the like are wrong before 1970.
func timePart(letters string) string { return "CAST(DATE_FORMAT(%s, '" + letters + "') AS BIGINT)" }

var timeParts = map[string]string{
	".Year": timePart("yyyy"), ".Month": timePart("M"), ".Day": timePart("d"), ".Hour": timePart("H"), ".Minute": timePart("m"),
	".Second": timePart("s"), ".YearDay": timePart("D"), ".Weekday": "(DAYOFWEEK(CAST(DATE_FORMAT(%s, 'yyyy-MM-dd') AS DATE)) - 1)",
}

func specialForTime(signature string) func(*expression, *expr.Term) string {
	switch {
	case timeParts[signature] != "":
		return func(e *expression, t *expr.Term) string {
			return fmt.Sprintf(timeParts[signature], between(e.write(t.Arguments[0]), "UTC", zoneOf(t)))
		}
	case signature == ".Truncate", signature == ".Round":
		return (*expression).roundTime
	case signature == ".AddDate":
		return (*expression).addDate
	case signature == "format_time":
		return (*expression).formatTime
	case signature == "parse_time":
		return (*expression).parseTime
	case signature == "truncate_time":
		return (*expression).truncateTime
	}
	return nil
}

// setting returns a constant argument, or "" if it was left out.
func setting(t *expr.Term, argument int) string {
	if argument >= len(t.Arguments) {
		return ""
	}
	return string(t.Arguments[argument].Value.Text(0))
}

// zoneOf returns the zone in which a function reads its first argument.
func zoneOf(t *expr.Term) string {
	if named := setting(t, 2); named != "" {
		return locate(named).String()
	}
	return t.Arguments[0].Zone.String()
}

func (e *expression) formatTime(t *expr.Term) string {
	value, format, zone := e.write(t.Arguments[0]), setting(t, 1), zoneOf(t)
	switch {
	case format == "" && zone == "UTC":
		return writeTime(value)
	case format == "":
		return e.refuse(`give a format, such as "%Y-%m-%d %H:%M:%S"`, "Flink cannot write a zone's offset")
	}
	pattern, err := javaTimePattern(format)
	if err != nil {
		return e.refuse(directivesInstead, "%v", err)
	}
	return "DATE_FORMAT(" + between(value, "UTC", zone) + ", " + text(pattern) + ")"
}

func (e *expression) truncateTime(t *expr.Term) string {
	if period := t.Arguments[1]; period.Type != expr.Duration && timefmt.Period(period.Value.Text(0)).Longest() > 0 {
		calendar := timefmt.Period(period.Value.Text(0))
		return e.startOfPeriod(t, calendar.Longest(), calendar)
	}
	value, zone, period := e.write(t.Arguments[0]), zoneOf(t), periodOf(t.Arguments[1])
	// past is how far a clock is into its period, also before 1970.
	past := func(clock string) string {
		return fmt.Sprintf("MOD(MOD(%s, %d) + %[2]d, %[2]d)", clock, period.Milliseconds())
	}
	switch {
	case !isInterval(period):
		return e.refuse("round it, or shorten it", "a period on Flink is whole milliseconds, and at most 999d")
	case zone == "UTC" && timeUnits[period] != "":
		return "FLOOR(" + value + " TO " + timeUnits[period] + ")"
	case zone == "UTC":
		return fromMilliseconds(milliseconds(value) + " - " + past("CAST("+milliseconds(value)+" AS BIGINT)"))
	case period != day && (time.Hour%period != 0 || period%time.Second != 0) || isAwkward(locate(zone), period):
		return e.startOfPeriod(t, period, "")
	case period == day:
		return between("FLOOR("+between(value, "UTC", zone)+" TO DAY)", zone, "UTC")
	}
	return fromMilliseconds(seconds(value) + " * 1000 - " + past(seconds(between(value, "UTC", zone))+" * 1000"))
}

var timeUnits = map[time.Duration]string{day: "DAY", time.Hour: "HOUR", time.Minute: "MINUTE", time.Second: "SECOND"}

// startOfPeriod truncates a time to the start of its tumbling window.
func (e *expression) startOfPeriod(t *expr.Term, length time.Duration, calendar timefmt.Period) string {
	g, ok := newGrid(length, length, calendar, locate(zoneOf(t)))
	if !ok || g.zone != "UTC" && length%time.Second != 0 {
		return e.refuse(`group by format_time(t, "%Y-%m-%d", ZONE)`, "Flink cannot find the start of each %s in %s", length, zoneOf(t))
	}
	value := e.write(t.Arguments[0])
	return g.checked(value, g.instant(g.lastStart(value)), "TIMESTAMP(3)")
}

// isAwkward reports whether, this century, a zone's clocks repeat midnight or jump by a part of a shorter period.
func isAwkward(zone *time.Location, period time.Duration) bool {
	for c := range clockChanges(zone) {
		jump := c.after - c.before
		if c.at.Year() >= 2000 && (period == day && jump < 0 && c.at.Hour() == 0 && c.at.Minute() == 0 || period < day && jump%period != 0) {
			return true
		}
	}
	return false
}
