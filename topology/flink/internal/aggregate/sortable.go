package aggregate

import (
	"fmt"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/sql"
)

// Flink has no aggregate that picks one value by another. So a value follows ASCII text that
// sorts as the others do, MIN picks one such string, and the value is cut out of it again.

// ranked puts a value after the sortable texts by which it is picked. It is nil if any of them is.
func ranked(value relation.Column, by ...string) relation.Column {
	return relation.Column{SQL: "(" + strings.Join(by, " || ") + " || '|' || " + sql.Cast(value.SQL, "STRING") + ")", Type: tuple.String}
}

// unranked is the value in a string that ranked has made.
func unranked(s string, typ tuple.Type) string {
	return sql.Cast(fmt.Sprintf("SUBSTRING(%s FROM POSITION('|' IN %[1]s) + 1)", s), sql.Types[typ])
}

// Sortable is text that sorts as a scalar does, and that is not the start of another value's.
func Sortable(c relation.Column) string {
	var digits string
	switch c.Type {
	case tuple.String, tuple.Nil:
		return "(HEX(" + c.SQL + ") || ' ')"
	case tuple.Bool:
		return sql.Cast(sql.Cast(c.SQL, "INT"), "STRING")
	case tuple.Time:
		return "DATE_FORMAT(" + c.SQL + ", 'yyyyMMddHHmmssSSS')"
	case tuple.Float: // the exponent, made positive, and then the other digits
		digits = fmt.Sprintf("CASE WHEN %s = 0 THEN '0' WHEN %[1]s <> 0 THEN CAST(CAST(SUBSTRING(%[2]s FROM 21) AS INT) + 500 AS STRING) || SUBSTRING(%[2]s FROM 1 FOR 19) END",
			c.SQL, "PRINTF('%.17e', ABS("+c.SQL+"))")
	default:
		digits = "LPAD(REPLACE(" + sql.Cast(c.SQL, "STRING") + ", '-', ''), 40, '0')"
	}
	return fmt.Sprintf("CASE WHEN %s < 0 THEN '0' || %s ELSE '1' || %s END", c.SQL, descending(digits), digits)
}

// descending reverses the order of sortable text.
func descending(s string) string {
	return "TRANSLATE(" + s + ", ' 0123456789ABCDEF', '~FEDCBA9876543210')"
}
