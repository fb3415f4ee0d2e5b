package batch

import (
	"slices"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/supervise"
)

// recomputeAhead works stale tables out again before any input is read, if that is how the
// group's Recompute is planned. It uses no txid, so the spouts see no gap in theirs.
func (g *Group) recomputeAhead() error {
	if g.Recompute == nil || g.Recompute.Only == nil {
		return nil
	}
	b := &batch{began: time.Now(), run: g.newRun(), buffer: newRecordBuffer(), recomputes: true}
	input := pipeline.Batch{Context: g.Supervisor.Grace, Txid: g.StoredTxid(), Now: b.began.UnixNano()}
	g.Recompute.Configure(&input)
	if err := supervise.Guard(func() error { return g.prepare(b, input) }); err != nil {
		return err
	}
	future, err := g.apply(b, slices.Clone(g.Signatures))
	if err != nil {
		return err
	}
	g.afterCommit(b)
	if err := future.Commit.Wait(); err != nil {
		return err
	}
	g.Metrics.Committed(b.counts, time.Since(b.began))
	return nil
}

// recomputesWith reports whether stale tables are worked out again in the batch of a txid.
func (g *Group) recomputesWith(txid uint64) bool {
	return g.Recompute != nil && g.Recompute.Only == nil && txid == g.firstTxid
}
