package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/sink"
	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// leastWarnedBytes is the size below which no record is worth a warning.
const leastWarnedBytes = 8 << 20

var errAbandoned = errors.New("an earlier batch failed")

// batch is one attempt at a txid. It has a goroutine of its own, and tells its
// group how far it has come.
type batch struct {
	txid       uint64
	began      time.Time
	emitted    map[*topology.Spout]*spout.Emitted
	run        *pipeline.Run // until it is applied; nil if the batch only moves positions
	buffer     *recordBuffer // if it has a run
	cancel     context.CancelFunc
	recomputes bool // it works stale tables out again

	stored bool // its changes go to a store

	previous *batch
	applied  chan struct{} // closed once it has had its turn at the tables
	// These are set before applied is closed.
	logged     bool             // its record is queued
	watermarks spout.Watermarks // as it left them, if the aligner is active
	counts     *Counts          // if it has a run
}

// event tells the group that a batch has reached a stage.
type event struct {
	batch *batch
	stage stage
	err   error // if it completed with a failure
}

type stage uint8

const (
	applied   stage = iota // it has had its turn at the tables
	durable                // its record is synced
	completed              // it has delivered its output, failed or been given up
)

func (b *batch) release() {
	for _, e := range b.emitted {
		e.Release()
	}
}

// start puts a batch in flight. Unless it runs the program, it only commits positions.
func (g *Group) start(b *batch, runs bool) {
	g.coordinator.started(b.began, g.progress == plugins.Ready)
	g.now = max(g.now, b.began.UnixNano())
	input := pipeline.Batch{Txid: b.txid, Now: g.now, Sources: g.sources, Input: map[*topology.Spout][]pipeline.Piece{}}
	input.Context, b.cancel = context.WithCancel(g.Supervisor.Grace)
	for s, e := range b.emitted {
		input.Input[s] = e.Pieces
	}
	if b.recomputes {
		g.Recompute.Configure(&input)
	}
	if g.Replay != nil {
		input.Replay, input.EndsReplay = g.Replay.Times, g.isReplayAtEnd()
	}
	if runs {
		g.endedReplay = input.EndsReplay
		b.stored = g.Tables.IsLogged()
		g.spareRuns = slices.DeleteFunc(g.spareRuns, func(run *pipeline.Run) bool { return b.stored && !run.StateBatch().Logged })
		b.run, b.buffer, g.ranSources = takeSpare(&g.spareRuns, g.newRun), takeSpare(&g.spareBuffers, newRecordBuffer), g.sources
	}
	if len(g.inFlight) > 0 {
		b.previous = g.inFlight[len(g.inFlight)-1]
		input.Turn = b.previous.applied
	}
	b.applied = make(chan struct{})
	g.inFlight = append(g.inFlight, b)
	if g.aligner.IsActive() {
		g.unaligned = append(g.unaligned, b)
	}
	go func() { g.events <- event{b, completed, g.execute(b, input)} }()
}

func takeSpare[T any](spares *[]T, create func() T) T {
	last := len(*spares) - 1
	if last < 0 {
		return create()
	}
	spare := (*spares)[last]
	*spares = slices.Delete(*spares, last, last+1)
	return spare
}

func (g *Group) newRun() *pipeline.Run {
	return g.Program.NewRun(pipeline.Options{
		Workers: g.Workers, Memory: g.Memory, Stored: g.Tables.NeedsParts(), Timed: g.Timed, Log: g.Supervisor.Log,
	})
}

// execute takes a batch from its input to the delivery of its output. Only its turn at
// the tables keeps the order of txids; all else overlaps with other batches.
func (g *Group) execute(b *batch, input pipeline.Batch) error {
	err := supervise.Guard(func() error { return g.prepare(b, input) })
	if b.previous != nil {
		<-b.previous.applied
		if !b.previous.logged {
			err = errAbandoned
		}
		b.previous = nil
	}
	var future sink.Future
	if err == nil {
		future, err = g.commit(b)
	}
	b.logged = err == nil
	if b.logged {
		g.afterCommit(b)
	}
	close(b.applied)
	g.events <- event{batch: b, stage: applied}
	if err != nil {
		return err
	}
	if err := future.Commit.Wait(); err != nil {
		return err
	}
	g.Metrics.Committed(b.counts, time.Since(b.began))
	g.events <- event{batch: b, stage: durable}
	if !future.AwaitDelivery() {
		b.buffer = nil // the log's metadata still refers to its bytes, so it cannot be reused
	}
	return nil
}

func (g *Group) prepare(b *batch, input pipeline.Batch) (err error) {
	defer b.release()
	if b.run == nil {
		return nil
	}
	input.Tables, err = g.static.Current(input.Context)
	if err != nil {
		return err
	}
	return b.run.Prepare(input)
}

// commit applies a batch to the tables and queues its one record, which has its positions,
// its changes and its output.
func (g *Group) commit(b *batch) (sink.Future, error) {
	record := slices.Clone(g.Signatures)
	for _, s := range g.Plan.Spouts {
		var updates []checkpoint.OffsetUpdate
		if e := b.emitted[s]; e != nil {
			updates = e.Updates
		}
		record = append(record, checkpoint.PositionsSection(s.Name, b.txid, updates))
	}
	if b.run == nil {
		g.Program.StartAt(b.txid + 1) // the program never sees this txid
		return g.Outbox.Append(record, nil), nil
	}
	return g.apply(b, append(record, g.endSections(b)...))
}

// apply adds a batch's changes and output to a record, and queues it.
func (g *Group) apply(b *batch, record store.Record) (future sink.Future, err error) {
	if b.stored {
		if err := g.Tables.Spill(); err != nil {
			return future, err
		}
	}
	err = g.Tables.Transact(func(tx *catalog.Transaction) error {
		if b.recomputes {
			tx.Rebuild(b.run)
		}
		record, err := tx.Apply(b.run, record)
		if err != nil {
			return err
		}
		outputs := b.run.Outputs()
		if g.Replay != nil {
			outputs = nil
		}
		if err := b.buffer.adopt(b.run, record); err != nil {
			return err
		}
		g.warnIfTooLarge(sizeOf(record, outputs))
		b.run.Release()
		b.counts = g.countsOf(b)
		return tx.Commit(record, func() *store.Commit {
			future = g.Outbox.Append(record, outputs)
			return future.Commit
		})
	})
	return future, err
}

// warnIfTooLarge tells once of a record that outgrows the share of all batches. A batch is sized by
// its input, before anything is known of its output.
func (g *Group) warnIfTooLarge(recordBytes int) {
	if share := g.Memory.BatchBytes(); int64(recordBytes) > max(share, leastWarnedBytes) && !g.warnedOfSize {
		g.warnedOfSize = true
		g.Supervisor.Log.Warn(fmt.Sprintf("one batch made %d MiB of output and changes, so the run may exceed --memory; "+
			"make batches smaller with batch.max_bytes, which comes to %d KiB now, or with the spout's batch_size", recordBytes>>20, g.Settings.MaxBytes>>10))
	}
}

// afterCommit does what needs the group's tables as this batch left them.
func (g *Group) afterCommit(b *batch) {
	g.Signatures = nil
	g.Supervisor.Fail(supervise.Guard(g.Tables.CompactIfDue))
	g.Supervisor.Fail(supervise.Guard(g.Tables.FitMemory))
	if g.aligner.IsActive() {
		b.watermarks = g.Tables.Watermarks()
	}
}
