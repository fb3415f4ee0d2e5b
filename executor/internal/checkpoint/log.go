package checkpoint

import (
	"maps"
	"slices"
	"sync"

	"tridentctl/executor/internal/store"
)

// Records is where a run's records go: a *store.Store, or a MemoryRecords.
type Records interface {
	ID() string
	Append(store.Record) *store.Commit
	AppendUnsynced(store.Record) *store.Commit
	Replay(func(store.Record) error) error
	LogBytes() int64
	Compact([]store.Record)
	Compacting() bool
	AwaitCompaction() error
	Close() error
}

// Log is the write-ahead log of a run, with metadata that keeps in step with it. Its
// methods may be called from any goroutine, and none waits for the disk.
type Log struct {
	// Records must be changed only through the Log.
	Records Records

	mu       sync.Mutex
	metadata *Metadata
}

// NewLog takes over records and the metadata that was recovered from them.
func NewLog(records Records, metadata *Metadata) *Log {
	return &Log{Records: records, metadata: metadata}
}

// Append queues a record to be made durable.
func (l *Log) Append(record store.Record) *store.Commit { return l.write(record, l.Records.Append) }

// AppendUnsynced queues a section whose loss in a power cut does no harm.
func (l *Log) AppendUnsynced(section store.Section) *store.Commit {
	return l.write(store.Record{section}, l.Records.AppendUnsynced)
}

func (l *Log) write(record store.Record, queue func(store.Record) *store.Commit) *store.Commit {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, section := range record {
		if err := l.metadata.Apply(section); err != nil {
			panic(err) // this package has just encoded it
		}
	}
	return queue(record)
}

// Compact replaces the log with its metadata and a snapshot of the tables.
func (l *Log) Compact(tables []store.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Records.Compact(append([]store.Record{l.metadata.snapshot()}, tables...))
}

// Spout returns a copy of a spout's metadata.
func (l *Log) Spout(name string) Spout {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.metadata.spout(name)
	return Spout{Txid: s.Txid, Positions: maps.Clone(s.Positions), Batches: slices.Clone(s.Batches)}
}

// Txid returns the last txid that a spout has committed, or 0.
func (l *Log) Txid(spout string) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.metadata.spout(spout).Txid
}

// SpoutsWithPositions returns their names, sorted.
func (l *Log) SpoutsWithPositions() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	spouts := l.metadata.spouts
	return slices.DeleteFunc(slices.Sorted(maps.Keys(spouts)), func(name string) bool { return len(spouts[name].Positions) == 0 })
}

// Sink returns a copy of a sink's metadata.
func (l *Log) Sink(name string) Sink {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.metadata.sink(name)
	return Sink{Delivered: s.Delivered, Receipt: s.Receipt, Buffered: s.Buffered, Pending: slices.Clone(s.Pending)}
}

// SinksWithPending returns the names of those that have pending or buffered deliveries, sorted.
func (l *Log) SinksWithPending() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	sinks := l.metadata.sinks
	return slices.DeleteFunc(slices.Sorted(maps.Keys(sinks)), func(name string) bool { return len(sinks[name].Pending) == 0 && !sinks[name].Buffered })
}

// WasRejected reports whether on_error has already dealt with a row of a pending delivery.
func (l *Log) WasRejected(sink string, r Rejection) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.metadata.sink(sink).rejected[r]
}

// Signatures returns a copy of all signatures, by name.
func (l *Log) Signatures() map[string]Signature {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.metadata.signatures)
}

// EstimateBytes returns about the size of the metadata that lasts, which is the positions.
func (l *Log) EstimateBytes() (size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.metadata.spouts {
		for id, position := range s.Positions {
			size += int64(len(id) + len(position))
		}
	}
	return size
}
