package checkpoint

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// Log is the write-ahead log of a run, with metadata that keeps in step with it. Its
// methods may be called from any goroutine, and none waits for the disk. They take and
// give the names that the topology has today, and it puts stored names in their place.
type Log struct {
	id    string
	store atomic.Pointer[store.Store]

	mu       sync.Mutex
	metadata *Metadata
	appended sync.Cond
}

// NewLog takes over a store and the metadata that was recovered from it. With no store, the
// log keeps only the metadata.
func NewLog(s *store.Store, metadata *Metadata) *Log {
	l := &Log{id: rand.Text(), metadata: metadata}
	l.appended.L = &l.mu
	if s != nil {
		l.id = s.ID()
		l.store.Store(s)
	}
	return l
}

// ID returns that of the store that the run began with, or else a random one.
func (l *Log) ID() string { return l.id }

// Store returns the store, or nil. Records must be added to it only through the Log.
func (l *Log) Store() *store.Store { return l.store.Load() }

// Attach gives a log that has no store one for its later records.
func (l *Log) Attach(s *store.Store) { l.store.Store(s) }

// Append queues a record to be made durable.
func (l *Log) Append(record store.Record) *store.Commit {
	return l.write(record, (*store.Store).Append)
}

// AppendAfter is Append, but as in store.Store.
func (l *Log) AppendAfter(await func() error, record store.Record) *store.Commit {
	return l.write(record, func(s *store.Store, record store.Record) *store.Commit { return s.AppendAfter(await, record) })
}

// AppendUnsynced queues a section whose loss in a power cut does no harm.
func (l *Log) AppendUnsynced(section store.Section) *store.Commit {
	return l.write(store.Record{section}, (*store.Store).AppendUnsynced)
}

func (l *Log) write(record store.Record, queue func(*store.Store, store.Record) *store.Commit) *store.Commit {
	l.mu.Lock()
	defer l.mu.Unlock()
	record = l.apply(record)
	l.appended.Broadcast()
	if s := l.Store(); s != nil {
		return queue(s, record)
	}
	return nil
}

// apply takes a record into the metadata, and returns it as it is to be stored.
func (l *Log) apply(record store.Record) store.Record {
	record = l.metadata.names.translate(record)
	for _, section := range record {
		if err := l.metadata.Apply(section); err != nil {
			panic(err) // this package has just encoded it
		}
	}
	return record
}

// StoredName returns the name under which a spout, state, stream or sink is stored.
func (l *Log) StoredName(id topology.ID) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.metadata.names.Stored(id)
}

// StoredTable returns the name under which a table is stored.
func (l *Log) StoredTable(table string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.metadata.names.StoredTable(table)
}

func (l *Log) spout(name string) *Spout {
	return l.metadata.spout(l.metadata.names.Stored(SpoutID(name)))
}

func (l *Log) sink(name string) *Sink { return l.metadata.sink(l.metadata.names.Stored(SinkID(name))) }

// Rewrite starts a compaction that rewrites some tables, by stored name. The signatures are stored
// in its snapshot alone, so they take effect with the new files. Nothing may be appended until it ends.
func (l *Log) Rewrite(rewrites map[string]store.Rewrite, signatures store.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.apply(signatures)
	l.Store().Compact(store.Checkpoint{Records: []store.Record{l.metadata.snapshot()}, Rewrites: rewrites})
}

// Compact seals the store's log, and has it replaced by the metadata and sorted files.
// Whole is as in store.Checkpoint, by stored name.
func (l *Log) Compact(whole map[string][][]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.Store(); !s.Compacting() {
		pending := l.metadata.pendingRanges()
		s.Compact(store.Checkpoint{
			Records: []store.Record{l.metadata.withoutDeliveries()}, Whole: whole,
			Outstanding: func() (store.Record, bool) { return l.outstanding(pending) },
		})
	}
}

// Spout returns a copy of a spout's metadata.
func (l *Log) Spout(name string) Spout {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := *l.spout(name)
	s.Positions, s.Batches = maps.Clone(s.Positions), slices.Clone(s.Batches)
	return s
}

// HasEnded returns a spout's Ended.
func (l *Log) HasEnded(spout string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spout(spout).Ended
}

// Txid returns the last txid that a spout has committed, or 0.
func (l *Log) Txid(spout string) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spout(spout).Txid
}

// SpoutsWithPositions returns their names, sorted.
func (l *Log) SpoutsWithPositions() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return currentNames(l.metadata.names, "spout", l.metadata.spouts, func(s *Spout) bool { return len(s.Positions) > 0 })
}

// Sink returns a copy of a sink's metadata.
func (l *Log) Sink(name string) Sink {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.sink(name)
	return Sink{Delivered: s.Delivered, Receipt: s.Receipt, Buffered: s.Buffered, Pending: slices.Clone(s.Pending), Backlog: s.Backlog}
}

// SinksWithPending returns the names of those that have pending or buffered deliveries or a backlog, sorted.
func (l *Log) SinksWithPending() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return currentNames(l.metadata.names, "sink", l.metadata.sinks, func(s *Sink) bool { return len(s.Pending) > 0 || s.Buffered || s.Backlog.Exists })
}

// WasRejected reports whether on_error has already dealt with a row of a pending delivery.
func (l *Log) WasRejected(sink string, r Rejection) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sink(sink).rejected[r]
}

// Signatures returns a copy of all signatures, by name.
func (l *Log) Signatures() map[string]Signature {
	l.mu.Lock()
	defer l.mu.Unlock()
	signatures := map[string]Signature{}
	for stored, signature := range l.metadata.signatures {
		if name, isNamed := l.metadata.names.currentTable(stored); isNamed {
			signatures[name] = signature
		}
	}
	return signatures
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
