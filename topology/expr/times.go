package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

var errDuration = errors.New("not a duration such as 500ms, 10s, 1h30m or 7d")

func timeOverloads() []overload {
	const t, d, s, i = tuple.Time, duration, tuple.String, tuple.Int
	all := []overload{
		define("+", inRange(addInts), t, t, d), define("+", inRange(addInts), t, d, t),
		define("-", subtractInts, d, t, t), define("-", inRange(subtractInts), t, t, d),
		define(".Add", inRange(addInts), t, t, d), define(".Sub", subtractInts, d, t, t),
		define(".Before", outcomes{1, 0, 0}.compare, tuple.Bool, t, t),
		define(".Equal", outcomes{0, 1, 0}.compare, tuple.Bool, t, t),
		define(".After", outcomes{0, 0, 1}.compare, tuple.Bool, t, t),
		define(".String", toString, s, d),
		prepared(".Format", prepareLayout, s, t, s),
		define("now", now, t), define("duration", parseDurations, d, s),
		prepared("parse_time", prepareParse, t, s, s, s).withOptional(2),
		prepared("parse_time", prepareParse, t, i, s, s).withOptional(1),
		prepared("parse_time", prepareParse, t, tuple.Float, s, s).withOptional(1),
		prepared("parse_time", prepareParse, t, tuple.JSON, s, s).withOptional(2),
		prepared("format_time", prepareFormat, s, t, s, s).withOptional(2),
		prepared("truncate_time", prepareTruncate, t, t, s, s).withOptional(1),
		prepared("truncate_time", prepareTruncate, t, t, d, s).withOptional(1),
	}
	for name, part := range timeParts {
		all = append(all, prepared("."+name, timePart(part), i, t))
	}
	for name, part := range unixTimes {
		all = append(all, define("."+name, readClock(part, time.UTC), i, t))
	}
	for name, unit := range map[string]time.Duration{"Hours": time.Hour, "Minutes": time.Minute, "Seconds": time.Second} {
		all = append(all, define("."+name, fractionalUnits(unit), tuple.Float, d))
	}
	for name, unit := range map[string]int64{"Milliseconds": 1e6, "Microseconds": 1e3, "Nanoseconds": 1} {
		all = append(all, define("."+name, wholeUnits(unit), i, d))
	}
	return all
}

var timeParts = map[string]func(time.Time) int64{
	"Year":       func(t time.Time) int64 { return int64(t.Year()) },
	"Month":      func(t time.Time) int64 { return int64(t.Month()) },
	"Day":        func(t time.Time) int64 { return int64(t.Day()) },
	"Hour":       func(t time.Time) int64 { return int64(t.Hour()) },
	"Minute":     func(t time.Time) int64 { return int64(t.Minute()) },
	"Second":     func(t time.Time) int64 { return int64(t.Second()) },
	"Nanosecond": func(t time.Time) int64 { return int64(t.Nanosecond()) },
	"Weekday":    func(t time.Time) int64 { return int64(t.Weekday()) },
	"YearDay":    func(t time.Time) int64 { return int64(t.YearDay()) },
}

var unixTimes = map[string]func(time.Time) int64{
	"Unix": time.Time.Unix, "UnixMilli": time.Time.UnixMilli,
	"UnixMicro": time.Time.UnixMicro, "UnixNano": time.Time.UnixNano,
}

func timePart(part func(time.Time) int64) func(*checker, *node) func(*call) {
	return func(ch *checker, n *node) func(*call) {
		if zone, known := ch.clockOf(n); known {
			return readClock(part, zone)
		}
		return nil
	}
}

func readClock(part func(time.Time) int64, zone *time.Location) func(*call) {
	return func(c *call) {
		for i, ns := range c.args[0].Ints {
			c.out.Ints[i] = part(time.Unix(0, ns).In(zone))
		}
	}
}

func fractionalUnits(unit time.Duration) func(*call) {
	return func(c *call) {
		for i, ns := range c.args[0].Ints {
			c.out.Floats[i] = float64(ns) / float64(unit)
		}
	}
}

func wholeUnits(unit int64) func(*call) {
	return func(c *call) {
		for i, ns := range c.args[0].Ints {
			c.out.Ints[i] = ns / unit
		}
	}
}

func inRange(apply func(*call)) func(*call) {
	return func(c *call) {
		apply(c)
		for i, ns := range c.out.Ints {
			if !timefmt.InRange(ns) {
				c.fail(i, timefmt.ErrRange)
			}
		}
	}
}

