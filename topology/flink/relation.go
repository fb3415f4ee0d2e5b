package flink

import (
	"slices"

	"tridentctl/plugins/tuple"
)

const clockName = "tridentctl_clock"

// relation is the view that holds a node's tuples.
type relation struct {
	view    string // quoted; empty after a refusal, whose consequences are not reported
	columns []column
	// clock is a hidden column that Flink has a watermark for.
	clock  string
	closed *closedWindows // or nil
	// shuffled is set once a partition's tuples may have left their input order.
	shuffled bool
	spread   uint64 // has a bit for each field by which tasks have shared out the tuples
	// updating is set if Flink may replace or withdraw its rows.
	updating bool
}

// column is a field of a relation, or a value that is to become one.
type column struct {
	sql       string
	typ       tuple.Type
	eventTime bool // Flink has a watermark for it
	lag       *lag // behind the clock, or nil
	// windowPart is set, in the rows of closed windows, if it copies a bound or a field of the group.
	windowPart int
	spread     uint64 // the bits of the relation's that stand for this field

	// The rest is for the output of a persistent_aggregate.
	steady bool // it is the same in all rows of a group
	// isText is set for a time that is held as a sink writes it. Flink would not see that a
	// later conversion keeps the key, and would delete each row before replacing it.
	isText bool
}

// value is the column as its type.
func (c column) value() string {
	if c.isText {
		return parseOwnTime(c.sql)
	}
	return c.sql
}

// plain is the column as its type and without its watermark, which the planner would carry into what is computed from it.
func (c column) plain() column {
	if c.eventTime {
		c.sql, c.eventTime = cast(c.sql, sqlTypes[tuple.Time]), false
	}
	c.sql, c.isText = c.value(), false
	return c
}

// asKey is the plain column with the same bits for equal values, since Flink's keys tell -0 from 0.
func (c column) asKey() column {
	if c = c.plain(); c.typ == tuple.Float {
		c.sql = "CASE WHEN " + c.sql + " = 0 THEN 0E0 ELSE " + c.sql + " END"
	}
	return c
}

// qualified returns the relation's columns as a join names them.
func (r relation) qualified(alias string) relation {
	r.columns = slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].sql = alias + "." + r.columns[i].sql
	}
	return r
}

func (r relation) values(fields []int) []string {
	var values []string
	for _, field := range fields {
		values = append(values, r.columns[field].value())
	}
	return values
}

// with returns the columns with one replaced, or added at the end.
func with(columns []column, position int, c column) []column {
	columns = slices.Clone(columns)
	if position == len(columns) {
		return append(columns, c)
	}
	columns[position] = c
	return columns
}

func pick(columns []column, fields []int) []column {
	picked := make([]column, len(fields))
	for i, field := range fields {
		picked[i] = columns[field]
	}
	return picked
}

// refused stands in for the output of a node that was refused.
func refused(schema tuple.Schema) relation {
	r := relation{}
	for _, f := range schema {
		r.columns = append(r.columns, column{sql: name(f.Name), typ: f.Type})
	}
	return r
}
