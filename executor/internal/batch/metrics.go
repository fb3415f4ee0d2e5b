package batch

import (
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/spout"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Metrics is told how one group is doing. It is called from many goroutines.
type Metrics interface {
	// Progress gives the last durable txid and the number of batches in flight. Busy is set
	// while the group has work that it has not got through.
	Progress(txid uint64, inFlight int, busy bool)
	// WaitingSince restarts the clock by which the group counts as stuck. A zero time stops it.
	WaitingSince(time.Time)
	// Emitted gives a spout's progress after it was asked for a batch.
	Emitted(s *topology.Spout, progress plugins.Progress, endless bool)
	Measured(*topology.Spout, spout.Lag)
	// Committed reports a durable batch. Its counts are nil if it only moved positions.
	Committed(counts *Counts, latency time.Duration)
	Retried()
}

// Counts is what was counted of one batch.
type Counts struct {
	pipeline.Counts
	Nodes      []pipeline.NodeCounts
	Bytes      map[*topology.Spout]int
	Watermarks map[*topology.Spout]int64
	Sample     string // a rejected row, if there was one
	BadRows    []pipeline.BadRow
}

func (g *Group) countsOf(b *batch) *Counts {
	c := &Counts{Counts: b.run.Counts(), Bytes: map[*topology.Spout]int{}, Watermarks: b.run.Watermarks(), BadRows: b.run.BadRows()}
	for i := range g.Plan.Nodes {
		c.Nodes = append(c.Nodes, b.run.NodeCounts(i))
	}
	for s, e := range b.emitted {
		c.Bytes[s] = e.Bytes
		c.Nodes[slices.Index(g.Plan.Nodes, s.Node)].Busy += e.Took
	}
	if sample, found := b.run.RejectedSample(); found {
		c.Sample = sample
	}
	return c
}

func (g *Group) reportEmitted(s *topology.Spout, e *spout.Emitted) {
	progress := spout.Progress(e.Source)
	if g.Replay != nil && progress == plugins.CaughtUp { // it gives this run no more
		progress = plugins.Finished
	}
	g.Metrics.Emitted(s, progress, e.Source.Endless && !e.Replayed && g.Replay == nil)
}

func (g *Group) reportProgress() {
	c := g.coordinator
	if c.failures == 0 {
		g.setRetried("")
	}
	g.Metrics.Progress(c.committed, c.inFlight, c.inFlight > 0 || c.failures > 0 || g.unreachable)
}

func (g *Group) reportRetry(txid uint64, attempt int, cause error) {
	g.Metrics.Retried()
	g.setRetried(fmt.Sprintf("batch %d of %s", txid, g.Plan.ID))
	g.Supervisor.ReportRetry(g.retried, attempt, max(0, time.Until(g.coordinator.retryAt)), cause)
}

// setRetried ends the outage of the batch that was being retried, unless it is the one named.
func (g *Group) setRetried(batch string) {
	if g.retried != batch {
		g.Supervisor.EndOutage(g.retried)
		g.retried = batch
	}
}
