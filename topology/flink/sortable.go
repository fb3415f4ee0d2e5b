package flink

import (
	"fmt"
	"strings"

	"tridentctl/plugins/tuple"
)

// Flink has no aggregate that picks one value by another. So a value follows ASCII text that
// sorts as the others do, MIN picks one such string, and the value is cut out of it again.

// ranked puts a value after the sortable texts by which it is picked. It is nil if any of them is.
func ranked(value column, by ...string) column {
	return column{sql: "(" + strings.Join(by, " || ") + " || '|' || " + cast(value.sql, "STRING") + ")", typ: tuple.String}
}

// unranked is the value in a string that ranked has made.
func unranked(s string, typ tuple.Type) string {
	return cast(fmt.Sprintf("SUBSTRING(%s FROM POSITION('|' IN %[1]s) + 1)", s), sqlTypes[typ])
}

// sortable is text that sorts as a scalar does, and that is not the start of another value's.
func sortable(c column) string {
	var digits string
	switch c.typ {
	case tuple.String, tuple.Nil:
		return "(HEX(" + c.sql + ") || ' ')"
	case tuple.Bool:
		return cast(cast(c.sql, "INT"), "STRING")
	case tuple.Time:
		return "DATE_FORMAT(" + c.sql + ", 'yyyyMMddHHmmssSSS')"
	case tuple.Float: // the exponent, made positive, and then the other digits
		digits = fmt.Sprintf("CASE WHEN %s = 0 THEN '0' WHEN %[1]s <> 0 THEN CAST(CAST(SUBSTRING(%[2]s FROM 21) AS INT) + 500 AS STRING) || SUBSTRING(%[2]s FROM 1 FOR 19) END",
			c.sql, "PRINTF('%.17e', ABS("+c.sql+"))")
	default:
		digits = "LPAD(REPLACE(" + cast(c.sql, "STRING") + ", '-', ''), 40, '0')"
	}
	return fmt.Sprintf("CASE WHEN %s < 0 THEN '0' || %s ELSE '1' || %s END", c.sql, descending(digits), digits)
}

// descending reverses the order of sortable text.
func descending(s string) string {
	return "TRANSLATE(" + s + ", ' 0123456789ABCDEF', '~FEDCBA9876543210')"
}
