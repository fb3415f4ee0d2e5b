package executor

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"

	"tridentctl/executor/internal/store"
)

// recordLog is where a run's records go: a *store.Store, or a volatileLog.
type recordLog interface {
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

// journal keeps a log and its ledger in step.
type journal struct {
	records recordLog
	mu      sync.Mutex
	ledger  *ledger
}

// Append queues a record to be made durable.
func (j *journal) Append(record store.Record) *store.Commit {
	return j.write(record, j.records.Append)
}

// Note queues a record whose loss in a power cut does no harm.
func (j *journal) Note(section store.Section) *store.Commit {
	return j.write(store.Record{section}, j.records.AppendUnsynced)
}

func (j *journal) write(record store.Record, queue func(store.Record) *store.Commit) *store.Commit {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, section := range record {
		if err := j.ledger.enter(section); err != nil {
			panic(err) // this package has just encoded it
		}
	}
	return queue(record)
}

// spout returns a copy of a spout's account.
func (j *journal) spout(name string) spoutAccount {
	j.mu.Lock()
	defer j.mu.Unlock()
	a := j.ledger.spout(name)
	return spoutAccount{txid: a.txid, positions: maps.Clone(a.positions), cuts: slices.Clone(a.cuts)}
}

// sink returns a copy of a sink's account, without its refusals.
func (j *journal) sink(name string) sinkAccount {
	j.mu.Lock()
	defer j.mu.Unlock()
	a := j.ledger.sink(name)
	return sinkAccount{delivered: a.delivered, receipt: a.receipt, owed: slices.Clone(a.owed)}
}

func (j *journal) wasRefused(sink string, r refusal) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ledger.sink(sink).refused[r]
}

func (j *journal) estimateBytes() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ledger.estimateBytes()
}

// compact replaces the log with the ledger and the holders' contents.
func (j *journal) compact(contents []store.Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.records.Compact(append([]store.Record{j.ledger.snapshot()}, contents...))
}

// volatileLog is the log of a run that keeps nothing. If a batch may have to be
// undone, it holds the records in memory, and otherwise it drops them.
type volatileLog struct {
	id    string
	keeps bool

	mu      sync.Mutex
	records []store.Record
	bytes   int64
}

func newVolatileLog(keeps bool) *volatileLog { return &volatileLog{id: rand.Text(), keeps: keeps} }

func (v *volatileLog) Append(record store.Record) *store.Commit {
	if !v.keeps {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	record = slices.Clone(record)
	for i := range record {
		record[i].Data = slices.Clone(record[i].Data)
		v.bytes += int64(len(record[i].Data))
	}
	v.records = append(v.records, record)
	return nil
}

func (v *volatileLog) Replay(visit func(store.Record) error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, record := range v.records {
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}

func (v *volatileLog) LogBytes() int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.bytes
}

func (v *volatileLog) Compact(snapshot []store.Record) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.records, v.bytes = snapshot, 0
}

func (v *volatileLog) AppendUnsynced(record store.Record) *store.Commit { return v.Append(record) }

func (v *volatileLog) ID() string           { return v.id }
func (*volatileLog) Compacting() bool       { return false }
func (*volatileLog) AwaitCompaction() error { return nil }
func (*volatileLog) Close() error           { return nil }
