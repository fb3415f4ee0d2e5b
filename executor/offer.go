package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/topology"
)

// offer asks the spouts for the next txid, and starts it if there is reason to.
func (g *group) offer(ctx context.Context) {
	b := &batch{txid: g.coordinator.next, began: time.Now(), shares: map[*topology.Spout]*share{}}
	stopping := ctx.Err() != nil
	if !g.hasDrained() {
		if err := g.collect(ctx, b, stopping); err != nil {
			b.release()
			g.emitFailed(err, !stopping && ctx.Err() != nil)
			return
		}
		g.sources = g.sources.after(b.shares, g.engine.options.Drain)
		g.progress = g.sources.progress()
	}
	hasInput, mustCommit := false, false
	for _, s := range b.shares {
		hasInput = hasInput || len(s.pieces) > 0
		mustCommit = mustCommit || len(s.moves) > 0 || s.reserved
	}
	runs := hasInput || ctx.Err() == nil && g.needsBatch()
	if g.dry = !runs && !mustCommit; g.dry {
		g.coordinator.foundNothing()
	} else {
		g.start(b, runs)
	}
	g.emptied, g.starved = g.dry && stopping, g.dry && !stopping && g.sources.owesInput()
	g.engine.tally.offered(b)
	if g.progress != plugins.Ready && g.caughtUpAt == nil && ctx.Err() == nil {
		g.caughtUpAt = new(g.coordinator.next - 1)
		g.checkCaughtUp()
	}
}

// hasDrained reports whether a drain has all its input. Asking the spouts again
// would keep it going for as long as anything comes in during each commit.
func (g *group) hasDrained() bool { return g.engine.options.Drain && g.caughtUpAt != nil }

// collect fills in the batch's shares. A group that is stopping takes only the
// messages that rich spouts have already queued.
func (g *group) collect(ctx context.Context, b *batch, stopping bool) error {
	g.pacer.advance()
	replay := slices.ContainsFunc(g.spouts, func(s spoutExecutor) bool {
		partitioned, records := s.(*partitionedExecutor)
		return records && partitioned.firstCutFrom(b.txid) >= 0
	})
	for i, spout := range g.plan.Spouts {
		if stopping && spout.Kind != topology.RichSpout {
			continue
		}
		limit := plugins.Limit{Bytes: max(1, g.engine.plan.Batch.MaxBytes/len(g.spouts)), Rows: spout.BatchSize}
		heldBack := g.pacer.holdsBack(spout, replay)
		if heldBack {
			limit.Bytes = 0
		}
		err := guard(func() error {
			s, err := g.spouts[i].emit(ctx, b.txid, limit)
			if err == nil {
				if s.replayed {
					s.source = unread(s.source, g.sources[spout])
				}
				b.shares[spout] = &s
				g.pacer.gave(spout, &s, heldBack)
			}
			return err
		})
		if bad := (*plugins.BadRecord)(nil); errors.As(err, &bad) {
			return err
		} else if err != nil {
			return fmt.Errorf("%s: %w", spoutLabel(spout.Name), err)
		}
	}
	return nil
}

func (g *group) emitFailed(err error, interrupted bool) {
	switch {
	case interrupted && (errors.Is(err, context.Canceled) || plugins.IsTemporary(err)):
		// The spouts whose shares were dropped are not asked again.
	case plugins.IsTemporary(err):
		g.noteRetry(g.coordinator.next, g.coordinator.emitFailed(time.Now()), err)
	default:
		g.fail(g.coordinator.next, err)
	}
}

func (g *group) noteRetry(txid uint64, attempt int, cause error) {
	g.engine.tally.groupRetried(g.plan)
	who := fmt.Sprintf("batch %d of %s", txid, g.plan.ID)
	g.engine.noteRetry(who, attempt, max(0, time.Until(g.coordinator.retryAt)), cause)
}

// needsBatch reports whether a memory needs a batch that has no input. That can
// only be told once the batches before have changed it.
func (g *group) needsBatch() bool {
	if len(g.flights) > 0 {
		return false
	}
	due, waiting := g.outlook()
	return due != 0 && due <= time.Now().UnixNano() || waiting && !g.sources.equal(g.shown)
}

// checkCaughtUp leaves out input that has ended, since its windows are yet to close.
func (g *group) checkCaughtUp() {
	if g.caughtUpAt != nil && g.progress != plugins.Finished && g.coordinator.committed >= *g.caughtUpAt {
		g.markCaughtUp()
	}
}
