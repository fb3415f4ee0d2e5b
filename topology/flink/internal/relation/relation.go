// Package relation describes the view that holds a stream's tuples: its columns, which of its
// times Flink can wait for, and how much of the input's order it keeps.
package relation

import (
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// Relation is the view that holds a node's tuples.
type Relation struct {
	View    string // quoted; empty after a refusal, whose consequences are not reported
	Columns []Column
	// Clock is a hidden column that Flink has a watermark for.
	Clock  string
	Closed *ClosedWindows // or nil
	// Shuffled is set once a partition's tuples may have left their input order.
	Shuffled bool
	Spread   uint64 // has a bit for each field by which tasks have shared out the tuples
	// Updating is set if Flink may replace or withdraw its rows.
	Updating bool
}

// Refused stands in for the output of a node that was refused.
func Refused(schema tuple.Schema) Relation {
	r := Relation{}
	for _, f := range schema {
		r.Columns = append(r.Columns, Column{SQL: sql.Name(f.Name), Type: f.Type})
	}
	return r
}

// Qualified returns the relation's columns as a join names them.
func (r Relation) Qualified(alias string) Relation {
	r.Columns = slices.Clone(r.Columns)
	for i := range r.Columns {
		r.Columns[i].SQL = alias + "." + r.Columns[i].SQL
	}
	return r
}

// Values returns the SQL of some fields.
func (r Relation) Values(fields []int) []string {
	var values []string
	for _, field := range fields {
		values = append(values, r.Columns[field].value())
	}
	return values
}

// Keys is Values for the fields by which rows are partitioned.
func (r Relation) Keys(fields []int) []string {
	keys := r.Values(fields)
	for i, c := range Pick(r.Columns, fields) {
		if c.Type == tuple.Float {
			keys[i] = c.AsKey().SQL
		}
	}
	return keys
}

// With returns the columns with one replaced, or added at the end.
func With(columns []Column, position int, c Column) []Column {
	columns = slices.Clone(columns)
	if position == len(columns) {
		return append(columns, c)
	}
	columns[position] = c
	return columns
}

// Pick returns a copy of some of the columns.
func Pick(columns []Column, fields []int) []Column {
	picked := make([]Column, len(fields))
	for i, field := range fields {
		picked[i] = columns[field]
	}
	return picked
}

// Positions returns the fields from 0 up to a count.
func Positions(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

// CheckName refuses a name that a view's column cannot have.
func CheckName(at config.Value, field string) {
	if field == "" || field == "*" || field == ClockName || strings.HasPrefix(field, orderName) || strings.ContainsFunc(field, sql.IsUnprintable) {
		report.Refuse(at, "rename it", "Flink cannot have a field called %q", field)
	}
}
