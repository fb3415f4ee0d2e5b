package relation

import (
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/sql"
)

// Column is a field of a relation, or a value that is to become one.
type Column struct {
	SQL       string
	Type      tuple.Type
	EventTime bool // Flink has a watermark for it
	Lag       *Lag // behind the clock, or nil
	// WindowPart is set, in the rows of closed windows, if it copies a bound or a field of the group.
	WindowPart int
	Spread     uint64 // the bits of the relation's that stand for this field
	// Inlined is the size, by sql.Size, of what the planner may put in the place of the names in its SQL.
	Inlined int

	// The rest is for the output of a persistent_aggregate.
	Steady bool // it is the same in all rows of a group
	// IsText is set for a time that is held as a sink writes it. Flink would not see that a
	// later conversion keeps the key, and would delete each row before replacing it.
	IsText bool
}

// value is the column as its type.
func (c Column) value() string {
	if c.IsText {
		return sql.ParseOwnTime(c.SQL)
	}
	return c.SQL
}

// Plain is the column as its type and without its watermark, which the planner would carry into what is computed from it.
func (c Column) Plain() Column {
	if c.EventTime {
		c.SQL, c.EventTime = sql.Cast(c.SQL, sql.Types[tuple.Time]), false
	}
	c.SQL, c.IsText = c.value(), false
	return c
}

// AsKey is the plain column with the same bits for equal values, since Flink's keys tell -0 from 0.
func (c Column) AsKey() Column {
	if c = c.Plain(); c.Type == tuple.Float {
		c.SQL = sql.WithoutMinusZero(c.SQL)
	}
	return c
}

// Written returns a column's value as a sink takes it, and that value's type.
func (c Column) Written() (value, typ string) {
	switch {
	case c.IsText:
		return c.SQL, "STRING"
	case c.Type == tuple.Time:
		return sql.WriteTime(c.SQL), "STRING"
	}
	return c.SQL, sql.Types[c.Type]
}

// AsText returns a scalar column as plain text.
func (c Column) AsText() string {
	value, typ := c.Written()
	switch typ {
	case "STRING":
		return value
	case "BOOLEAN":
		return "LOWER(" + sql.Cast(value, "STRING") + ")"
	}
	return sql.Cast(value, "STRING")
}
