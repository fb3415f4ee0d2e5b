package flink

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

// maxExpressionBytes bounds the SQL of one expression, in which a part may be repeated.
const maxExpressionBytes = 64 << 10

// expression is one expression that is being written. Each term's SQL can be an operand as it is.
type expression struct {
	columns []column
	written map[*expr.Term]string
	// The first part that has no translation.
	problem, instead string
}

// evaluate writes an expression over the relation's columns, or refuses it.
func (r relation) evaluate(program *expr.Program, at config.Value) column {
	if field, isBare := program.Field(); isBare {
		return r.columns[field]
	}
	e := &expression{columns: r.columns, written: map[*expr.Term]string{}}
	c := column{sql: e.write(program.Term()), typ: program.Type()}
	if e.problem != "" {
		refuse(at, e.instead, "%s", e.problem)
	}
	if v := program.Constant(); v != nil && !v.IsNil(0) && (c.typ == tuple.Int || c.typ == tuple.String) {
		c.sql = cast(c.sql, sqlTypes[c.typ])
	}
	c.steady = !slices.ContainsFunc(program.Reads(), func(field int) bool { return !r.columns[field].steady })
	return c
}

func (e *expression) refuse(instead, format string, args ...any) string {
	if e.problem == "" {
		e.problem, e.instead = fmt.Sprintf(format, args...), instead
	}
	return "NULL"
}

func (e *expression) write(t *expr.Term) string {
	sql, done := e.written[t]
	if !done {
		sql = e.translate(t)
		if len(sql) > maxExpressionBytes {
			sql = e.refuse("give its parts fields of their own, with each", "this expression's SQL would pass the limit of 64 KiB")
		}
		e.written[t] = sql
	}
	return sql
}

const (
	noDecimals      = "a decimal has no translation, as Flink rounds and overflows by other rules"
	decimalsInstead = "use an int that counts the smallest unit, such as cents"
)

const seeScaling = "docs/reference/flink.md lists what translates"

func (e *expression) translate(t *expr.Term) string {
	switch {
	case t.Type.Scalar().IsDecimal():
		return e.refuse(decimalsInstead, noDecimals)
	case sqlTypes[t.Type] == "":
		return e.refuse("read each value as a field of its own, with from", "Flink SQL has no values like this %s", t.Type)
	case t.Value != nil:
		return e.constant(t.Value, 0, t.Type)
	case t.Operation == "field":
		return e.columns[t.Field].plain().value()
	}
	var types []string
	for _, arg := range t.Arguments {
		types = append(types, typeWord(arg.Type))
	}
	for _, signature := range []string{t.Operation + "(" + strings.Join(types, ", ") + ")", t.Operation} {
		if template, found := templates[signature]; found {
			return e.fill(template, t.Arguments...)
		}
		if write := special(signature); write != nil {
			return write(e, t)
		}
	}
	what := strings.NewReplacer("[]", "indexing", "[:]", "slicing").Replace(t.Operation)
	return e.refuse("compute it before the data reaches Flink; "+seeScaling, "%s of %s has no translation to Flink SQL", what, config.Listing(types))
}

func typeWord(t tuple.Type) string {
	switch {
	case t == expr.Duration:
		return "duration"
	case t.IsList():
		return "list"
	}
	return t.String()
}

