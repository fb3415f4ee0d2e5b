package operator

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Batch is the input of one run of a program.
type Batch struct {
	// Context ends when the batch is given up.
	Context context.Context
	Txid    uint64
	Now     int64 // in Unix nanoseconds; it never moves back within a run
	Input   map[*topology.Spout][]Piece
	Tables  map[*topology.State]*keyed.Table
	// Sources has each spout of the group as this batch leaves it.
	Sources map[*topology.Spout]Source
	// Turn, if set, is closed once the batch before has been applied or given up.
	Turn <-chan struct{}
}

// Source is how far a spout has been read.
type Source struct {
	// Partitions has every partition listed now, unread ones included. A spout
	// that has no partitions has one, with an empty id.
	Partitions []plugins.Partition
	// Endless is set if partitions may be added during this run.
	Endless bool
	// Ended is set once finite input is used up, unless the run is draining.
	Ended bool
}

// Piece is a piece of input and the spout task that emitted it.
type Piece struct {
	plugins.Piece
	Task      int
	Partition string
}

// States gives a batch the states to read and change.
type States interface {
	State(*topology.State) *keyed.State
	Report(*topology.Sink) *keyed.State
	Memory(*Holding) Memory
}

// Output is a batch's encoded tuples for one sink.
type Output struct {
	Sink  *topology.Sink
	Parts [][]byte
}

// Counts says what became of a batch's input.
type Counts struct{ Rows, Rejected, Late int64 }

// Options configures a Run.
type Options struct {
	Workers *Workers
	// Stored is set if changes will be logged, and so need their stored form.
	Stored bool
	Log    *slog.Logger
}

// Run takes batches through a program, one at a time, and keeps its buffers from
// one to the next. What it returns is valid until the next Prepare.
type Run struct {
	program   *Program
	options   Options
	operators []operator // by node
	stages    [][]*lane  // by node
	rejects   *rejects
	emitted   []atomic.Int64 // tuples, by node

	lates []*lateness

	batch     Batch
	timelines map[*topology.Timeline]*timelineState
	states    States // during Apply
}

// NewRun returns a run of the program.
func (p *Program) NewRun(options Options) *Run {
	r := &Run{program: p, options: options, stages: make([][]*lane, len(p.nodes)), rejects: newRejects(p)}
	r.timelines = map[*topology.Timeline]*timelineState{}
	r.emitted = make([]atomic.Int64, len(p.nodes))
	for _, n := range p.nodes {
		r.operators = append(r.operators, newOperator(r, n))
	}
	return r
}

// Prepare does all the work on a batch that needs no state, so it may overlap
// with other batches. The pieces are not used after it returns.
func (r *Run) Prepare(batch Batch) (err error) {
	defer recoverTo(&err)
	r.batch, r.states = batch, nil
	r.rejects.reset()
	clear(r.emitted)
	clear(r.timelines)
	for _, l := range r.lates {
		l.reset()
	}
	for _, op := range r.operators {
		if g, gathers := op.(gatherer); gathers {
			g.reset()
		}
	}
	return r.advance(false)
}

// Apply finishes the batch against the states, which nobody else may change
// meanwhile, or read if the program writes. After an error they may hold part of it.
func (r *Run) Apply(states States) (err error) {
	defer recoverTo(&err)
	r.states = statesAt{states, r.batch.Now}
	r.advanceClocks()
	if err := r.advance(true); err != nil {
		return err
	}
	for _, op := range r.operators {
		if c, concludes := op.(concluder); concludes {
			c.conclude()
		}
	}
	for _, l := range r.lates {
		l.warn()
	}
	return nil
}

func (r *Run) log() *slog.Logger {
	if r.options.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return r.options.Log
}

// advance runs the half of the batch that belongs to Prepare, or to Apply.
func (r *Run) advance(inApply bool) error {
	for i, n := range r.program.nodes {
		op := r.operators[i]
		if g, gathers := op.(gatherer); gathers && n.inputInApply == inApply {
			if _, writes := op.(writer); writes && r.batch.Turn != nil {
				<-r.batch.Turn // the change cannot be merged sooner, and can then reuse that batch's delta
			}
			if err := g.seal(); err != nil {
				return err
			}
		}
		if a, applies := op.(applier); applies && inApply {
			if err := a.apply(); err != nil {
				return err
			}
		}
		if w, writes := op.(writer); writes && inApply {
			if err := r.merge(n, w.change()); err != nil {
				return err
			}
		}
		if s, emits := op.(source); emits && n.inApply == inApply && len(n.readers) > 0 {
			if err := r.runStage(n, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// each calls work for 0 to n-1 on all workers. Apply holds up queries and other
// batches, so its work does not queue for its turn.
func (r *Run) each(n int, work func(i int) error) error {
	return r.options.Workers.each(n, r.states == nil, work)
}

// Release lets other runs reuse what Changes refers to. It may follow a successful Apply.
func (r *Run) Release() {
	for _, op := range r.operators {
		if b, borrows := op.(borrower); borrows {
			b.releaseDelta()
		}
	}
}

// Changes returns what Apply did to states and reports.
func (r *Run) Changes() []Change {
	var changes []Change
	for _, op := range r.operators {
		if w, writes := op.(writer); writes {
			changes = append(changes, w.change())
		}
	}
	return changes
}

// Outputs returns what the batch owes to sinks, dead letters included, one for each sink.
func (r *Run) Outputs() []Output {
	var outputs outputList
	operators := slices.Clip(r.operators)
	for _, l := range r.lates {
		operators = append(operators, l.writer)
	}
	for _, op := range operators {
		if w, writes := op.(*write); writes {
			outputs.add(w.step.Sink, w.buffers.values)
		}
	}
	if letters := r.program.policy.DeadLetters; letters != nil {
		outputs.add(letters.Sink, r.rejects.letters.values)
	}
	return outputs
}

// Counts returns the batch's counts.
func (r *Run) Counts() Counts {
	var total Counts
	for _, counts := range r.rejects.counts {
		total.Rows += counts.Rows
		total.Rejected += counts.Rejected
		total.Late += counts.Late
	}
	return total
}

// Emitted returns how many tuples the group's node number i gave out.
func (r *Run) Emitted(i int) int64 { return r.emitted[i].Load() }

// Reply returns a DRPC batch's answer, as a JSON array of arrays.
func (r *Run) Reply() []byte {
	for _, op := range r.operators {
		if answer, replies := op.(*reply); replies {
			return answer.json()
		}
	}
	return nil
}