func now(c *call) {
	for i := range c.out.Ints {
		c.out.Ints[i] = c.frame.evaluator.now
	}
}

func prepareLayout(ch *checker, n *node) func(*call) {
	zone, known := ch.clockOf(n)
	if !known {
		return nil
	}
	return func(c *call) {
		for i := range c.rows {
			c.setText(i, time.Unix(0, c.args[0].Ints[i]).In(zone).AppendFormat(c.out.Bytes, string(c.args[1].Text(i))))
		}
	}
}

func parseDurations(c *call) {
	for i := range c.rows {
		ns, err := parseDuration(string(c.args[0].Text(i)))
		c.setInt(i, ns, err)
	}
}

// parseDuration reads Go's durations, optionally after a number of 24-hour days.
func parseDuration(text string) (int64, error) {
	var days float64
	if count, rest, found := strings.Cut(text, "d"); found {
		var err error
		if days, err = strconv.ParseFloat(count, 64); err != nil || !(math.Abs(days) < 100_000) || strings.ContainsAny(rest, "+-") {
			return 0, errDuration
		}
		text = fmt.Sprintf("%sh%s", strconv.FormatFloat(days*24, 'f', -1, 64), rest)
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, errDuration
	}
	return int64(d), nil
}

// setting returns argument k, which must be a constant string, or "" if it was left out.
func (c *checker) setting(n *node, k int, role string) (string, bool) {
	if k >= len(n.args) {
		return "", true
	}
	if !n.args[k].constant() {
		c.errorf(n.args[k].at, "the %s of %s must be a constant", role, n.name)
		return "", false
	}
	return n.args[k].text(), true
}

func (c *checker) timeFormat(n *node) *timefmt.Format {
	source, hasSource := c.setting(n, 1, "format")
	zone, hasZone := c.zone(n, 2)
	if !hasSource || !hasZone {
		return nil
	}
	format, err := timefmt.New(source, zone.Location().String())
	if err == nil && n.name == "parse_time" {
		err = format.Unreadable()
	}
	if err != nil {
		c.errorf(n.args[1].at, "%v", err)
		return nil
	}
	return format
}

func prepareParse(ch *checker, n *node) func(*call) {
	format := ch.timeFormat(n)
	if format == nil {
		return nil
	}
	return func(c *call) {
		for i := range c.rows {
			c.scratch = appendPlain(c.scratch[:0], c.args[0], i)
			ns, err := format.Parse(c.scratch)
			c.setInt(i, ns, err)
		}
	}
}

func prepareFormat(ch *checker, n *node) func(*call) {
	format := ch.timeFormat(n)
	if format == nil {
		return nil
	}
	return func(c *call) {
		for i := range c.rows {
			c.setText(i, format.Append(c.out.Bytes, c.args[0].Ints[i]))
		}
	}
}

func prepareTruncate(ch *checker, n *node) func(*call) {
	var size int64
	period := n.args[1]
	switch {
	case !period.constant():
	case period.typ == duration:
		size = period.value.Ints[0]
	case timefmt.Period(period.text()).Longest() > 0:
		return prepareCalendarTruncate(ch, n, timefmt.Period(period.text()))
	default:
		size, _ = parseDuration(period.text())
	}
	if size <= 0 {
		ch.errorf(period.at, `the period of truncate_time must be a positive constant such as "10s", "1h" or "1d", or "week", "month", "quarter" or "year"`)
	}
	zone, ok := ch.zone(n, 2)
	if !ok || size <= 0 {
		return nil
	}
	isUTC := zone.Location() == time.UTC
	return func(c *call) {
		var start, length int64 // of the last row's period, if clocks cannot change within it
		times, out := c.args[0].Ints, c.out.Ints
		for i := range c.rows {
			if at := times[i]; at >= start && uint64(at-start) < uint64(length) {
				out[i] = start
				continue
			}
			ns, err := zone.Truncate(times[i], size)
			c.setInt(i, ns, err)
			if isUTC && err == nil {
				start, length = ns, size
			}
		}
	}
}

func prepareCalendarTruncate(ch *checker, n *node, period timefmt.Period) func(*call) {
	zone, ok := ch.zone(n, 2)
	if !ok {
		return nil
	}
	calendar := timefmt.NewCalendar(period, zone)
	return func(c *call) {
		for i := range c.rows {
			ns, err := calendar.Truncate(c.args[0].Ints[i])
			c.setInt(i, ns, err)
		}
	}
}
