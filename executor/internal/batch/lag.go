package batch

import (
	"context"
	"time"

	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/supervise"
)

const (
	// lagPatience is how long MeasureLag waits for a busy group, whose last measurement then stands.
	lagPatience = 50 * time.Millisecond
	// earlyListDelay is how long a group's start is held up before it lists its input to learn the lag.
	earlyListDelay = time.Second
)

// MeasureLag has the group's goroutine measure each spout's lag, since a source may only
// be called from one goroutine at a time. It may be called from any.
func (g *Group) MeasureLag() {
	if !g.running.Load() {
		return
	}
	measured, patience := make(chan struct{}), time.After(lagPatience)
	select {
	case g.lagRequests <- measured:
	case <-patience:
		return
	}
	select {
	case <-measured:
	case <-patience:
	}
}

func (g *Group) measureLag() {
	for i := range g.spouts {
		g.measureSpout(i)
	}
}

func (g *Group) measureSpout(i int) {
	if lag, known := g.spouts[i].Lag(); known {
		g.Metrics.Measured(g.Plan.Spouts[i], lag)
	}
}

// awaitWithLag waits for something that the group needs before it can start. If that takes
// long, as when a sink is down, it lists its input without reading any, and reports the lag.
func (g *Group) awaitWithLag(ctx context.Context, ready, giveUp <-chan struct{}) (isReady bool) {
	ticker := time.NewTicker(earlyListDelay)
	defer ticker.Stop()
	listed := make([]bool, len(g.spouts))
	for {
		select {
		case <-ready:
			return true
		case <-giveUp:
			return false
		case <-ticker.C:
			for i := range listed {
				listed[i] = listed[i] || g.listEarly(ctx, i)
			}
		case measured := <-g.lagRequests:
			for i := range listed {
				if listed[i] {
					g.measureSpout(i)
				}
			}
			close(measured)
		}
	}
}

// listEarly reports whether it could list a spout's partitions. A failure will come again
// when the group starts, and is dealt with there.
func (g *Group) listEarly(ctx context.Context, i int) bool {
	executor := g.spouts[i]
	lister, lists := executor.(spout.Lister)
	if !lists {
		return false
	}
	return supervise.Guard(func() error {
		if err := g.open(ctx, executor); err != nil {
			return err
		}
		executor.Rewind(g.Log.Spout(g.Plan.Spouts[i].Name))
		return lister.List(ctx)
	}) == nil
}
