package expression

import (
	"fmt"
	"slices"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/calendar"
	"tridentctl/topology/flink/internal/convert"
	"tridentctl/topology/flink/internal/sql"
)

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
			return fmt.Sprintf(timeParts[signature], sql.Between(e.write(t.Arguments[0]), "UTC", zoneOf(t)))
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
		return calendar.Locate(named).String()
	}
	return t.Arguments[0].Zone.String()
}

func (e *expression) formatTime(t *expr.Term) string {
	value, format, zone := e.write(t.Arguments[0]), setting(t, 1), zoneOf(t)
	switch {
	case format == "" && zone == "UTC":
		return sql.WriteTime(value)
	case format == "":
		return e.refuse(`give a format, such as "%Y-%m-%d %H:%M:%S"`, "Flink cannot write a zone's offset")
	}
	pattern, err := convert.JavaTimePattern(format)
	if err != nil {
		return e.refuse(convert.DirectivesInstead, "%v", err)
	}
	return "DATE_FORMAT(" + sql.Between(value, "UTC", zone) + ", " + sql.Text(pattern) + ")"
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
	case !sql.IsInterval(period):
		return e.refuse("round it, or shorten it", "a period on Flink is whole milliseconds, and at most 999d")
	case zone == "UTC" && timeUnits[period] != "":
		return "FLOOR(" + value + " TO " + timeUnits[period] + ")"
	case zone == "UTC":
		return sql.FromMilliseconds(sql.Milliseconds(value) + " - " + past("CAST("+sql.Milliseconds(value)+" AS BIGINT)"))
	case period != sql.Day && (time.Hour%period != 0 || period%time.Second != 0) || calendar.IsAwkward(calendar.Locate(zone), period):
		return e.startOfPeriod(t, period, "")
	case period == sql.Day:
		return sql.Between("FLOOR("+sql.Between(value, "UTC", zone)+" TO DAY)", zone, "UTC")
	}
	return sql.FromMilliseconds(sql.Seconds(value) + " * 1000 - " + past(sql.Seconds(sql.Between(value, "UTC", zone))+" * 1000"))
}

var timeUnits = map[time.Duration]string{sql.Day: "DAY", time.Hour: "HOUR", time.Minute: "MINUTE", time.Second: "SECOND"}

// startOfPeriod truncates a time to the start of its tumbling window.
func (e *expression) startOfPeriod(t *expr.Term, length time.Duration, unit timefmt.Period) string {
	g, ok := calendar.NewGrid(length, length, unit, calendar.Locate(zoneOf(t)))
	if !ok || g.Zone != "UTC" && length%time.Second != 0 {
		return e.refuse(`group by format_time(t, "%Y-%m-%d", ZONE)`, "Flink cannot find the start of each %s in %s", length, zoneOf(t))
	}
	value := e.write(t.Arguments[0])
	return g.Checked(value, g.Instant(g.LastStart(value)), "TIMESTAMP(3)")
}

// periodOf reads the period of truncate_time, which has already been checked.
func periodOf(t *expr.Term) time.Duration {
	if t.Type == expr.Duration {
		return time.Duration(t.Value.Ints[0])
	}
	program, _ := expr.Compile(fmt.Sprintf("duration(%q).Nanoseconds()", t.Value.Text(0)), nil)
	return time.Duration(program.Constant().Ints[0])
}

func (e *expression) parseTime(t *expr.Term) string {
	s := sql.Cast(e.write(t.Arguments[0]), "STRING")
	r, err := convert.Time(s, setting(t, 1), setting(t, 2))
	if err != nil {
		return e.refuse(convert.ReadableInstead, "%v", err)
	}
	e.failsWhere(t, fmt.Sprintf("CASE WHEN %s THEN FALSE WHEN %s THEN FALSE ELSE %s IS NOT NULL END", r.Fits, r.Rare, s))
	return r.OrElse(s+" IS NOT NULL", "'a time does not match its format: ' || "+s)
}

// roundTime writes Go's Truncate and Round, whose periods count from the year 1 in UTC.
func (e *expression) roundTime(t *expr.Term) string {
	by := t.Arguments[1]
	if !IsConstant(by) || by.Value.Ints[0] <= 0 || !sql.IsInterval(time.Duration(by.Value.Ints[0])) {
		return e.refuse(`as in t`+t.Operation+`(duration("15m"))`, "on Flink, the period is a constant of whole milliseconds, and at most 999d")
	}
	period := time.Duration(by.Value.Ints[0])
	offset := time.Duration(-time.Time{}.UnixMilli()%period.Milliseconds()) * time.Millisecond
	n := sql.Plus(sql.Milliseconds(e.write(t.Arguments[0])), offset)
	if t.Operation == ".Round" {
		n = sql.Plus(n, (period / 2).Truncate(time.Millisecond))
	}
	return sql.FromMilliseconds(sql.Plus(sql.RoundDown(n, period), -offset))
}

// addDate adds months to the start of the month, since Go takes 31 February for a day in March.
func (e *expression) addDate(t *expr.Term) string {
	const most = 100_000
	counts := t.Arguments[1:]
	if zoneOfClock := t.Arguments[0].Zone.String(); zoneOfClock != "UTC" || slices.ContainsFunc(counts, func(n *expr.Term) bool {
		return !IsConstant(n) || n.Value.Ints[0] < -most || n.Value.Ints[0] > most
	}) {
		return e.refuse("add a duration", "on Flink, AddDate takes constants, and a time in UTC")
	}
	value := e.write(t.Arguments[0])
	start := sql.Cast("DATE_FORMAT("+value+", 'yyyy-MM-01 00:00:00')", "TIMESTAMP(3)")
	moved := sql.AddMonths(start, fmt.Sprint(counts[0].Value.Ints[0]*12+counts[1].Value.Ints[0]))
	return sql.FromMilliseconds(sql.Plus("("+sql.Milliseconds(value)+" + "+moved+" - "+sql.Seconds(start)+" * 1000)", time.Duration(counts[2].Value.Ints[0])*sql.Day))
}
