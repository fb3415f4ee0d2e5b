package flink

import (
	"fmt"
	"slices"
	"time"

	"tridentctl/topology/expr"
)

// roundTime writes Go's Truncate and Round, whose periods count from the year 1 in UTC.
func (e *expression) roundTime(t *expr.Term) string {
	by := t.Arguments[1]
	if !isConstant(by) || by.Value.Ints[0] <= 0 || !isInterval(time.Duration(by.Value.Ints[0])) {
		return e.refuse(`as in t`+t.Operation+`(duration("15m"))`, "on Flink, the period is a constant of whole milliseconds, and at most 999d")
	}
	period := time.Duration(by.Value.Ints[0])
	offset := time.Duration(-time.Time{}.UnixMilli()%period.Milliseconds()) * time.Millisecond
	n := plus(milliseconds(e.write(t.Arguments[0])), offset)
	if t.Operation == ".Round" {
		n = plus(n, (period / 2).Truncate(time.Millisecond))
	}
	return fromMilliseconds(plus(roundDown(n, period), -offset))
}

// addDate adds months to the start of the month, since Go takes 31 February for a day in March.
func (e *expression) addDate(t *expr.Term) string {
	const most = 100_000
	counts := t.Arguments[1:]
	if zoneOfClock := t.Arguments[0].Zone.String(); zoneOfClock != "UTC" || slices.ContainsFunc(counts, func(n *expr.Term) bool {
		return !isConstant(n) || n.Value.Ints[0] < -most || n.Value.Ints[0] > most
	}) {
		return e.refuse("add a duration", "on Flink, AddDate takes constants, and a time in UTC")
	}
	value := e.write(t.Arguments[0])
	start := cast("DATE_FORMAT("+value+", 'yyyy-MM-01 00:00:00')", "TIMESTAMP(3)")
	moved := addMonths(start, fmt.Sprint(counts[0].Value.Ints[0]*12+counts[1].Value.Ints[0]))
	return fromMilliseconds(plus("("+milliseconds(value)+" + "+moved+" - "+seconds(start)+" * 1000)", time.Duration(counts[2].Value.Ints[0])*day))
}
