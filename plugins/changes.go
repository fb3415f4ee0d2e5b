package plugins

import "tridentctl/plugins/tuple"

// ChangeSpout is a Spout that may read the changes to a table instead of appended
// tuples. The engine then stores the table's current rows, and turns each change
// into a withdrawal of the key's old row and an addition of its new one.
type ChangeSpout interface {
	Spout
	// EmitsChanges reports whether the spout, as configured, reads changes. If so, its
	// pieces are given a ChangeCollector and call its EmitChanges, never Emit, and
	// every field is needed.
	EmitsChanges() bool
}

// ChangeCollector is the Collector that the pieces of a ChangeSpout are given.
type ChangeCollector interface {
	Collector
	// EmitChanges takes changes in the order in which they happened. They are lent for the call.
	EmitChanges(*Changes) error
}

// ChangeKind says what a change does to the table.
type ChangeKind uint8

// The kinds of change.
const (
	Upsert   ChangeKind = iota // sets the key's row
	Delete                     // removes the key's row, if it has one
	Truncate                   // removes every row; the key is ignored
	// Hide stands for a row that was rejected as a bad record. The key's old row is
	// withdrawn, and the new one is stored but not added, since a later change may
	// leave some of its fields unchanged.
	Hide
)

// Changes is a run of changes to a table. Repeating a run does no harm.
type Changes struct {
	// Rows has a row for each change, with the spout's fields. Those of a Delete or a
	// Truncate are ignored.
	Rows *tuple.Chunk
	// Keys is a String vector with each change's key, in any form that is the same
	// for the same row in every run. It need not be text, nor among the fields.
	Keys *tuple.Vector
	// Kinds has each change's kind, or is empty if all are Upsert.
	Kinds []ChangeKind
	// Moves lists, in order of row, the changes that gave a row another key.
	Moves []KeyMove
	// Unchanged lists, in order of row, the values that the source left out because
	// they had not changed. They are taken from the stored row. If there is none, or it
	// has nil there, the change is a bad record and counts as a Hide.
	Unchanged []UnchangedValue
	// Links is for a source that gives a change of key as a Delete and then an Upsert. If
	// that Upsert has the ID of the last Delete with one, its unchanged values come from
	// the deleted row. They are in order of row.
	Links []KeyLink
	// Distinct may be set if no key comes twice among the changes of these pieces, as in a
	// snapshot. It only spares the engine a search for repeats.
	Distinct bool
	// Where, if set, names the place of a change that has unchanged values. It is called
	// during EmitChanges, in order of row.
	Where func(row int) string
}

// KeyLink ties together the two halves of a change of key.
type KeyLink struct {
	Row int
	ID  []byte // not empty
}

// KeyMove says that a change also removes the row's old key.
type KeyMove struct {
	Row    int
	OldKey []byte
}

// UnchangedValue is the place of a value that a change left as it was.
type UnchangedValue struct{ Row, Field int }
