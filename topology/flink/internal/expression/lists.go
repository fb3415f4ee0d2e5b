package expression

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/sql"
)

// EmptyList is a list with no elements, for which SQL has no literal.
func EmptyList(typ tuple.Type) string {
	return "ARRAY_SLICE(" + sql.Cast("ARRAY["+sql.Null(typ.Elem())+"]", sql.Types[typ]) + ", 2, 1)"
}

// lengthOf is the length of a string or a list.
func (e *expression) lengthOf(t *expr.Term) string {
	if t.Type.IsList() {
		return "CARDINALITY(" + e.write(t) + ")"
	}
	return "CHAR_LENGTH(" + e.write(t) + ")"
}

// farthest is a position beyond any string or list, with room to add to it in an INT.
const farthest = math.MaxInt32 / 2

// position counts from 0 at the start of a string or a list. It may lie outside it.
func (e *expression) position(in, index *expr.Term) string {
	if !IsConstant(index) {
		near := fmt.Sprintf("CAST(LEAST(GREATEST(%s, -%d), %[2]d) AS INT)", sql.Cast(e.write(index), "BIGINT"), farthest)
		return fmt.Sprintf("(%s + CASE WHEN %s < 0 THEN %s ELSE 0 END)", near, e.write(index), e.lengthOf(in))
	}
	n := min(max(index.Value.Ints[0], -farthest), farthest)
	if n < 0 {
		return fmt.Sprintf("(%s - %d)", e.lengthOf(in), -n)
	}
	return strconv.FormatInt(n, 10)
}

func isFromStart(index *expr.Term) bool { return IsConstant(index) && index.Value.Ints[0] >= 0 }

func (e *expression) index(t *expr.Term) string {
	in, index := t.Arguments[0], t.Arguments[1]
	value, at := e.write(in), e.position(in, index)
	switch {
	case !in.Type.IsList():
		return fmt.Sprintf("CASE WHEN %s >= 0 AND %[1]s < %s THEN SUBSTRING(%s FROM %[1]s + 1 FOR 1) END", at, e.lengthOf(in), value)
	case !isFromStart(index):
		return fmt.Sprintf("(%s)[%s + 1]", value, at)
	}
	n := min(index.Value.Ints[0], farthest)
	if in.Operation == "capture" && IsConstant(in.Arguments[1]) {
		if groups := e.groups(in); n < int64(len(groups)) {
			return groups[n]
		}
	}
	return fmt.Sprintf("(%s)[%d]", value, n+1)
}

func (e *expression) slice(t *expr.Term) string {
	in := t.Arguments[0]
	var bounds [2]string
	for i, index := range t.Arguments[1:] {
		if bounds[i] = e.position(in, index); !isFromStart(index) {
			bounds[i] = "GREATEST(" + bounds[i] + ", 0)"
		}
	}
	if in.Type.IsList() { // ARRAY_SLICE takes an end of 0 for 1
		return fmt.Sprintf("ARRAY_SLICE(%s, CASE WHEN %[3]s = 0 THEN %[2]s + 2 ELSE %[2]s + 1 END, %[3]s)", e.write(in), bounds[0], bounds[1])
	}
	return fmt.Sprintf("SUBSTRING(%s FROM %s + 1 FOR GREATEST(%s - %[2]s, 0))", e.write(in), bounds[0], bounds[1])
}

func (e *expression) membership(t *expr.Term) string {
	x, list := t.Arguments[0], t.Arguments[1]
	if !IsConstant(list) || !list.Type.IsList() || x.Type.IsList() {
		return e.fill("CASE WHEN $1 IS NOT NULL THEN ARRAY_CONTAINS($2, CAST($1 AS "+sql.Types[x.Type]+")) END", x, list)
	}
	var elements []string
	for k := int(list.Value.Spans[0].Start); k < int(list.Value.Spans[0].End); k++ {
		if !list.Value.Elems.IsNil(k) {
			elements = append(elements, e.constant(list.Value.Elems, k, x.Type))
		}
	}
	switch {
	case len(elements) == 0:
		return e.fill("CASE WHEN $1 IS NOT NULL THEN FALSE END", x)
	case x.Type == tuple.Float: // IN would tell -0 from 0
		return "(" + sql.WithoutMinusZero(e.write(x)) + " IN (" + strings.Join(elements, ", ") + "))"
	}
	return "(" + e.write(x) + " IN (" + strings.Join(elements, ", ") + "))"
}

