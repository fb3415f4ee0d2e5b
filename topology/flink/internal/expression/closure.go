package expression

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/sql"
)

// Flink SQL has no closures. But where a list is the parts of a string, and a closure tests each
// against constants, one regular expression can find the parts that pass.

// parts is a list that split or words makes of a string.
type parts struct {
	text       string // in SQL
	separators string // each of them one character
	keepsEmpty bool
	condition  string // look-aheads that hold at the start of each part that is left
}

const wordSeparators = " \t\n\r\v\f"

// pattern matches each of the parts for which a further condition holds.
func (p parts) pattern(condition string) string {
	inside := regex.NoneOf(p.separators)
	return sql.Text("(?<!" + inside + ")" + p.condition + condition + inside + map[bool]string{true: "*", false: "+"}[p.keepsEmpty])
}

func (p parts) list(condition string) string {
	return "REGEXP_EXTRACT_ALL(" + p.text + ", " + p.pattern(condition) + ", 0)"
}

func (e *expression) closure(t *expr.Term) string {
	if p, found := e.partsOf(t); found {
		return p.list("")
	}
	var sql string
	p, found := e.partsOf(t.Arguments[0])
	condition := p.test(t.Arguments[1])
	if found && condition != "" {
		count := "CARDINALITY(" + p.list(condition) + ")"
		sql = map[string]string{
			"count": count, "any": "(" + count + " > 0)", "none": "(" + count + " = 0)", "one": "(" + count + " = 1)",
			"all":  "(CARDINALITY(" + p.list(negated(condition)) + ") = 0)",
			"find": "(" + p.list(condition) + ")[1]", "findLast": "(ARRAY_REVERSE(" + p.list(condition) + "))[1]",
		}[t.Operation]
	}
	if sql == "" {
		return e.refuse("explode the list, and work on its elements as tuples; "+seeScaling, "Flink SQL has no closures, and this %s is no test of a string's parts against constants", t.Operation)
	}
	return sql
}

func (e *expression) partsOf(t *expr.Term) (p parts, found bool) {
	switch t.Operation {
	case "words":
		return parts{text: e.write(t.Arguments[0]), separators: wordSeparators}, true
	case "split":
		by, isText := constantText(t.Arguments[1])
		r, _ := utf8.DecodeRuneInString(by)
		// A letter would have a case, and would not end a word for \b.
		return parts{text: e.write(t.Arguments[0]), separators: by, keepsEmpty: true},
			isText && len(t.Arguments) == 2 && len(by) == 1 && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	case "filter":
		p, found = e.partsOf(t.Arguments[0])
		condition := p.test(t.Arguments[1])
		p.condition += condition
		return p, found && condition != ""
	case "map":
		if p, found = e.partsOf(t.Arguments[0]); found && p.condition == "" {
			return p.replaced(t.Arguments[1])
		}
	}
	return p, false
}

// replaced applies a closure that puts a constant in the place of some parts.
func (p parts) replaced(body *expr.Term) (parts, bool) {
	if body.Operation != "?:" {
		return p, false
	}
	condition, other, kept := p.test(body.Arguments[0]), body.Arguments[1], body.Arguments[2]
	if isElement(other) {
		condition, other, kept = negated(condition), kept, other
	}
	with, isText := constantText(other)
	p.text = "REGEXP_REPLACE(" + p.text + ", " + p.pattern(condition) + ", " + sql.Text(with) + ")"
	return p, condition != "" && isElement(kept) && isText && !strings.ContainsAny(with, p.separators) && (with != "" || p.keepsEmpty)
}

func isElement(t *expr.Term) bool { return t.Operation == "#" && t.Type == tuple.String }

func constantText(t *expr.Term) (s string, isText bool) {
	if !IsConstant(t) || t.Type != tuple.String {
		return "", false
	}
	return string(t.Value.Text(0)), true
}

// textTests has the RE2 pattern for each test of a part against a string.
var textTests = bySignature(map[string]string{"contains": "%s", "startsWith; hasPrefix": "^%s", "endsWith; hasSuffix": "%s$", "==; !=": "^%s$"})

// test returns look-aheads that hold at the start of the parts that pass a closure, or "" if it has none.
func (p parts) test(t *expr.Term) string {
	if t.Operation == "!" {
		return negated(p.test(t.Arguments[0]))
	}
	if len(t.Arguments) != 2 {
		return ""
	}
	a, b := t.Arguments[0], t.Arguments[1]
	constant, isText := constantText(b)
	switch {
	case t.Operation == "&&", t.Operation == "||":
		return p.testBoth(t)
	case a.Operation == "len" && isElement(a.Arguments[0]) && isFromStart(b) && b.Type == tuple.Int:
		return p.hasLength(t.Operation, min(b.Value.Ints[0], farthest))
	case !isElement(a):
		return ""
	case t.Operation == "in" && IsConstant(b) && b.Type == tuple.ListOf(tuple.String):
		choices := []string{`[^\s\S]`}
		for k := int(b.Value.Spans[0].Start); k < int(b.Value.Spans[0].End); k++ {
			if !b.Value.Elems.IsNil(k) {
				choices = append(choices, regexp.QuoteMeta(string(b.Value.Elems.Text(k))))
			}
		}
		return p.matches("^(?:" + strings.Join(choices, "|") + ")$")
	case isText && t.Operation == "matches":
		return p.matches(constant)
	case isText && textTests[t.Operation] != "":
		matches := p.matches(fmt.Sprintf(textTests[t.Operation], regexp.QuoteMeta(constant)))
		if t.Operation == "!=" {
			return negated(matches)
		}
		return matches
	}
	return ""
}

// testBoth gives up early, since what a let names may stand in very many places.
func (p parts) testBoth(t *expr.Term) string {
	var tests []string
	for _, arg := range t.Arguments {
		test := p.test(arg)
		if test == "" || len(test) > maxExpressionBytes {
			return ""
		}
		tests = append(tests, test)
	}
	return "(?:" + strings.Join(tests, map[string]string{"||": "|"}[t.Operation]) + ")"
}

func negated(condition string) string {
	if condition == "" {
		return ""
	}
	return "(?!" + condition + ")"
}

func (p parts) matches(pattern string) string {
	return "(?=" + regex.NoneOf(p.separators) + "*?" + regex.JavaWithin(pattern, p.separators) + ")"
}

func (p parts) hasLength(comparison string, n int64) string {
	has := func(n int64) string { return fmt.Sprintf("(?=%s{%d})", regex.NoneOf(p.separators), n) }
	lacks := func(n int64) string { return negated(has(n)) }
	return map[string]string{
		">": has(n + 1), ">=": has(n), "<": lacks(n), "<=": lacks(n + 1), "==": has(n) + lacks(n+1), "!=": negated(has(n) + lacks(n+1)),
	}[comparison]
}
