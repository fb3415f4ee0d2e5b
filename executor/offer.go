package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"tridentctl/executor/internal/operator"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// offer asks the spouts for the next txid, and starts it if there is reason to.
func (g *group) offer(ctx context.Context) {
	b := &batch{txid: g.coordinator.next, began: time.Now(), shares: map[*topology.Spout]*share{}}
	if err := g.collect(ctx, b); err != nil {
		b.release()
		g.emitFailed(ctx, err)
		return
	}
	sources := g.sources(b)
	g.progress = plugins.Finished
	hasInput, mustCommit := false, false
	for _, s := range b.shares {
		g.progress = min(g.progress, progress(s.source))
		hasInput = hasInput || len(s.pieces) > 0
		mustCommit = mustCommit || len(s.moves) > 0 || s.reserved
	}
	runs := hasInput || ctx.Err() == nil && g.needsBatch(sources)
	if runs || mustCommit {
		g.start(b, runs, sources)
	} else {
		g.coordinator.foundNothing()
		g.dry = true
	}
	g.engine.tally.offered(b)
	if g.progress == plugins.CaughtUp && g.caughtUpAt == nil && ctx.Err() == nil {
		g.caughtUpAt = new(g.coordinator.next - 1)
		g.checkCaughtUp()
	}
}

// collect fills in the batch's shares. A group that is stopping takes only the
// messages that rich spouts have already queued.
func (g *group) collect(ctx context.Context, b *batch) error {
	limit := plugins.Limit{Bytes: max(1, g.engine.plan.Batch.MaxBytes/len(g.spouts))}
	stopping := ctx.Err() != nil
	for i, spout := range g.plan.Spouts {
		if stopping && spout.Kind != topology.RichSpout {
			continue
		}
		limit.Rows = spout.BatchSize
		err := guard(func() error {
			s, err := g.spouts[i].emit(ctx, b.txid, limit)
			if err == nil {
				b.shares[spout] = &s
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

func (g *group) emitFailed(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || plugins.IsTemporary(err)):
		// The spouts whose shares were dropped are not asked again.
	case plugins.IsTemporary(err):
		g.noteRetry(g.coordinator.next, g.coordinator.emitFailed(time.Now()), err)
	default:
		g.failure = err
	}
}

func (g *group) noteRetry(txid uint64, attempt int, cause error) {
	g.engine.tally.groupRetried(g.plan)
	who := fmt.Sprintf("batch %d of %s", txid, g.plan.ID)
	g.engine.noteRetry(who, attempt, max(0, time.Until(g.coordinator.retryAt)), cause)
}

// sources says how far each spout has been read. One that sat out may have anything left.
func (g *group) sources(b *batch) map[*topology.Spout]operator.Source {
	sources := map[*topology.Spout]operator.Source{}
	for _, spout := range g.plan.Spouts {
		source := operator.Source{Partitions: []plugins.Partition{{Progress: plugins.Ready}}, Endless: true}
		if s := b.shares[spout]; s != nil {
			source = s.source
			source.Ended = progress(source) == plugins.Finished && !g.engine.options.Drain
		}
		sources[spout] = source
	}
	return sources
}

// needsBatch reports whether a memory needs a batch that has no input. That can
// only be told once the batches before have changed it.
func (g *group) needsBatch(sources map[*topology.Spout]operator.Source) bool {
	if len(g.flights) > 0 {
		return false
	}
	due, waiting := g.outlook()
	return due != 0 && due <= time.Now().UnixNano() || waiting && !maps.EqualFunc(sources, g.shown, sameSource)
}

func sameSource(a, b operator.Source) bool {
	return a.Ended == b.Ended && a.Endless == b.Endless && slices.Equal(a.Partitions, b.Partitions)
}

func (g *group) checkCaughtUp() {
	if g.caughtUpAt != nil && g.coordinator.committed >= *g.caughtUpAt {
		g.markCaughtUp()
	}
}
