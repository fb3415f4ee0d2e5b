package batch

import (
	"fmt"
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
	Emitted    []int64 // tuples, by node
	Bytes      map[*topology.Spout]int
	Watermarks map[*topology.Spout]int64
	Sample     string // a rejected row, if there was one
}

func (g *Group) countsOf(b *batch) *Counts {
	c := &Counts{Counts: b.run.Counts(), Emitted: make([]int64, len(g.Plan.Nodes)), Bytes: map[*topology.Spout]int{}, Watermarks: b.run.Watermarks()}
	for i := range c.Emitted {
		c.Emitted[i] = b.run.Emitted(i)
	}
	for s, e := range b.emitted {
		c.Bytes[s] = e.Bytes
	}
	if sample, found := b.run.RejectedSample(); found {
		c.Sample = sample
	}
	return c
}

func (g *Group) reportProgress() {
	c := g.coordinator
	g.Metrics.Progress(c.committed, c.inFlight, c.inFlight > 0 || c.failures > 0 || g.unreachable)
}

func (g *Group) reportRetry(txid uint64, attempt int, cause error) {
	g.Metrics.Retried()
	g.Supervisor.ReportRetry(fmt.Sprintf("batch %d of %s", txid, g.Plan.ID), attempt, max(0, time.Until(g.coordinator.retryAt)), cause)
}
