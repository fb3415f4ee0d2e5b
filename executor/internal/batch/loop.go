package batch

import (
	"context"
	"errors"
	"slices"
	"time"

	"tridentctl/executor/internal/spout"
	"tridentctl/plugins"
)

// step does the next thing, waiting if there is none yet, and reports whether the group is done.
func (g *Group) step(ctx context.Context) (done bool) {
	g.handleQueued()
	stopping, empty := ctx.Err() != nil, len(g.inFlight) == 0
	switch {
	case g.failure != nil, stopping && (g.coordinator.failing || g.emptied):
		if !empty {
			g.Supervisor.Stop() // or a sink that is down would keep a failed run alive
			g.await(nil, time.Time{})
		}
		return empty
	case g.idle && !stopping:
		return g.awaitInput(ctx)
	}
	urgent := stopping || g.isAtEnd() || spout.IsUrgent(g.spouts)
	switch next := g.coordinator.decide(time.Now(), urgent); next.action {
	case rewind:
		g.rewind()
	case emit:
		g.emit(ctx)
	case wait:
		if !stopping {
			g.await(ctx.Done(), next.until)
		} else if !empty {
			g.await(nil, time.Time{})
		}
		return stopping && empty // a stop ends the pause before a retry
	}
	return false
}

// awaitInput waits for a sign of input or for a timer, and reports whether the input is at its end.
func (g *Group) awaitInput(ctx context.Context) (done bool) {
	if len(g.inFlight) == 0 && g.isAtEnd() {
		return true
	}
	var until time.Time
	if len(g.inFlight) == 0 {
		if due, _ := g.Tables.Timers(); due != 0 {
			until = time.Unix(0, due)
		}
	}
	if poll := time.Now().Add(readyPoll); g.progress == plugins.Ready && (until.IsZero() || poll.Before(until)) {
		until = poll
	}
	g.await(ctx.Done(), until)
	g.idle = false
	return false
}

func (g *Group) isAtEnd() bool {
	return g.progress == plugins.Finished || g.SpoutEnv.Drain && g.progress == plugins.CaughtUp
}

// await waits for one event, sign of input or deadline; a zero time is none.
func (g *Group) await(stop <-chan struct{}, until time.Time) {
	g.reportProgress()
	var alarm <-chan time.Time
	if !until.IsZero() {
		alarm = time.After(time.Until(until))
	}
	select {
	case e := <-g.events:
		g.handle(e)
	case measured := <-g.lagRequests:
		g.measureLag()
		close(measured)
	case <-g.wake:
		g.idle = false
	case <-stop:
	case <-alarm:
	}
}

// handleQueued deals with the events and requests that are already there.
func (g *Group) handleQueued() {
	for {
		select {
		case e := <-g.events:
			g.handle(e)
		case measured := <-g.lagRequests:
			g.measureLag()
			close(measured)
		default:
			return
		}
	}
}

func (g *Group) handle(e event) {
	switch e.stage {
	case applied:
		g.coordinator.applied()
		if b := e.batch; b.logged && b.run != nil {
			g.spareRuns, b.run = append(g.spareRuns, b.run), nil
		}
	case durable:
		g.succeedUpTo(e.batch.txid)
	case completed:
		g.complete(e.batch, e.err)
	}
}

// succeedUpTo tells the spouts of each durable txid in order. Batches that share an fsync
// may report in any order.
func (g *Group) succeedUpTo(txid uint64) {
	for _, b := range g.inFlight {
		if b.txid <= g.coordinator.committed || b.txid > txid {
			continue
		}
		g.coordinator.durable(b.txid)
		for i, s := range g.Plan.Spouts {
			if b.emitted[s] != nil {
				g.spouts[i].Succeed(b.txid)
			}
		}
	}
	g.checkCaughtUp()
}

// complete takes a batch out of flight. If it failed, the later ones are given up.
func (g *Group) complete(b *batch, err error) {
	b.cancel()
	g.inFlight = slices.DeleteFunc(g.inFlight, func(other *batch) bool { return other == b })
	g.coordinator.completed()
	g.idle = false // it may have set a timer that needs another batch
	if err == nil {
		g.Metrics.WaitingSince(time.Now())
		if b.buffer != nil {
			g.spareBuffers = append(g.spareBuffers, b.buffer)
		}
		return
	}
	for _, later := range g.inFlight {
		if later.txid > b.txid {
			later.cancel()
		}
	}
	switch {
	case errors.Is(err, errAbandoned):
	case g.Supervisor.Grace.Err() != nil && errors.Is(err, context.Canceled):
		g.coordinator.failed(time.Now(), b.txid)
	case plugins.IsTemporary(err):
		g.reportRetry(b.txid, g.coordinator.failed(time.Now(), b.txid), err)
	default:
		g.fail(b.txid, err)
	}
}

// fail keeps the failure that is earliest in the input, since it may have caused the others.
func (g *Group) fail(txid uint64, err error) {
	if g.failure == nil || txid < g.failedAt {
		g.failure, g.failedAt = err, txid
	}
}
