// Package expression writes a compiled expression as SQL, and the condition under which it fails.
package expression

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// maxExpressionBytes bounds the SQL of one expression, in which a part may be repeated.
const maxExpressionBytes = 64 << 10

// expression is one expression that is being written. Each term's SQL can be an operand as it is.
type expression struct {
	columns []relation.Column
	written map[*expr.Term]string
	// failures has, for a term that has been written, the conditions under which it fails by itself.
	failures map[*expr.Term][]string
	// The first part that has no translation.
	problem, instead string
}

func newExpression(columns []relation.Column) *expression {
	return &expression{columns: columns, written: map[*expr.Term]string{}, failures: map[*expr.Term][]string{}}
}

// Evaluate writes an expression over the relation's columns, or refuses it.
func Evaluate(r relation.Relation, program *expr.Program, at config.Value) relation.Column {
	if field, isBare := program.Field(); isBare {
		return r.Columns[field]
	}
	c := relation.Column{SQL: EvaluateTerm(r, program.Term(), at), Type: program.Type()}
	if v := program.Constant(); v != nil && !v.IsNil(0) && (c.Type == tuple.Int || c.Type == tuple.String) {
		c.SQL = sql.Cast(c.SQL, sql.Types[c.Type])
	}
	c.Inlined = inlined(r, program, c.SQL)
	c.Steady = !slices.ContainsFunc(program.Reads(), func(field int) bool { return !r.Columns[field].Steady })
	return c
}

// Inlined returns the Inlined of the column that Evaluate would give.
func Inlined(r relation.Relation, program *expr.Program) int {
	return inlined(r, program, newExpression(r.Columns).write(program.Term()))
}

func inlined(r relation.Relation, program *expr.Program, written string) (size int) {
	for _, c := range relation.Pick(r.Columns, program.Reads()) {
		size += strings.Count(written, c.SQL) * c.Inlined
	}
	return size
}

// EvaluateTerm is Evaluate for a part of an expression.
func EvaluateTerm(r relation.Relation, t *expr.Term, at config.Value) string {
	e := newExpression(r.Columns)
	sql := e.write(t)
	if e.problem != "" {
		report.Refuse(at, e.instead, "%s", e.problem)
	}
	return sql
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
		sql = e.bounded(e.translate(t))
		e.written[t] = sql
	}
	return sql
}

func (e *expression) bounded(sql string) string {
	if len(sql) > maxExpressionBytes {
		return e.refuse("give its parts fields of their own, with each", "this expression's SQL would pass the limit of 64 KiB")
	}
	return sql
}

const seeScaling = "docs/reference/flink.md lists what translates"

func (e *expression) translate(t *expr.Term) string {
	switch {
	case sql.Types[t.Type] == "":
		return e.refuse("read each value as a field of its own, with from", "Flink SQL has no values like this %s", t.Type)
	case t.Value != nil:
		return e.constant(t.Value, 0, t.Type)
	case t.Operation == "field":
		return e.columns[t.Field].Plain().SQL
	}
	if sql, found := e.decimalOperation(t); found {
		return sql
	}
	if operator, found := comparisons[t.Operation]; found {
		return e.compare(operator, t.Arguments[0], t.Arguments[1])
	}
	for _, signature := range []string{signatureOf(t), t.Operation} {
		if template, found := templates[signature]; found {
			return e.fill(template, t.Arguments...)
		}
		if write := special(signature); write != nil {
			return write(e, t)
		}
	}
	what := strings.NewReplacer("[]", "indexing", "[:]", "slicing").Replace(t.Operation)
	return e.refuse("compute it before the data reaches Flink; "+seeScaling, "%s of %s has no translation to Flink SQL", what, config.Listing(typeWords(t)))
}

// comparisons are those that give nil for nil.
var comparisons = bySignature(map[string]string{"<; .Before": "<", "<=": "<=", ">; .After": ">", ">=": ">=", ".Equal": "="})

// compare hides one operand from the planner. If both turned out to be one column, under whatever
// names, it would take the result for true or false even where that column is nil.
func (e *expression) compare(operator string, a, b *expr.Term) string {
	if a.Value != nil || b.Value != nil {
		return "(" + e.comparedWith(a, b) + " " + operator + " " + e.comparedWith(b, a) + ")"
	}
	return e.fill("($1 "+operator+" ARRAY[$2][1])", a, b)
}

// comparedWith writes one side of a comparison. The planner gathers the constants that a float is compared with in a set, which tells -0 from 0.
func (e *expression) comparedWith(t, other *expr.Term) string {
	if IsConstant(other) && other.Type == tuple.Float && other.Value.Floats[0] == 0 {
		return sql.WithoutMinusZero(e.write(t))
	}
	return e.write(t)
}

// signatureOf is an operation with the types of its arguments, as in "+(int, int)".
func signatureOf(t *expr.Term) string {
	return t.Operation + "(" + strings.Join(typeWords(t), ", ") + ")"
}

func typeWords(t *expr.Term) (words []string) {
	for _, arg := range t.Arguments {
		words = append(words, typeWord(arg.Type))
	}
	return words
}

