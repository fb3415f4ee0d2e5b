package flink

import (
	"fmt"
	"strings"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

// reading is how a text becomes a value. Flink's own casts take 42.5 for 42 and 31 February for
// the 28th, so each is tried only on a text that the local engine reads too, as the same value.
type reading struct {
	typ tuple.Type
	// fits holds for such a text. Only then may value be evaluated.
	fits, value string
	// rare holds for a text that does not fit, but that the local engine may read. Flink can
	// neither read it nor pass over it.
	rare string
}

// orElse is the value, or a failure with a message if a condition holds, or else nil.
func (r reading) orElse(condition, message string) string {
	if r.typ == tuple.Time {
		return r.orTimeOf("CASE WHEN " + condition + " THEN " + cast(message, "INT") + " END")
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s WHEN %s THEN %s END", r.fits, r.value, condition, cast(cast(message, "INT"), sqlTypes[r.typ]))
}

// orNil is the value, or else nil.
func (r reading) orNil() string {
	if r.typ == tuple.Time {
		return r.orTimeOf("CASE WHEN " + r.fits + " THEN 0 END")
	}
	return "CASE WHEN " + r.fits + " THEN " + r.value + " END"
}

// orTimeOf gets its nil from a number. The planner crashes on a constant nil time in a filter that reaches a file.
func (r reading) orTimeOf(milliseconds string) string {
	return "CASE WHEN " + r.fits + " THEN " + r.value + " ELSE " + fromMilliseconds(milliseconds) + " END"
}

// either is one reading where a condition holds, and another elsewhere.
func either(condition string, a, b reading) reading {
	choose := func(a, b string) string { return "CASE WHEN " + condition + " THEN " + a + " ELSE " + b + " END" }
	return reading{a.typ, choose(a.fits, b.fits), choose(a.value, b.value), choose(a.rare, b.rare)}
}

// matching holds where a Java pattern is found in a string.
func matching(s, pattern string) string { return "REGEXP(" + s + ", " + text(pattern) + ")" }

// spelt holds for a string that is a pattern between spaces.
func spelt(s, pattern string) string { return matching(s, `^ *(?:`+pattern+`) *\z`) }

// allMatches is the array of a group of each match. Unlike REGEXP_EXTRACT, it compiles its pattern only once.
func allMatches(s, pattern string, group int) string {
	return fmt.Sprintf("REGEXP_EXTRACT_ALL(%s, %s, %d)", s, text(pattern), group)
}

// anySpace is what the local engine trims from a value.
const anySpace = `[\s\p{Z}\x85]*`

// marks are a CSV input's `decimal` and `thousands`. The zero value is for other formats.
type marks struct {
	isCSV            bool
	point, thousands string
}

func literalPattern(s string) string {
	var pattern strings.Builder
	for _, r := range s {
		pattern.WriteString(patternRune(r))
	}
	return pattern.String()
}

// patterns returns those of the digits before the point, and of the point.
func (m marks) patterns() (whole, point string) {
	whole, point = `\d*`, `\.`
	if m.point == "," {
		point = ","
	}
	if m.thousands != "" {
		whole = fmt.Sprintf(`(?:[1-9]\d{0,2}(?:%[1]s\d{2,3})*%[1]s\d{3}|\d*)`, literalPattern(m.thousands))
	}
	return `[+-]?(?=` + point + `?\d)` + whole, point
}

// plain is a number that fits, as Flink casts it.
func (m marks) plain(s string) string {
	if m.thousands != "" {
		s = "REPLACE(" + s + ", " + text(m.thousands) + ", '')"
	}
	if m.point == "," {
		s = "REPLACE(" + s + ", ',', '.')"
	}
	return s
}

// rareNumber holds for a number with other than ASCII's spaces and signs, or else with what a pattern finds.
func rareNumber(s, or string) string {
	return matching(s, `(?s)^(?=.*(?:[^ -~]`+or+`))[\d\s\p{Z}\x85.,'_\x{2019}\x{2212}eE+-]*\z`)
}

const withExponent = `|\d[.,]?[eE][+-]?\d`

func readInt(s string, m marks) reading {
	whole, point := m.patterns()
	if m.isCSV && m.point == "" && m.thousands == "" {
		whole = `(?![+-]?[1-9]\d{0,2}\.000 *\z)` + whole // 1.000 may be a thousand
	}
	value := "TRY_" + cast(m.plain(s), "BIGINT")
	return reading{tuple.Int, spelt(s, whole+`(?:`+point+`0*)?`) + " AND " + value + " IS NOT NULL", value, rareNumber(s, withExponent)}
}

func readFloat(s string, m marks) reading {
	whole, point := m.patterns()
	value := "TRY_" + cast(m.plain(s), "DOUBLE")
	return reading{tuple.Float, spelt(s, whole+`(?:`+point+`\d*)?(?:[eE][+-]?\d+)?`) + " AND ABS(" + value + ") <= 1.7976931348623157E308", value, rareNumber(s, "")}
}

func readDecimal(s string, m marks, typ tuple.Type) reading {
	whole, point := m.patterns()
	fits := spelt(s, fmt.Sprintf(`%s(?:%s\d{0,%d}0*)?`, whole, point, typ.Scale()))
	fits += " AND " + matching(m.plain(s), fmt.Sprintf(`^ *[+-]?0*+\d{0,%d}+(?!\d)`, decimal.MaxDigits-typ.Scale()))
	return reading{typ, fits, "TRY_" + cast("TRIM("+m.plain(s)+")", sqlTypes[typ]), rareNumber(s, withExponent)}
}

func readBool(s string) reading {
	const yes, no = "true|t|yes|y|on|1", "false|f|no|n|off|0"
	return reading{tuple.Bool, spelt(s, "(?i)"+yes+"|"+no), spelt(s, "(?i)"+yes), matching(s, `(?i)^`+anySpace+`(?:`+yes+"|"+no+`)`+anySpace+`\z`)}
}

// convertString is int(s) and float(s).
func (e *expression) convertString(t *expr.Term) string {
	s := e.write(t.Arguments[0])
	r := readFloat(s, marks{})
	if t.Type == tuple.Int {
		r = readInt(s, marks{})
	}
	return r.orElse(s+" IS NOT NULL", text(fmt.Sprintf("Flink cannot read this as %s: ", t.Type))+" || "+s)
}
