package plugins

import (
	"context"
	"io"
	"time"

	"tridentctl/plugins/tuple"
)

// State is a configured read-only state that has opened nothing yet. To be
// queried in a run it must also be a Table or a RemoteState.
type State interface {
	// Schema returns all fields, those of the key included.
	Schema() tuple.Schema
	// Key returns the positions of the key's fields in the schema.
	Key() []int
}

// Table is a read-only state that the engine copies, into memory or else into a temporary
// file. Keys may repeat.
type Table interface {
	State
	// Version returns a cheap token that changes when the rows do. The engine
	// asks between batches, and loads the table again after a change.
	Version() (string, error)
	// Load gives out every row, with every column.
	Load(ctx context.Context, out Collector) error
}

// RemoteState is a read-only state in another system, which is asked once for all
// the keys of a batch. It cannot be scanned.
type RemoteState interface {
	State
	// Cache returns how long the engine may reuse an answer, or 0.
	Cache() time.Duration
	// NewReader connects to nothing: that waits for the first Lookup.
	NewReader() (StateReader, error)
}

// StateReader is an open RemoteState. Several batches and queries call it at once.
type StateReader interface {
	// Lookup finds the rows of some keys, which are distinct, hold no nil and are lent
	// for the call. After a Temporary error the batch is tried again, and may then be
	// given other rows.
	Lookup(ctx context.Context, keys *tuple.Chunk) (Answer, error)
	io.Closer
}

// Answer is what a lookup found. A key is known by its row in the question, and
// may have any number of rows here.
type Answer struct {
	// Values has a column for each field that is not in the key, in the schema's order.
	Values *tuple.Chunk
	Keys   []uint32 // for each row of Values
	// Bad says why some keys' rows cannot be read as the fields. The tuples that
	// look those keys up follow on_error.
	Bad map[uint32]error
}
