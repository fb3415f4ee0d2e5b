package pipeline

import (
	"log/slog"
	"sync/atomic"

	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/state"
	"tridentctl/topology"
)

// Options configures a Run.
type Options struct {
	Workers *Workers
	Memory  *memory.Budget // or nil
	// Requests is set if the run answers DRPC requests. It is the share of them all.
	Requests *memory.Share
	// Stored is set if changes will be logged, and so need their stored form.
	Stored bool
	// Timed is set if NodeCounts is to have each node's time.
	Timed bool
	Log   *slog.Logger
}

// Run takes batches through a program, one at a time, and keeps its buffers from
// one to the next. What it returns is valid until the next Prepare.
type Run struct {
	program   *Program
	options   Options
	Operators []Operator    // by node
	stages    [][]*Instance // by node
	rejects   *rejects
	counts    []nodeCounts // by node
	watch     stopwatch    // of the goroutine that calls Prepare and Apply

	buffers     []*Buffer // in order of delivery
	sideOutputs int

	Batch        Batch
	timelines    map[*topology.Timeline]*timelineState
	states       States // during Apply
	endPostponed bool
	changes      []Change
	changelogs   []state.Changelog // by node

	// These are for DRPC requests.
	reader Reader
	held   atomic.Int64 // bytes
	grown  bool
}

// BufferBytes returns about the most that an operator should give out in one batch, if it has a choice.
func (r *Run) BufferBytes() int { return r.options.Memory.BufferBytes() }

// NewRun returns a run of the program.
func (p *Program) NewRun(options Options) *Run {
	r := &Run{program: p, options: options, stages: make([][]*Instance, len(p.nodes)), rejects: newRejects(p)}
	r.timelines = map[*topology.Timeline]*timelineState{}
	r.changelogs = make([]state.Changelog, len(p.nodes))
	r.counts = make([]nodeCounts, len(p.nodes))
	r.watch = r.newStopwatch()
	for _, n := range p.nodes {
		r.Operators = append(r.Operators, n.definition.New(r))
	}
	return r
}

// Prepare does all the work on a batch that needs no state, so it may overlap
// with other batches. The pieces are not used after it returns.
func (r *Run) Prepare(batch Batch) (err error) {
	defer recoverTo(&err)
	r.Batch, r.states, r.endPostponed = batch, nil, false
	r.rejects.reset()
	clear(r.counts)
	clear(r.timelines)
	r.changes = nil
	for _, b := range r.buffers {
		b.Bytes = b.Bytes[:0]
	}
	for _, op := range r.Operators {
		op.Reset()
	}
	return r.advance(false)
}

// Apply finishes the batch against the states, which nobody else may change
// meanwhile, or read if the program writes. After an error they may hold part of it.
func (r *Run) Apply(states States) (err error) {
	defer recoverTo(&err)
	r.states = statesAt{states, r.Batch.Now}
	if err := r.advance(true); err != nil {
		return err
	}
	r.flush()
	for i, n := range r.program.nodes {
		if r.isActive(n) {
			r.Operators[i].Finish()
		}
	}
	return nil
}

// Memory returns the budget of the whole run.
func (r *Run) Memory() *memory.Budget { return r.options.Memory }

// Log returns the logger for warnings.
func (r *Run) Log() *slog.Logger {
	if r.options.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return r.options.Log
}

// advance runs the half of the batch that belongs to Prepare, or to Apply.
func (r *Run) advance(inApply bool) error {
	defer r.watch.switchTo(nil)
	for i, n := range r.program.nodes {
		op := r.Operators[i]
		if !r.isActive(n) {
			continue
		}
		r.watch.switchTo(n)
		if inApply && n.CallsOutInApply() && r.Batch.BeforeCall != nil {
			r.Batch.BeforeCall()
		}
		if n.inputInApply == inApply {
			if err := op.Seal(); err != nil {
				return err
			}
		}
		if inApply {
			if err := op.Apply(); err != nil {
				return err
			}
		}
		if n.inApply == inApply && n.IsRead() {
			if err := r.RunStage(n, op); err != nil {
				return err
			}
		}
	}
	return nil
}

// Release lets other runs reuse what Changes refers to. It may follow a successful Apply.
func (r *Run) Release() {
	r.changes = nil
	for i, n := range r.program.nodes {
		if r.isActive(n) {
			r.Operators[i].Release()
		}
	}
}

// Each calls work for 0 to n-1 on all workers. Apply holds up queries and other
// batches, so its work does not queue for its turn.
func (r *Run) Each(n int, work func(i int) error) error {
	return r.onWorkers(n, r.states == nil, work)
}
