package executor

import (
	"time"

	"tridentctl/executor/internal/pipeline"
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
	Groups    []GroupStatus // those that commit
	Spouts    []SpoutStatus // theirs
	States    []StateStatus
	Operators []OperatorInfo
	Sinks     []SinkStatus
	// Emitted counts the tuples that each node of those groups has passed on.
	Emitted map[*topology.Node]int64
	// LateAt counts the tuples that came to each node after their watermark.
	LateAt map[*topology.Node]int64
	// Busy is each node's time, summed over the workers. It is empty without Options.Timed.
	Busy map[*topology.Node]time.Duration
	// SinkBusy is the time that each sink's destination has taken, with a call that is under way.
	SinkBusy map[*topology.Sink]time.Duration
	Errors   []RecentError // the last few that were retried, oldest first
	// Outages has what is being retried now.
	Outages    []Outage
	BadRows    []BadRow // the last few, oldest first
	Replicated bool
	// ReplicaWaitingSince is when the oldest request that the replica has yet to answer began, or zero.
	ReplicaWaitingSince time.Time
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
	// Unmatched lists its paths while it waits for a file to match one.
	Unmatched string
}

// StateStatus is the size of a state that a stream writes.
type StateStatus struct {
	Name  string
	Keys  int
	Bytes int64 // about, in stored form; measured every few seconds
	// Estimated is set if the state is partly on disk, and Keys comes from a sample.
	Estimated bool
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

// Outage is something that is being retried, and has not worked since it first failed.
type Outage struct {
	What, Cause string
	Since       time.Time
}

// BadRow is a row that on_error dealt with. Long texts are cut short.
type BadRow struct {
	Time                 time.Time
	Where, Cause, Record string
}

func badRowOf(row pipeline.BadRow) BadRow {
	return BadRow{time.Now(), row.Where, row.Cause, row.Record}
}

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
	for _, outage := range e.supervisor.Outages() {
		status.Outages = append(status.Outages, Outage(outage))
	}
	if e.replica != nil {
		status.Replicated, status.ReplicaWaitingSince = true, e.replica.WaitingSince()
	}
	status.States = e.stateSizes()
	status.Operators, _ = e.Operators() // it fails only once the engine is closed
	for _, sink := range e.plan.Sinks {
		if deliveries, bytes, streams := e.outbox.Pending(sink); streams {
			status.Sinks = append(status.Sinks, SinkStatus{sink.Name, deliveries, bytes})
		}
	}
	return status
}

func (e *Engine) stateSizes() (sizes []StateStatus) {
	for _, s := range e.plan.States {
		if table := e.catalog.State(s); table != nil {
			size := e.catalog.Size(table, e.hasRun.Load())
			sizes = append(sizes, StateStatus{s.Name, size.Keys, size.Bytes, size.Estimated})
		}
	}
	return sizes
}
