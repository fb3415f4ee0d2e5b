package store

import (
	"errors"

	"tridentctl/executor/internal/store/sstable"
)

// EveryShard is the shard of a part that concerns them all.
const EveryShard = -1

// ErrReadOnly refuses to change a store that is open only for reading.
var ErrReadOnly = errors.New("the store is open only for reading")

// Merger is the merge operator of a table: it turns the parts in the log into sorted runs,
// and merges those. It is called from many goroutines at once. Runs and parts are always
// given oldest first, and parts are lent for the call.
type Merger interface {
	// Shards returns how many shards the table has.
	Shards() int
	// ShardOf returns the shard of a part, or EveryShard.
	ShardOf(part []byte) (int, error)
	// Fold writes a run that changes the older runs as the parts do.
	Fold(shard int, older []*sstable.Run, parts [][]byte, out *sstable.Writer) error
	// Merge writes one run that stands for several adjacent ones, or for one. Bottom says
	// that there is none older, so that tombstones can go.
	Merge(shard int, runs []*sstable.Run, bottom bool, out *sstable.Writer) error
	// Expired returns how many of a shard's oldest runs no longer hold anything. It reads no block.
	Expired(shard int, runs []*sstable.Run) int
}

// Spreader is a Merger of several tables, whose parts for EveryShard concern only one of them.
type Spreader interface {
	// Spread returns the shards that such a part is for.
	Spread(part []byte) (first, shards int)
}

// NoExpiry gives Expired to a Merger whose runs do not expire.
type NoExpiry struct{}

// Expired implements Merger.
func (NoExpiry) Expired(int, []*sstable.Run) int { return 0 }

// Versions says how far a table has come. A version counts the records that have parts of
// the table, from some point before the store was opened.
type Versions struct {
	Committed uint64 // appended, though perhaps not yet durable
	Sealed    uint64 // in the runs, or being folded
	Folded    uint64 // in the runs
}

// Disk is what is stored of one table. Its methods may be called from any goroutine.
type Disk interface {
	Versions() Versions
	// Runs returns a snapshot of what has been folded. It never waits.
	Runs() *TableSnapshot
	// Snapshot returns one of all that has been committed, once that is durable.
	Snapshot() (*TableSnapshot, error)
	// Fold returns once all that has been committed is in the runs.
	Fold() error
	// Append durably commits parts in a record of their own. It is for a batch that is too large
	// for one record, and the table must give them no meaning until that batch is committed.
	Append(parts [][]byte) error
}
