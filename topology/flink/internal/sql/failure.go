package sql

import "strings"

// Failure is a value that fails the job when it is reached, with the message in the
// root cause. SQL has no other way to raise an error.
func Failure(message, as string) string { return Cast(Cast(Text(message), "INT"), as) }

// Guarded is a value that fails the job where a condition holds.
func Guarded(condition, message, typ, value string) string {
	return "CASE WHEN " + condition + " THEN " + Failure(message, typ) + " ELSE " + value + " END"
}

// FailingIf is Guarded for a type to which no number can be cast, such as a time.
func FailingIf(condition, message, otherwise, typ string) string {
	return "CASE WHEN " + condition + " THEN " + Cast("TRIM("+Failure(message, "STRING")+")", typ) + " ELSE " + otherwise + " END"
}

// Unless holds if no branch of a CASE, each of which gives 0 or fails, is taken. The planner cannot
// see through SIGN, so it keeps the branches in order, and ahead of the conditions that follow.
func Unless(branches []string) string {
	if len(branches) == 0 {
		return "TRUE"
	}
	return "SIGN(CASE\n  WHEN " + strings.Join(branches, "\n  WHEN ") + "\n  ELSE 1 END) = 1"
}
