package flink

import (
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/results"
)

// ResultTable is the PostgreSQL table that shows a state, a report or a stdout sink of a job.
type ResultTable = results.Table

// The columns that a ResultTable has besides its fields.
const (
	KeyColumn    = results.KeyColumn    // a digest of the row's key
	CopiesColumn = results.CopiesColumn // how often a row was printed
)

// ResultTables returns the tables that a plan's job fills.
func ResultTables(plan *topology.Plan, origins *topology.Origins) []*ResultTable {
	return results.Tables(plan, origins)
}

// ParseLabel reads a comment that ResultTable.Label wrote.
func ParseLabel(comment string) (signature, owner string, ok bool) {
	return results.ParseLabel(comment)
}

// UnescapeString returns the string that a column's text stands for.
func UnescapeString(text []byte) []byte { return results.UnescapeString(text) }

// KeyDigests returns what KeyColumn holds for some keys. It is false if Flink spells their types in its own way.
func KeyDigests(keys *tuple.Chunk) (digests []string, ok bool) { return results.KeyDigests(keys) }

// CheckResults says why a URL cannot be Options.Results.
func CheckResults(url string) error {
	_, err := connector.ParseDatabase(url)
	return err
}