// fill puts the arguments in place of $1, $2 and $3.
func (e *expression) fill(template string, args ...*expr.Term) string {
	var pairs []string
	for i, arg := range args {
		if place := "$" + strconv.Itoa(i+1); strings.Contains(template, place) {
			pairs = append(pairs, place, e.write(arg))
		}
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

func (e *expression) constant(v *tuple.Vector, row int, typ tuple.Type) string {
	switch {
	case typ == tuple.Nil || v.IsNil(row):
		return cast("NULL", sqlTypes[typ])
	case typ == tuple.String:
		return text(string(v.Text(row)))
	case typ == tuple.Float:
		return "(" + strconv.FormatFloat(v.Floats[row], 'E', -1, 64) + ")"
	case typ.IsList():
		var elements []string
		for k := v.Spans[row].Start; k < v.Spans[row].End; k++ {
			elements = append(elements, e.constant(v.Elems, int(k), typ.Elem()))
		}
		if len(elements) == 0 {
			return e.refuse("use nil", "Flink SQL cannot write an empty list")
		}
		return cast("ARRAY["+strings.Join(elements, ", ")+"]", sqlTypes[typ])
	}
	switch n := v.Ints[row]; {
	case typ == tuple.Bool:
		return strings.ToUpper(strconv.FormatBool(n != 0))
	case typ == tuple.Int:
		return strconv.FormatInt(n, 10)
	case n%1e6 != 0:
		return e.refuse("round it", "Flink counts time in whole milliseconds")
	case typ == tuple.Time:
		return "TIMESTAMP " + text(time.Unix(0, n).UTC().Format("2006-01-02 15:04:05.000"))
	default:
		return strconv.FormatInt(n/1e6, 10)
	}
}

func isConstant(t *expr.Term) bool {
	return t.Value != nil && t.Type != tuple.Nil && !t.Value.IsNil(0)
}

// special returns what writes an operation for which no template will do, or nil.
func special(signature string) func(*expression, *expr.Term) string {
	switch signature {
	case "==", "!=":
		return (*expression).equality
	case "/(float, float)", "/(duration, duration)", "%(int, int)":
		return (*expression).division
	case "in(string, list)", "in(int, list)":
		return (*expression).membership
	case "matches":
		return (*expression).matches
	case "split(string, string)":
		return (*expression).split
	case "[](list, int)", "[:](string, int, int)":
		return (*expression).index
	case "[,]", "min(int, int)", "min(float, float)", "max(int, int)", "max(float, float)":
		return (*expression).variadic
	}
	return specialForTime(signature)
}

func (e *expression) equality(t *expr.Term) string {
	a, b, not := t.Arguments[0], t.Arguments[1], ""
	if a.Value != nil {
		a, b = b, a
	}
	if t.Operation == "!=" {
		not = "NOT "
	}
	switch {
	case b.Value != nil && !isConstant(b):
		return e.fill("($1 IS "+not+"NULL)", a)
	case a.Type.IsList():
		return e.refuse("compare join(a) with join(b)", "lists cannot be compared on Flink")
	case b.Value != nil:
		return e.fill("(($1 = $2) IS "+not+"TRUE)", a, b)
	case not == "":
		return e.fill("($1 IS NOT DISTINCT FROM $2)", a, b)
	}
	return e.fill("($1 IS DISTINCT FROM $2)", a, b)
}

// division fails on zero, unless the dividend is nil.
func (e *expression) division(t *expr.Term) string {
	template, by := "($1 / $2)", t.Arguments[1]
	switch by.Type {
	case tuple.Int:
		template = "MOD(CAST($1 AS BIGINT), CAST($2 AS BIGINT))"
	case expr.Duration:
		template = "(CAST($1 AS DOUBLE) / $2)"
	}
	if !isConstant(by) || slices.Contains(by.Value.Ints, 0) || slices.Contains(by.Value.Floats, 0) {
		template = "CASE WHEN $2 = 0 AND $1 IS NOT NULL THEN " + failure("division by zero", sqlTypes[t.Type]) + " ELSE " + template + " END"
	}
	return e.fill(template, t.Arguments...)
}

func (e *expression) membership(t *expr.Term) string {
	x, list := t.Arguments[0], t.Arguments[1]
	if !isConstant(list) {
		return e.fill("CASE WHEN $1 IS NOT NULL THEN ARRAY_CONTAINS($2, CAST($1 AS "+sqlTypes[x.Type]+")) END", x, list)
	}
	var elements []string
	for k := int(list.Value.Spans[0].Start); k < int(list.Value.Spans[0].End); k++ {
		if !list.Value.Elems.IsNil(k) {
			elements = append(elements, e.constant(list.Value.Elems, k, x.Type))
		}
	}
	if len(elements) == 0 {
		return e.fill("CASE WHEN $1 IS NOT NULL THEN FALSE END", x)
	}
	return "(" + e.write(x) + " IN (" + strings.Join(elements, ", ") + "))"
}

func (e *expression) matches(t *expr.Term) string {
	if !isConstant(t.Arguments[1]) {
		return e.refuse("write the pattern in quotes", "a pattern must be a constant, to be rewritten for Flink")
	}
	return "REGEXP(" + e.write(t.Arguments[0]) + ", " + text(javaPattern(string(t.Arguments[1].Value.Text(0)))) + ")"
}

func (e *expression) split(t *expr.Term) string {
	if by := t.Arguments[1]; !isConstant(by) || len(by.Value.Text(0)) == 0 {
		return e.refuse(`as in split(s, ",")`, "on Flink, split needs a constant separator that is not empty")
	}
	return e.fill("CASE WHEN $1 = '' THEN CAST(ARRAY[''] AS ARRAY<STRING>) ELSE SPLIT($1, $2) END", t.Arguments...)
}

func (e *expression) index(t *expr.Term) string {
	var places []int64
	for _, arg := range t.Arguments[1:] {
		if !isConstant(arg) || arg.Value.Ints[0] < 0 {
			return e.refuse("use last(list), endsWith or matches", "on Flink, a position must be a constant, counted from the start")
		}
		places = append(places, min(arg.Value.Ints[0], math.MaxInt32/2))
	}
	if len(places) == 1 {
		return fmt.Sprintf("(%s)[%d]", e.write(t.Arguments[0]), places[0]+1)
	}
	return fmt.Sprintf("SUBSTRING(%s FROM %d FOR %d)", e.write(t.Arguments[0]), places[0]+1, max(places[1]-places[0], 0))
}

func (e *expression) variadic(t *expr.Term) string {
	var args []string
	for _, arg := range t.Arguments {
		args = append(args, cast(e.write(arg), sqlTypes[arg.Type]))
	}
	return fmt.Sprintf(map[string]string{"[,]": "ARRAY[%s]", "min": "LEAST(%s)", "max": "GREATEST(%s)"}[t.Operation], strings.Join(args, ", "))
}
