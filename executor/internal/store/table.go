package store

import (
	"errors"

	"tridentctl/executor/internal/store/sstable"
)

// EveryShard is the shard of a part that concerns them all.
const EveryShard = -1

// ErrReadOnly refuses to fold a store that is open only for reading.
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
}

// TableSnapshot is a table as of one version: for each shard its runs, and then the parts
// that are not yet folded. It may be read from many goroutines, until it is closed.
type TableSnapshot struct {
	Version uint64

	firstShard, shards int
	source             tableSource
}

type tableSource interface {
	runs(shard int) []*sstable.Run
	allRuns(shard int) ([]*sstable.Run, error)
	parts(shard int, visit func(part []byte) error) error
	bytes(shard int) int64
	close()
}

// Runs returns a shard's runs, oldest first. The caller must not change the slice.
func (t *TableSnapshot) Runs(shard int) []*sstable.Run { return t.source.runs(t.firstShard + shard) }

// Parts visits the parts that follow a shard's runs, in order. They are lent for the call.
// One that is for EveryShard is among those of each.
func (t *TableSnapshot) Parts(shard int, visit func(part []byte) error) error {
	return t.source.parts(t.firstShard+shard, visit)
}

// AllRuns returns runs that stand for the whole shard. It folds the parts into temporary
// runs, which last until the snapshot is closed.
func (t *TableSnapshot) AllRuns(shard int) ([]*sstable.Run, error) {
	return t.source.allRuns(t.firstShard + shard)
}

// Bytes returns the stored size of all runs and parts.
func (t *TableSnapshot) Bytes() (size int64) {
	for shard := range t.shards {
		size += t.source.bytes(t.firstShard + shard)
	}
	return size
}

// Slice returns the same snapshot with only some of the shards, which it numbers from 0.
// Closing either closes both.
func (t *TableSnapshot) Slice(firstShard, shards int) *TableSnapshot {
	return &TableSnapshot{t.Version, t.firstShard + firstShard, shards, t.source}
}

// Close lets go of the snapshot's files.
func (t *TableSnapshot) Close() { t.source.close() }
