package executor

import (
	"context"
	"errors"
	"fmt"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
)

// pledge is a record on its way to the log, and the output that it owes.
type pledge struct {
	commit  *store.Commit
	parcels []*parcel
}

// commit applies a batch to the contents and queues its one record: positions, state
// changes, memories and output. A batch that only moves positions has no run.
func (e *Engine) commit(positions store.Record, run *pipeline.Run, keep *stash) (pledge, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.broken != nil {
		return pledge{}, e.broken
	}
	if run == nil {
		return e.logLocked(positions, nil), nil
	}
	if err := run.Apply(e.contents); err != nil {
		return pledge{}, e.undo(err)
	}
	record := positions
	for _, change := range run.Changes() {
		before := len(record)
		for shard := range state.Shards {
			record = appendParts(record, contentsKind, e.contents.changed(change).name, change.Delta.Encoded(shard))
		}
		if change.Sink != nil && (len(record) > before || !e.stored) {
			e.reporters[change.Sink].changed.raise()
		}
	}
	for _, change := range run.OperatorChanges() {
		record = appendParts(record, contentsKind, change.Descriptor.Name, change.Parts...)
	}
	outputs := run.Outputs()
	keep.adopt(record, outputs)
	run.Release()
	return e.logLocked(record, outputs), nil
}

// logLocked adds deliveries to a record and queues both. The write lock keeps the
// log, the contents and each sink's deliveries in one order.
func (e *Engine) logLocked(record store.Record, outputs []pipeline.Output) pledge {
	parcels := make([]*parcel, len(outputs))
	for i, output := range outputs {
		parcels[i] = e.couriers[output.Sink].pack(output.Parts)
		record = appendDelivery(record, output.Sink.Name, parcels[i].Delivery)
	}
	commit := e.log.Append(record)
	e.lastCommit = commit
	for i, output := range outputs {
		e.couriers[output.Sink].send(parcels[i], commit)
	}
	if err := e.compactIfDue(); err != nil {
		e.fail(err)
	}
	return pledge{commit, parcels}
}

// undo deals with contents that may hold a part of a failed batch. They
// are loaded again from the log; without one, nobody may see them any more.
func (e *Engine) undo(cause error) error {
	if e.stored {
		r := newRecovery(e.contents, e.options.Workers, true)
		err := e.log.records.Replay(func(record store.Record) error { return r.replay(context.Background(), record) })
		if err == nil {
			return cause
		}
		cause = fmt.Errorf("cannot undo a batch that failed with %q: %w", cause.Error(), err)
	}
	e.broken = errors.New(cause.Error()) // never temporary
	return e.broken
}
