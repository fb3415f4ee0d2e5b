package expression

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/convert"
	"tridentctl/topology/flink/internal/sql"
)

// division fails on zero, unless the dividend is nil.
func (e *expression) division(t *expr.Term) string {
	template, by := "(0E0 - (0E0 - $1) / $2)", t.Arguments[1]
	switch by.Type {
	case tuple.Int:
		template = "MOD(CAST($1 AS BIGINT), CAST($2 AS BIGINT))"
	case expr.Duration:
		template = "(0E0 - (0E0 - CAST($1 AS DOUBLE)) / $2)"
	}
	sql := e.fill(template, t.Arguments...)
	if by.Type == tuple.Float {
		e.failsWhere(t, notFinite(sql))
	}
	if !IsConstant(by) || slices.Contains(by.Value.Ints, 0) || slices.Contains(by.Value.Floats, 0) {
		return e.guard(t, e.fill("$2 = 0 AND $1 IS NOT NULL", t.Arguments...), "division by zero", sql)
	}
	return sql
}

// roundToPlaces rounds an int or a float.
func (e *expression) roundToPlaces(t *expr.Term) string {
	const most = 30
	places := t.Arguments[1]
	if !IsConstant(places) || places.Value.Ints[0] < -most || places.Value.Ints[0] > most {
		return e.refuse("as in round(x, 2)", "on Flink, the places of round are a constant from -%d to %[1]d", most)
	}
	x, n := e.write(t.Arguments[0]), int(places.Value.Ints[0])
	switch {
	case t.Type == tuple.Float:
		return fmt.Sprintf("ROUND(%s, %d)", x, n)
	case n >= 0:
		return x
	}
	rounded := movePoint(movePoint(x, n, 0), -n, 0)
	e.failsWhere(t, outsideInts(rounded))
	return sql.Narrow(rounded)
}

// bitwise works with remainders, as Flink has no operators on bits. So the second argument must be a constant.
func (e *expression) bitwise(t *expr.Term) string {
	most := int64(1<<62 - 1)
	if t.Operation == "bitshr" {
		most = 62
	}
	if !isFromStart(t.Arguments[1]) || t.Arguments[1].Value.Ints[0] > most {
		return e.refuse("use % and /", "on Flink, the second argument of %s is a constant from 0 to %d", t.Operation, most)
	}
	x, n := sql.Cast(e.write(t.Arguments[0]), "BIGINT"), t.Arguments[1].Value.Ints[0]
	lowest := func(count int) string {
		return fmt.Sprintf("MOD(MOD(%s, %s) + %[2]s, %[2]s)", x, sql.Cast(fmt.Sprint(int64(1)<<count), "BIGINT"))
	}
	if t.Operation == "bitshr" {
		return fmt.Sprintf("((%s - %s) / %d)", x, lowest(int(n)), int64(1)<<n)
	}
	runs := []string{lowest(0)} // of ones in the mask
	for mask := uint64(n); mask != 0; {
		from := bits.TrailingZeros64(mask)
		to := from + bits.TrailingZeros64(^(mask >> from))
		runs, mask = append(runs, "("+lowest(to)+" - "+lowest(from)+")"), mask>>to<<to
	}
	both := "(" + strings.Join(runs, " + ") + ")"
	return map[string]string{
		"bitand": both, "bitnand": fmt.Sprintf("(%s - %s)", x, both),
		"bitor": fmt.Sprintf("(%s - %s + %d)", x, both, n), "bitxor": fmt.Sprintf("(%s - %s + (%d - %[2]s))", x, both, n),
	}[t.Operation]
}

// convertString is int(s) and float(s).
func (e *expression) convertString(t *expr.Term) string {
	s := e.write(t.Arguments[0])
	r := convert.Float(s, convert.Marks{})
	if t.Type == tuple.Int {
		r = convert.Int(s, convert.Marks{})
	}
	return r.OrElse(s+" IS NOT NULL", sql.Text(fmt.Sprintf("Flink cannot read this as %s: ", t.Type))+" || "+s)
}
