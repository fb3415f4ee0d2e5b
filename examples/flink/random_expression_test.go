//go:build flink

package flink

import (
	"regexp"
	"strings"
)

// formulas has, for each kind of value, the ways to write one. The first few have no parts, and none can fail.
var formulas = map[string][]string{
	"int": {"K", "K", "3", "T.Second()", "(<int> + <int>)", "(<int> * <int> % 11)", "-<int>", "abs(<int>)", "len(<string>)", "len(<list>)", "int(<float>)", "int(<decimal>)",
		"(<bool> ? <int> : <int>)", "(<int> ?? <int>)", "min(<int>, <int>)", "indexOf(<string>, 'b')", "lastIndexOf(<string>, <string>)", "bitand(<int>, 13)", "bitxor(<int>, 6)",
		"bitshr(<int>, 1)", "round(<int> * 7, -1)", "count(words(S + <string>), len(#) == 1)", "max([<int>, <int>])"},
	"string": {"S", "S", `"it's"`, "string(K)", "(<string> + <string>)", "upper(<string>)", "trim(<string>)", "<string>[<int>]", "<string>[<int>:<int>]", "<string>[-2:]",
		"(<bool> ? <string> : <string>)", "(<string> ?? <string>)", "replace(<string>, 'a', <string>)", "join(<list>, '+')", "<list>[<int>]", "last(<list>)", "string(<decimal>)",
		"repeat(<string>, abs(<int>) % 3)", "toBase64(<string>)", "max(<string>, <string>)", "capture(<string>, '(a)?([b-z]+)')?.[1]"},
	"float": {"X", "X", "0.5", "float(K)", "(<float> + <float>)", "(<float> * <int>)", "-<float>", "(<float> / 4)", "floor(<float>)", "round(<float>)", "(<bool> ? <float> : <float>)",
		"(<float> ?? <int>)", "max(<float>, <float>)"},
	"decimal": {"D", "D", "decimal('1.5')", "decimal(K)", "(<decimal> + <decimal>)", "(<decimal> - <int>)", "round(<decimal> * <decimal>, 3)", "(<decimal> * 0.0000125)", "-<decimal>",
		"(round(<decimal>, 2) / (abs(D) + 0.3))", "abs(<decimal>)", "floor(<decimal>)", "ceil(<decimal>)", "round(<decimal>, -1)", "decimal(<float>, 2)", "(<bool> ? <decimal> : <decimal>)",
		"(<decimal> ?? 0.25)", "min(<decimal>, <decimal>)"},
	"bool": {"(K > 1)", "(S != 'a')", "(X == nil)", "(T.Second() < 40)", "(<int> <= <int>)", "(<int> == <int>)", "(<string> < <string>)", "(<float> != <float>)", "(<decimal> >= <decimal>)",
		"((<bool> ? T : nil).Second() > 9)", "(<decimal> == <decimal>)", "(<decimal> < <int>)", "(<bool> && <bool>)", "(<bool> || <bool>)", "!<bool>", "(<string> contains <string>)", "(<string> in <list>)",
		"(<int> in [1, 2, nil])", "(<float> in [0.0, 0.5])", "(<decimal> in [0, 0.35, 1.4])", "any(split(S + <string>, '/'), # matches '^[0-9]+$')"},
	"list": {"words(S)", "split(S, '')", "['x', nil]", "[S, 'a']", "[<string>, <string>]", "split(<string>, <string>)", "<list>[<int>:]", "<list>[:<int>]", "reverse(<list>)", "uniq(<list>)",
		"concat(<list>, <list>)", "take(<list>, 1)", "filter(split(S + <string>, '/'), # != 'x')", "map(split(S + <string>, '/'), # startsWith 'a' || # == '' ? '$1' : #)"},
}

// failingFormulas are for topologies with on_error.
var failingFormulas = map[string][]string{
	"int":     {"(7 % (K + <int>))", "int(string(K) + <string>)", "((K + <int>) * 3074457345618258602 % 11)"},
	"string":  {"repeat(<string>, K % 3)"},
	"float":   {"(floor(<float> / X) * 0.5)"},
	"decimal": {"(round(<decimal>, 2) / D)"},
}

const plainFormulas = 4

var part = regexp.MustCompile(`<[a-z]+>`)

func (g *generator) formula(kind string, depth int) string {
	choices := formulas[kind][plainFormulas:]
	if depth == 0 {
		choices = formulas[kind][:plainFormulas]
	} else if g.mayFail && len(failingFormulas[kind]) > 0 && g.IntN(4) == 0 {
		choices = failingFormulas[kind]
	}
	return "(" + part.ReplaceAllStringFunc(oneOf(g, choices...), func(kind string) string { return g.formula(strings.Trim(kind, "<>"), g.IntN(depth)) }) + ")"
}

// value is an expression for a field, within the field's range.
func (g *generator) value(field string) string {
	switch field {
	case "K":
		return g.formula("int", 2) + " % 12"
	case "S":
		return g.formula("string", 2) + "[:9]"
	case "X":
		return "floor(float(" + g.formula("float", 2) + ") * 8) / 8"
	}
	return "decimal(" + g.formula("decimal", 2) + " * 100, 2)"
}
