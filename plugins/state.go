package plugins

import (
	"context"

	"tridentctl/plugins/tuple"
)

// State is a configured read-only state that has opened nothing yet. To be
// queried in a run it must also be a Table.
type State interface {
	// Schema returns all fields, those of the key included.
	Schema() tuple.Schema
	// Key returns the positions of the key's fields in the schema.
	Key() []int
}

// Table is a read-only state small enough for the engine to hold in memory.
// Keys may repeat.
type Table interface {
	State
	// Version returns a cheap token that changes when the rows do. The engine
	// asks between batches, and loads the table again after a change.
	Version() (string, error)
	// Load gives out every row, with every column.
	Load(ctx context.Context, out Collector) error
}
