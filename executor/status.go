package executor

import (
	"time"

	"tridentctl/plugins"
	"tridentctl/topology"
)

// Summary counts what this run has committed.
type Summary struct {
	Rows, Batches int64
	// Skipped and DeadLetters count the bad rows that on_error dealt with in either way.
	Skipped, DeadLetters int64
	Late                 int64
	Retries              int64 // of batches, deliveries and connections
}

// Status is a run at one moment. Counts are of this run's committed batches, and
// lists are in the plan's order.
type Status struct {
	Summary
	Groups []GroupStatus // those that commit
	Spouts []SpoutStatus // theirs
	States []StateStatus
	Sinks  []SinkStatus
	// Emitted counts the tuples that each node of those groups has passed on.
	Emitted map[*topology.Node]int64
	Errors  []RecentError // the last few that were retried, oldest first
}

// GroupStatus is how a batch group is doing.
type GroupStatus struct {
	ID               string
	Txid             uint64 // the last that is durable
	Batches, Retries int64
	InFlight         int
	// WaitingSince is when the group last got a batch through, or began to try. It is
	// zero while the group has nothing to do.
	WaitingSince time.Time
}

// SpoutStatus is how far a spout has been read.
type SpoutStatus struct {
	Name        string
	Group       string
	Rows, Bytes int64
	Progress    plugins.Progress
	Endless     bool             // it has been known to wait for input, or may get new partitions
	Backlog     *plugins.Backlog // nil if it cannot tell
	Watermark   time.Time        // zero if it has none
}

// StateStatus is the size of a state that a stream writes.
type StateStatus struct {
	Name  string
	Keys  int
	Bytes int64 // about, in stored form; measured every few seconds
}

// SinkStatus is the committed output that a sink has yet to take.
type SinkStatus struct {
	Name           string
	OwedDeliveries int
	OwedBytes      int64
}

// RecentError is a failure that was retried.
type RecentError struct {
	Time          time.Time
	What, Message string
}

const (
	// backlogPatience is how long Status waits for a busy group before using its last figures.
	backlogPatience = 50 * time.Millisecond
	sizeInterval    = 5 * time.Second
)

// Summary returns the counts so far.
func (e *Engine) Summary() Summary {
	e.tally.mu.Lock()
	defer e.tally.mu.Unlock()
	return e.tally.summary
}

// Status may be called from any goroutine, a few times a second.
func (e *Engine) Status() Status {
	for _, g := range e.groups {
		g.refreshBacklogs()
	}
	status := e.tally.status()
	status.States = e.stateSizes()
	for _, sink := range e.plan.Sinks {
		if c := e.couriers[sink]; c != nil {
			status.Sinks = append(status.Sinks, c.status())
		}
	}
	return status
}

func (g *group) refreshBacklogs() {
	if !g.running.Load() {
		return
	}
	answered, patience := make(chan struct{}), time.After(backlogPatience)
	select {
	case g.asks <- answered:
	case <-patience:
		return
	}
	select {
	case <-answered:
	case <-patience:
	}
}

// stateSizes gives the last figures while a batch has the contents, since it may be stuck.
func (e *Engine) stateSizes() []StateStatus {
	t := e.tally
	t.sizesMu.Lock()
	defer t.sizesMu.Unlock()
	if e.mu.TryRLock() {
		defer e.mu.RUnlock()
		weigh := time.Since(t.weighed) >= sizeInterval
		for i := range t.sizes {
			if e.broken != nil {
				break
			}
			rows := e.contents.State(t.written[i])
			if keys := rows.Len(); weigh || t.sizes[i].Keys == 0 && keys > 0 {
				t.sizes[i].Bytes, t.weighed = rows.EstimateBytes(), time.Now()
			}
			t.sizes[i].Keys = rows.Len()
		}
	}
	return append([]StateStatus(nil), t.sizes...)
}
