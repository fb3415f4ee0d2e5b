// Package state is the state backend: the tables in which a topology keeps data from
// batch to batch. Operators call a table's own methods, a vector of keys at a time. The
// table remembers what changed, and the engine logs, snapshots and loads it through the
// Table interface.
//
//	Keyed           accumulators by key, in shards, with an optional ttl
//	rows.Table      an ordered multiset of rows for each key, from which any can be withdrawn
//	sorted.Buffer   rows in order of time, which can be found by key
//	sorted.History  each key's recent rows, with aggregates over them
//	windows.Table   accumulators by key and range of time, with Timers to close them
//	Watermark       the event time of each partition of a spout
//
// A batch's change to a Keyed is a Delta, which is combined from each worker's Partial
// before the batch has its turn at the state.
package state

import (
	"slices"

	"tridentctl/topology"
)

// Table is something that the engine stores, as a sequence of parts. Only one batch, or
// one Load, changes it at a time.
type Table interface {
	// Load takes a part of a snapshot or of a changelog, in the order in which they were
	// given out. The bytes are lent for the call.
	Load(part []byte) error
	// Snapshot returns new parts that make an empty table equal to this one.
	Snapshot() [][]byte
	// EstimateBytes returns about the size of a snapshot.
	EstimateBytes() int64
	// Flush ends a batch. It adds to log the parts that repeat the changes since the last
	// Flush, and forgets those changes. The log is nil if nothing is stored.
	Flush(log *Changelog)

	// Due returns the clock time, in Unix nanoseconds, at which a batch is needed
	// even without input, or 0 for never. That batch must move it on.
	Due() int64
	// Waiting reports whether a partition catching up or finishing, or the end of
	// input, could release something. If so, those make a batch even without input.
	Waiting() bool
}

// AtOnce is the Due of a table that has work for the next batch.
const AtOnce = 1

// NoTimers gives Due and Waiting to a table that never needs a batch.
type NoTimers struct{}

// Due implements Table.
func (NoTimers) Due() int64 { return 0 }

// Waiting implements Table.
func (NoTimers) Waiting() bool { return false }

// Descriptor describes the operator state of a node.
type Descriptor struct {
	// Name is the state's key in the store, and is shown to users.
	Name string
	// Signature says, in words for users, all that gives the stored bytes their
	// meaning. Bytes stored under another signature are refused.
	Signature string
	New       func() Table
	Node      *topology.Node
}

// Batch is what the backend needs to know of the batch that makes a change.
type Batch struct {
	Now    int64 // the clock time, in Unix nanoseconds
	Logged bool  // its changes are stored
	Spare  int64 // the bytes of the memory budget that are free
	// Recomputes is set if it works out updating streams again after an edit.
	Recomputes bool
}

// Changelog collects the parts of one batch's change to a table. The zero value is empty.
type Changelog struct {
	Workers Parallel // for AppendEach

	parts   [][]byte
	copies  []byte
	buffers [][]byte // of AppendEach
	used    int      // among buffers
}

// Add adds a part that the caller will not change before the table's next batch. An empty one is left out.
func (c *Changelog) Add(part []byte) {
	if len(part) > 0 {
		c.parts = append(c.parts, part)
	}
}

// Copy adds a copy of a part.
func (c *Changelog) Copy(part []byte) {
	start := len(c.copies)
	c.copies = append(c.copies, part...)
	c.Add(slices.Clip(c.copies[start:]))
}

// AppendEach adds n parts, which encode may append to the changelog's own memory at the same time.
func (c *Changelog) AppendEach(n int, encode func(dst []byte, i int) []byte) {
	c.buffers = append(c.buffers, make([][]byte, max(c.used+n-len(c.buffers), 0))...)
	buffers := c.buffers[c.used : c.used+n]
	c.Workers.Each(n, func(i int) { buffers[i] = encode(buffers[i][:0], i) })
	c.parts, c.used = append(c.parts, buffers...), c.used+n
}

// Parts returns the parts, which are valid until Reset or the table's next batch.
func (c *Changelog) Parts() [][]byte { return c.parts }

// Reset empties the changelog.
func (c *Changelog) Reset() { c.parts, c.copies, c.used = nil, c.copies[:0], 0 }

// Earlier returns the earlier of two results of Table.Due.
func Earlier(a, b int64) int64 {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}
