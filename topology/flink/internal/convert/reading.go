// Package convert writes the SQL that reads a value from its text as the local engine does,
// and Java's patterns for the formats of times.
package convert

import (
	"fmt"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/sql"
)

// Reading is how a text becomes a value. Flink's own casts take 42.5 for 42 and 31 February for
// the 28th, so each is tried only on a text that the local engine reads too, as the same value.
type Reading struct {
	Type tuple.Type
	// Fits holds for such a text. Only then may value be evaluated.
	Fits, Value string
	// Rare holds for a text that does not fit, but that the local engine may read. Flink can
	// neither read it nor pass over it.
	Rare string
}

// OrElse is the value, or a failure with a message if a condition holds, or else nil.
func (r Reading) OrElse(condition, message string) string {
	stopped := sql.Cast(sql.Cast(message, "INT"), sql.Types[r.Type])
	if r.Type == tuple.Time {
		stopped = sql.FromMilliseconds(sql.Cast(message, "INT"))
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s WHEN %s THEN %s END", r.Fits, r.Value, condition, stopped)
}

// OrNil is the value, or else nil.
func (r Reading) OrNil() string { return "CASE WHEN " + r.Fits + " THEN " + r.Value + " END" }

// Either is one reading where a condition holds, and another elsewhere.
func Either(condition string, a, b Reading) Reading {
	choose := func(a, b string) string { return "CASE WHEN " + condition + " THEN " + a + " ELSE " + b + " END" }
	return Reading{a.Type, choose(a.Fits, b.Fits), choose(a.Value, b.Value), choose(a.Rare, b.Rare)}
}

// spelt holds for a string that is a pattern between spaces.
func spelt(s, pattern string) string { return sql.Matching(s, `^ *(?:`+pattern+`) *\z`) }

// anySpace is what the local engine trims from a value.
const anySpace = `[\s\p{Z}\x85]*`

// Marks are a CSV input's `decimal` and `thousands`. The zero value is for other formats.
type Marks struct {
	IsCSV            bool
	Point, Thousands string
}

// patterns returns those of the digits before the point, and of the point.
func (m Marks) patterns() (whole, point string) {
	whole, point = `\d*`, `\.`
	if m.Point == "," {
		point = ","
	}
	if m.Thousands != "" {
		whole = fmt.Sprintf(`(?:[1-9]\d{0,2}(?:%[1]s\d{2,3})*%[1]s\d{3}|\d*)`, regex.Literal(m.Thousands))
	}
	return `[+-]?(?=` + point + `?\d)` + whole, point
}

// plain is a number that fits, as Flink casts it.
func (m Marks) plain(s string) string {
	if m.Thousands != "" {
		s = "REPLACE(" + s + ", " + sql.Text(m.Thousands) + ", '')"
	}
	if m.Point == "," {
		s = "REPLACE(" + s + ", ',', '.')"
	}
	return s
}

// rareNumber holds for a number with other than ASCII's spaces and signs, or else with what a pattern finds.
func rareNumber(s, or string) string {
	return sql.Matching(s, `(?s)^(?=.*(?:[^ -~]`+or+`))[\d\s\p{Z}\x85.,'_\x{2019}\x{2212}eE+-]*\z`)
}

const withExponent = `|\d[.,]?[eE][+-]?\d`

// Int reads a whole number, which may have a fraction of zeros.
func Int(s string, m Marks) Reading {
	whole, point := m.patterns()
	if m.IsCSV && m.Point == "" && m.Thousands == "" {
		whole = `(?![+-]?[1-9]\d{0,2}\.000 *\z)` + whole // 1.000 may be a thousand
	}
	value := "TRY_" + sql.Cast(m.plain(s), "BIGINT")
	return Reading{tuple.Int, spelt(s, whole+`(?:`+point+`0*)?`) + " AND " + value + " IS NOT NULL", value, rareNumber(s, withExponent)}
}

// Float reads a finite number.
func Float(s string, m Marks) Reading {
	whole, point := m.patterns()
	value := "TRY_" + sql.Cast(m.plain(s), "DOUBLE")
	return Reading{tuple.Float, spelt(s, whole+`(?:`+point+`\d*)?(?:[eE][+-]?\d+)?`) + " AND ABS(" + value + ") <= " + sql.MaxFloat, value, rareNumber(s, "")}
}

// Decimal reads a number that the type holds without rounding.
func Decimal(s string, m Marks, typ tuple.Type) Reading {
	whole, point := m.patterns()
	fits := spelt(s, fmt.Sprintf(`%s(?:%s\d{0,%d}0*)?`, whole, point, typ.Scale()))
	fits += " AND " + sql.Matching(m.plain(s), fmt.Sprintf(`^ *[+-]?0*+\d{0,%d}+(?!\d)`, decimal.MaxDigits-typ.Scale()))
	return Reading{typ, fits, "TRY_" + sql.Cast("TRIM("+m.plain(s)+")", sql.Types[typ]), rareNumber(s, withExponent)}
}

// Bool reads the words for yes and no.
func Bool(s string) Reading {
	const yes, no = "true|t|yes|y|on|1", "false|f|no|n|off|0"
	return Reading{tuple.Bool, spelt(s, "(?i)"+yes+"|"+no), spelt(s, "(?i)"+yes), sql.Matching(s, `(?i)^`+anySpace+`(?:`+yes+"|"+no+`)`+anySpace+`\z`)}
}
