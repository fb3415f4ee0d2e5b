package sql

import (
	"fmt"
	"maps"
	"strings"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

// Types lacks the types that Flink SQL cannot hold.
var Types = func() map[tuple.Type]string {
	types := map[tuple.Type]string{tuple.Nil: "STRING", tuple.String: "STRING", tuple.Int: "BIGINT", tuple.Float: "DOUBLE", tuple.Bool: "BOOLEAN"}
	for scale := range decimal.MaxDigits + 1 {
		types[tuple.DecimalOf(scale)] = fmt.Sprintf("DECIMAL(%d, %d)", decimal.MaxDigits, scale)
	}
	for elem, typ := range maps.Clone(types) {
		types[tuple.ListOf(elem)] = "ARRAY<" + typ + ">"
	}
	types[tuple.Time], types[expr.Duration] = "TIMESTAMP(3)", "BIGINT"
	return types
}()

// Cast converts a value to a type of SQL.
func Cast(value, to string) string { return "CAST(" + value + " AS " + to + ")" }

// Null is the nil of a type.
func Null(typ tuple.Type) string { return Cast("NULL", Types[typ]) }

// Row makes one value of several. Each of the fields is a name and a type.
func Row(values, fields []string) string {
	return Cast("ROW("+strings.Join(values, ", ")+")", "ROW<"+strings.Join(fields, ", ")+">")
}

// MaxFloat is the greatest that is finite.
const MaxFloat = "1.7976931348623157E308"

// Wide gives an int room to overflow.
func Wide(value string) string { return Cast(value, "DECIMAL(19)") }

// Narrow makes a BIGINT of a wide value, and fails if it does not fit. A direct cast would wrap,
// and the planner makes two casts one unless something stands between them.
func Narrow(value string) string { return Cast("TRIM("+Cast(value, "STRING")+")", "BIGINT") }

// FirstOf is the first of some values that is not nil.
func FirstOf(values ...string) string {
	if len(values) == 1 {
		return values[0]
	}
	return "COALESCE(" + strings.Join(values, ", ") + ")"
}

// WithoutMinusZero is a float, with 0 for -0. The planner would see through a CASE, and drop a + 0.
func WithoutMinusZero(x string) string { return "(0E0 - (0E0 - " + x + "))" }
