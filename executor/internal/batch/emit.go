package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// emit asks the spouts for the next txid, and starts it if it has input or something to commit.
func (g *Group) emit(ctx context.Context) {
	b := &batch{txid: g.coordinator.next, began: time.Now(), emitted: map[*topology.Spout]*spout.Emitted{}}
	stopping := ctx.Err() != nil
	if !g.hasDrained() {
		if err := g.collect(ctx, b, stopping); err != nil {
			b.release()
			g.emitFailed(err, !stopping && ctx.Err() != nil)
			return
		}
		g.sources = g.sources.After(b.emitted, g.SpoutEnv.Drain && g.Replay == nil)
		g.progress = g.sources.Progress()
	}
	hasInput, mustCommit := false, false
	for s, e := range b.emitted {
		hasInput = hasInput || len(e.Pieces) > 0
		mustCommit = mustCommit || len(e.Updates) > 0 || e.Reserved
		g.reportEmitted(s, e)
	}
	b.recomputes = g.recomputesWith(b.txid)
	runs := hasInput || ctx.Err() == nil && g.needsBatch() || b.recomputes && (mustCommit || g.progress != plugins.Ready)
	runs = runs || ctx.Err() == nil && g.isReplayAtEnd() && !g.endedReplay
	g.idle = !runs && !mustCommit
	if g.idle {
		g.coordinator.foundNothing()
	} else {
		g.start(b, runs)
	}
	g.emptied, g.unreachable = g.idle && stopping, g.idle && !stopping && g.sources.HasInput()
	if g.progress != plugins.Ready && g.caughtUpAt == nil && ctx.Err() == nil {
		g.caughtUpAt = new(g.coordinator.next - 1)
		g.checkCaughtUp()
	}
}

func (g *Group) isReplayAtEnd() bool { return g.Replay != nil && g.progress != plugins.Ready }

// hasDrained reports whether a drain has all its input. Asking the spouts again
// would keep it going for as long as anything comes in during each commit.
func (g *Group) hasDrained() bool { return g.SpoutEnv.Drain && g.caughtUpAt != nil }

// collect asks each spout for its input. A group that is stopping takes only the
// messages that rich spouts have already queued.
func (g *Group) collect(ctx context.Context, b *batch, stopping bool) error {
	g.updateAligner()
	replay := slices.ContainsFunc(g.spouts, func(executor spout.Executor) bool { return spout.Replays(executor, b.txid) })
	share := max(1, g.Settings.MaxBytes/max(1, g.sources.CountUnfinished()))
	for i, s := range g.Plan.Spouts {
		if stopping && s.Kind != topology.RichSpout {
			continue
		}
		limit := plugins.Limit{Bytes: share, Rows: s.BatchSize}
		heldBack := g.aligner.HoldsBack(s, replay)
		if heldBack {
			limit.Bytes = 0
		}
		err := supervise.Guard(func() error {
			began := time.Now()
			e, err := g.spouts[i].Emit(ctx, b.txid, limit)
			if err == nil {
				e.Took = time.Since(began)
				b.emitted[s] = &e
				g.sources.CompleteReplay(s, &e)
				g.aligner.Observe(s, &e, heldBack)
			}
			return err
		})
		if errors.As(err, new(*plugins.BadRecord)) {
			return err // it names its own place
		} else if err != nil {
			return fmt.Errorf("%s: %w", spout.Label(s.Name), err)
		}
	}
	return nil
}

// updateAligner gives the aligner the watermarks of the last batch that is sure to be
// applied by now. Using a later one would make the bounds of batches depend on timing.
func (g *Group) updateAligner() {
	if len(g.unaligned) < maxUnapplied {
		return
	}
	oldest := g.unaligned[0]
	<-oldest.applied
	if oldest.logged {
		g.aligner.Watermarks = oldest.watermarks
	}
	g.unaligned = g.unaligned[1:]
}

func (g *Group) emitFailed(err error, interrupted bool) {
	switch {
	case interrupted && (errors.Is(err, context.Canceled) || plugins.IsTemporary(err)):
		// No rewind is needed, since a group that is stopping reads no more.
	case plugins.IsTemporary(err):
		g.reportRetry(g.coordinator.next, g.coordinator.emitFailed(time.Now()), err)
	default:
		g.fail(g.coordinator.next, err)
	}
}

// needsBatch reports whether an operator needs a batch that has no input. That can
// only be told once the batches before have changed its state.
func (g *Group) needsBatch() bool {
	if len(g.inFlight) > 0 {
		return false
	}
	due, waiting := g.Tables.Timers()
	return due != 0 && due <= time.Now().UnixNano() || waiting && !g.sources.Equal(g.ranSources)
}

// checkCaughtUp lets the groups that wait for this one start. Input that has ended does
// not count until Run returns, since its windows are yet to close. Nor has a group caught up
// while an operator has output left for the next batch.
func (g *Group) checkCaughtUp() {
	if g.caughtUpAt == nil || g.progress == plugins.Finished || g.coordinator.committed < *g.caughtUpAt {
		return
	}
	select {
	case <-g.caughtUp:
	default:
		if due, _ := g.Tables.Timers(); due != state.AtOnce {
			g.markCaughtUp()
		}
	}
}