func typeWord(t tuple.Type) string {
	switch {
	case t == expr.Duration:
		return "duration"
	case t.IsList():
		return "list"
	case t.IsDecimal():
		return "decimal"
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
		return sql.Null(typ)
	case typ == tuple.String:
		return sql.Text(string(v.Text(row)))
	case typ == tuple.Float:
		return "(" + strconv.FormatFloat(v.Floats[row], 'E', -1, 64) + ")"
	case typ.IsDecimal():
		return sql.Cast(sql.Text(string(v.FormatPlain(nil, row))), sql.Types[typ])
	case typ.IsList():
		var elements []string
		for k := v.Spans[row].Start; k < v.Spans[row].End; k++ {
			elements = append(elements, e.constant(v.Elems, int(k), typ.Elem()))
		}
		if len(elements) == 0 {
			return EmptyList(typ)
		}
		return sql.Cast("ARRAY["+strings.Join(elements, ", ")+"]", sql.Types[typ])
	}
	switch n := v.Ints[row]; {
	case typ == tuple.Bool:
		return strings.ToUpper(strconv.FormatBool(n != 0))
	case typ == tuple.Int:
		return strconv.FormatInt(n, 10)
	case n%1e6 != 0:
		return e.refuse("round it", "Flink counts time in whole milliseconds")
	case typ == tuple.Time:
		return "TIMESTAMP " + sql.Text(time.Unix(0, n).UTC().Format("2006-01-02 15:04:05.000"))
	default:
		return strconv.FormatInt(n/1e6, 10)
	}
}

// IsConstant reports whether a term is a constant other than nil.
func IsConstant(t *expr.Term) bool {
	return t.Value != nil && t.Type != tuple.Nil && !t.Value.IsNil(0)
}

// special returns what writes an operation for which no template will do, or nil.
func special(signature string) func(*expression, *expr.Term) string {
	switch signature {
	case "==", "!=":
		return (*expression).equality
	case "/(float, float)", "/(duration, duration)", "%(int, int)":
		return (*expression).division
	case "round(int, int)", "round(float, int)":
		return (*expression).roundToPlaces
	case "bitand", "bitor", "bitxor", "bitnand", "bitshr":
		return (*expression).bitwise
	case "convert(nil)", "convert(list)":
		return (*expression).convert
	case "in":
		return (*expression).membership
	case "int(string)", "float(string)":
		return (*expression).convertString
	case "matches":
		return (*expression).matches
	case "capture":
		return (*expression).capture
	case "split(string, string)":
		return (*expression).split
	case "replace(string, string, string)":
		return (*expression).replace
	case "repeat":
		return (*expression).repeat
	case "join":
		return (*expression).join
	case "[]", "get":
		return (*expression).index
	case "[:]":
		return (*expression).slice
	case "take":
		return (*expression).take
	case "[,]", "min", "max", "concat":
		return (*expression).variadic
	case "map", "filter", "count", "any", "all", "none", "one", "find", "findLast", "findIndex", "findLastIndex", "sum", "sortBy", "reduce":
		return (*expression).closure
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
	case b.Value != nil && !IsConstant(b):
		return e.fill("($1 IS "+not+"NULL)", a)
	case a.Type.IsList():
		return e.refuse("compare join(a) with join(b)", "lists cannot be compared on Flink")
	case b.Value != nil:
		return "((" + e.comparedWith(a, b) + " = " + e.write(b) + ") IS " + not + "TRUE)"
	case not == "":
		return e.fill("($1 IS NOT DISTINCT FROM $2)", a, b)
	}
	return e.fill("($1 IS DISTINCT FROM $2)", a, b)
}

func (e *expression) matches(t *expr.Term) string {
	if !IsConstant(t.Arguments[1]) {
		return e.refuse("write the pattern in quotes", "a pattern must be a constant, to be rewritten for Flink")
	}
	return "REGEXP(" + e.write(t.Arguments[0]) + ", " + sql.Text(regex.Java(string(t.Arguments[1].Value.Text(0)))) + ")"
}

func (e *expression) replace(t *expr.Term) string {
	template := "REPLACE($1, $2, $3)"
	if old, isText := constantText(t.Arguments[1]); !isText || old == "" { // REPLACE would put text in the middle of some characters
		template = "CASE WHEN $2 = '' AND $1 <> '' THEN $3 || ARRAY_JOIN(" + characters + ", $3) || $3 ELSE " + template + " END"
	}
	return e.fill(template, t.Arguments...)
}

func (e *expression) repeat(t *expr.Term) string {
	const most = "16777216" // bytes, of which a character has at least one
	return e.guard(t, e.fill("$1 IS NOT NULL AND ($2 < 0 OR CAST(CHAR_LENGTH($1) AS DOUBLE) * $2 > "+most+")", t.Arguments...), "the count of repeat is negative or too great",
		e.fill("REPEAT(CAST($1 AS STRING), CAST(LEAST(CAST($2 AS BIGINT), "+most+") AS INT))", t.Arguments...))
}

// convert widens nil, or the elements of a list.
func (e *expression) convert(t *expr.Term) string {
	switch from := t.Arguments[0].Type; {
	case from == tuple.Nil:
		return sql.Null(t.Type)
	case t.Type.Elem().IsDecimal() && (from.Elem() != tuple.Int || t.Type.Elem().Scale() > decimal.MaxDigits-intDigits):
		return e.refuse("give the elements one scale, with decimal", "Flink cannot make a %s of a %s", t.Type, from)
	}
	return sql.Cast(e.write(t.Arguments[0]), sql.Types[t.Type])
}
