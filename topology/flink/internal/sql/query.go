package sql

import (
	"fmt"
	"strings"
)

// SelectList lays out a SELECT, on one line if it is short.
func SelectList(items []string) string {
	if line := strings.Join(items, ", "); len(line) <= 100 {
		return "SELECT " + line
	}
	return "SELECT\n  " + strings.Join(items, ",\n  ")
}

// As names an item of a SELECT.
func As(value, quotedName string) string {
	if value == quotedName {
		return value
	}
	return value + " AS " + quotedName
}

// Query is a SELECT. Rest follows FROM.
func Query(items []string, rest string) string { return SelectList(items) + "\nFROM " + rest }

// UnionAll stands between two queries.
const UnionAll = "\nUNION ALL\n"

// Numbered is a subquery that gives each row of a view its place in an order. A filter on the place must follow.
func Numbered(view string, key []string, order, place string) string {
	return fmt.Sprintf("(SELECT *, ROW_NUMBER() OVER (%s) AS %s FROM %s)", Partitioned(key, order), place, view)
}

// Partitioned is the PARTITION BY, if there is a key, and the ORDER BY of an OVER.
func Partitioned(key []string, order string) string {
	if len(key) == 0 {
		return "ORDER BY " + order
	}
	return "PARTITION BY " + strings.Join(key, ", ") + " ORDER BY " + order
}

// LastRows is what follows FROM in a query of the last row of each key.
func LastRows(view string, key []string, time, place string) string {
	return Numbered(view, key, time+" DESC", place) + "\nWHERE " + place + " = 1"
}

// WithoutAssumptions adds no rows to a query with so many nils, but stops the planner from working out which of its fields
// are unique or only grow. It gets that wrong after an outer join, a filter or a rank, and would then leave withdrawals out.
func WithoutAssumptions(nils []string) string {
	var unknown []string // or else a later filter could show the planner that there are no rows
	for _, value := range nils {
		unknown = append(unknown, "ARRAY["+value+"][RAND_INTEGER(2)]")
	}
	return UnionAll + Query(unknown, "(VALUES (0)) WHERE RAND() < 0")
}

// AfterOver is a filter without which the planner would move parts of later expressions before an OVER, out of the conditions that guard them.
const AfterOver = "\nWHERE RAND() >= 0"