// characters is the template for a string's characters, some of which SPLIT would halve.
const characters = `REGEXP_EXTRACT_ALL($1, '(?s).', 0)`

func (e *expression) split(t *expr.Term) string {
	const parts = "CASE WHEN $1 = '' THEN CAST(ARRAY[''] AS ARRAY<STRING>) ELSE SPLIT($1, $2) END"
	switch by := t.Arguments[1]; {
	case !IsConstant(by):
		return e.fill("CASE WHEN $2 = '' THEN "+characters+" WHEN $2 <> '' THEN "+parts+" END", t.Arguments...)
	case len(by.Value.Text(0)) == 0:
		return e.fill(characters, t.Arguments...)
	}
	return e.fill(parts, t.Arguments...)
}

// groups returns each group of the first match of a capture.
func (e *expression) groups(t *expr.Term) (groups []string) {
	pattern := string(t.Arguments[1].Value.Text(0))
	for group := range regexp.MustCompile(pattern).NumSubexp() {
		groups = append(groups, fmt.Sprintf("REGEXP_EXTRACT(%s, %s, %d)", e.write(t.Arguments[0]), sql.Text(regex.Java(pattern)), group+1))
	}
	return groups
}

func (e *expression) capture(t *expr.Term) string {
	matches := e.matches(t)
	if e.problem != "" {
		return matches
	}
	return "CASE WHEN " + matches + " THEN ARRAY[" + strings.Join(e.groups(t), ", ") + "] END"
}

func (e *expression) join(t *expr.Term) string {
	template := "ARRAY_JOIN(CAST($1 AS ARRAY<STRING>), $2)"
	switch elem := t.Arguments[0].Type.Elem(); {
	case elem == tuple.Float, elem == tuple.Bool:
		return e.refuse("use ints, decimals or strings", "Flink would spell a %s in another way", elem)
	case len(t.Arguments) == 1:
		template = strings.Replace(template, "$2", "''", 1)
	}
	return e.fill(template, t.Arguments...)
}

func (e *expression) take(t *expr.Term) string {
	if !isFromStart(t.Arguments[1]) {
		return e.refuse("write list[:n]", "on Flink, take needs a constant count")
	}
	return e.slice(&expr.Term{Arguments: []*expr.Term{t.Arguments[0], intTerm(0), t.Arguments[1]}})
}

func intTerm(n int64) *expr.Term {
	return &expr.Term{Type: tuple.Int, Value: &tuple.Vector{Type: tuple.Int, Ints: []int64{n}}}
}

// variadic writes what takes any number of values of one type. With one list, min and max take its elements.
func (e *expression) variadic(t *expr.Term) string {
	var args []string
	for _, arg := range t.Arguments {
		args = append(args, sql.Cast(e.write(arg), sql.Types[arg.Type]))
	}
	form := map[string]string{"[,]": "ARRAY[%s]", "min": "LEAST(%s)", "max": "GREATEST(%s)", "concat": "ARRAY_CONCAT(%s)"}[t.Operation]
	if len(args) == 1 && (t.Operation == "min" || t.Operation == "max") {
		if !t.Type.IsNumber() {
			return e.refuse("use numbers", "%s of a %s has no translation to Flink SQL", t.Operation, t.Arguments[0].Type)
		}
		form = "ARRAY_" + strings.ToUpper(t.Operation) + "(%s)"
	}
	return fmt.Sprintf(form, strings.Join(args, ", "))
}
