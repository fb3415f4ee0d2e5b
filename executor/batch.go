package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"tridentctl/executor/internal/operator/read"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/topology"
)

var errAbandoned = errors.New("an earlier batch failed")

// batch is one attempt at a txid. It has a goroutine of its own, and tells its
// group how far it has come.
type batch struct {
	txid   uint64
	began  time.Time
	shares map[*topology.Spout]*share
	run    *pipeline.Run // until it is applied; nil if it only moves positions
	stash  *stash        // if it has a run
	cancel context.CancelFunc

	previous *batch
	applied  chan struct{} // closed once it has had its turn at the contents
	logged   bool          // and this is then set if its record is queued

	reaches map[*topology.Spout]read.Watermark // as its turn left them, if its group has paced spouts
}

type event struct {
	batch *batch
	stage stage
	err   error // if landed
}

type stage uint8

const (
	applied stage = iota
	durable
	landed
)

func (b *batch) release() {
	for _, s := range b.shares {
		s.release()
	}
}

func (g *group) start(b *batch, runs bool) {
	g.coordinator.started(b.began, g.progress == plugins.Ready)
	g.now = max(g.now, b.began.UnixNano())
	input := pipeline.Batch{Txid: b.txid, Now: g.now, Sources: g.sources, Input: map[*topology.Spout][]pipeline.Piece{}}
	input.Context, b.cancel = context.WithCancel(g.engine.grace)
	for spout, s := range b.shares {
		input.Input[spout] = s.pieces
	}
	if runs {
		b.run, b.stash, g.shown = takeSpare(&g.spareRuns, g.newRun), takeSpare(&g.spareStashes, newStash), g.sources
	}
	if len(g.flights) > 0 {
		b.previous = g.flights[len(g.flights)-1]
		input.Turn = b.previous.applied
	}
	b.applied = make(chan struct{})
	g.flights = append(g.flights, b)
	g.pacer.started(b)
	go func() { g.events <- event{b, landed, g.fly(b, input)} }()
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

func (g *group) newRun() *pipeline.Run {
	e := g.engine
	return g.program.NewRun(pipeline.Options{Workers: e.workers, Stored: e.stored, Log: e.options.Log})
}

// fly takes a batch from its input to the delivery of its output. Only its turn at
// the contents keeps the order of txids; all else overlaps with other batches.
func (g *group) fly(b *batch, input pipeline.Batch) error {
	err := guard(func() error { return g.prepare(b, input) })
	if b.previous != nil {
		if <-b.previous.applied; !b.previous.logged {
			err = errAbandoned
		}
		b.previous = nil
	}
	if err == nil && b.run == nil {
		g.program.StartAt(b.txid + 1) // the program never sees this txid
	}
	var p pledge
	var counted *figures
	if err == nil {
		err = guard(func() (err error) {
			if p, err = g.engine.commit(g.positions(b), b.run, b.stash); err == nil && b.run != nil {
				counted = figuresOf(g.plan, b.run)
			}
			return err
		})
	}
	b.logged = err == nil
	if b.logged {
		g.signatures = nil
	}
	if b.logged && len(g.pacer.spouts) > 0 {
		b.reaches = g.reaches()
	}
	close(b.applied)
	g.events <- event{batch: b, stage: applied}
	if err != nil {
		return err
	}
	if err := p.commit.Wait(); err != nil {
		return err
	}
	if counted != nil {
		g.engine.tally.committed(g.plan, b.shares, counted)
		if counted.hasSample {
			g.engine.warnOfSkipping(counted.sample)
		}
	}
	if committed := g.engine.options.Committed; committed != nil {
		committed(g.plan.ID, time.Since(b.began))
	}
	g.events <- event{batch: b, stage: durable}
	for _, parcel := range p.parcels {
		if !parcel.await() {
			b.stash = nil // the ledger still refers to it
		}
	}
	return nil
}

func (g *group) prepare(b *batch, input pipeline.Batch) (err error) {
	defer b.release()
	if b.run == nil {
		return nil
	}
	if input.Tables, err = g.engine.tablesFor(input.Context, g.program); err != nil {
		return err
	}
	return b.run.Prepare(input)
}

func (g *group) positions(b *batch) store.Record {
	record := slices.Clone(g.signatures)
	for _, spout := range g.plan.Spouts {
		var moves []move
		if s := b.shares[spout]; s != nil {
			moves = s.moves
		}
		record = append(record, positionsSection(spout.Name, b.txid, moves))
	}
	return record
}

func (g *group) handle(e event) {
	switch e.stage {
	case applied:
		g.coordinator.applied()
		if b := e.batch; b.logged && b.run != nil {
			g.spareRuns, b.run = append(g.spareRuns, b.run), nil
		}
	case durable:
		g.succeedUpTo(e.batch.txid)
	case landed:
		g.land(e.batch, e.err)
	}
}

// succeedUpTo tells the spouts in order, although batches that share an fsync report in any.
func (g *group) succeedUpTo(txid uint64) {
	for _, b := range g.flights {
		if b.txid <= g.coordinator.committed || b.txid > txid {
			continue
		}
		g.coordinator.durable(b.txid)
		for i, spout := range g.plan.Spouts {
			if b.shares[spout] != nil {
				g.spouts[i].succeed(b.txid)
			}
		}
	}
	g.checkCaughtUp()
}

func (g *group) land(b *batch, err error) {
	b.cancel()
	g.flights = slices.DeleteFunc(g.flights, func(other *batch) bool { return other == b })
	g.coordinator.landed()
	g.dry = false // it may have left a memory that needs another batch
	if err == nil {
		g.engine.tally.waitFrom(g.plan, time.Now())
		if b.stash != nil {
			g.spareStashes = append(g.spareStashes, b.stash)
		}
		return
	}
	for _, later := range g.flights {
		if later.txid > b.txid {
			later.cancel()
		}
	}
	switch {
	case errors.Is(err, errAbandoned):
	case g.engine.grace.Err() != nil && errors.Is(err, context.Canceled):
		g.coordinator.failed(time.Now(), b.txid)
	case plugins.IsTemporary(err):
		g.noteRetry(b.txid, g.coordinator.failed(time.Now(), b.txid), err)
	default:
		g.fail(b.txid, err)
	}
}

// fail keeps the failure that is earliest in the input, since it may have caused the others.
func (g *group) fail(txid uint64, err error) {
	if g.failure == nil || txid < g.failedAt {
		g.failure, g.failedAt = err, txid
	}
}
