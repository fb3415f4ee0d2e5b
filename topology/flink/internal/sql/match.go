package sql

import "fmt"

// Matching holds where a Java pattern is found in a string.
func Matching(s, pattern string) string { return "REGEXP(" + s + ", " + Text(pattern) + ")" }

// AllMatches is the array of a group of each match. Unlike REGEXP_EXTRACT, it compiles its pattern only once.
func AllMatches(s, pattern string, group int) string {
	return fmt.Sprintf("REGEXP_EXTRACT_ALL(%s, %s, %d)", s, Text(pattern), group)
}

// Without takes out of a string what a pattern finds. It looks first, since REGEXP_REPLACE compiles its pattern each time.
func Without(s, pattern string) string {
	return fmt.Sprintf("CASE WHEN %s THEN REGEXP_REPLACE(%s, %s, '') ELSE %[2]s END", Matching(s, pattern), s, Text(pattern))
}
