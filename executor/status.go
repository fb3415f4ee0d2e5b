package executor

import (
	"time"

	"tridentctl/executor/internal/state"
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

// sizeInterval is how often the bytes of states are measured, which costs a pass over them.
const sizeInterval = 5 * time.Second

// Summary returns the counts so far.
func (e *Engine) Summary() Summary {
	e.metrics.mu.Lock()
	defer e.metrics.mu.Unlock()
	return e.metrics.summary
}

// Status may be called from any goroutine, a few times a second.
func (e *Engine) Status() Status {
	for _, g := range e.groups {
		g.MeasureLag()
	}
	status := e.metrics.status()
	status.States = e.stateSizes()
	for _, sink := range e.plan.Sinks {
		if deliveries, bytes, streams := e.outbox.Pending(sink); streams {
			status.Sinks = append(status.Sinks, SinkStatus{sink.Name, deliveries, bytes})
		}
	}
	return status
}

// stateSizes does not wait for a state that a batch is changing, but gives its last size.
func (e *Engine) stateSizes() (sizes []StateStatus) {
	m := e.metrics
	m.sizesMu.Lock()
	defer m.sizesMu.Unlock()
	for _, s := range e.plan.States {
		table := e.catalog.State(s)
		if table == nil {
			continue
		}
		size := m.sizes[s]
		size.Name = s.Name
		table.TryRead(func(rows *state.Keyed) {
			if !rows.Resident() {
				size = estimateSize(size, rows)
				return
			}
			keys := rows.Len()
			if time.Since(size.measuredAt) >= sizeInterval || size.Keys == 0 && keys > 0 {
				size.Bytes, size.measuredAt = rows.EstimateBytes(), time.Now()
			}
			size.Keys = keys
		})
		m.sizes[s], sizes = size, append(sizes, size.StateStatus)
	}
	return sizes
}

// estimateSize samples a state that is partly on disk, unless that was done lately.
func estimateSize(size stateSize, rows *state.Keyed) stateSize {
	if time.Since(size.measuredAt) < sizeInterval {
		return size
	}
	if keys, _, err := rows.EstimateLen(); err == nil { // a batch or a query reports the damage
		size.Keys, size.Bytes, size.measuredAt = keys, rows.DiskBytes(), time.Now()
	}
	return size
}

type stateSize struct {
	StateStatus
	measuredAt time.Time // of Bytes
}
