package operator

import (
	"log/slog"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Batch is the input of one run of a program.
type Batch struct {
	Txid   uint64
	Now    int64
	Input  map[*topology.Spout][]Piece
	Tables map[*topology.State]*keyed.Table
}

// Piece is a piece of input and the spout task that emitted it.
type Piece struct {
	plugins.Piece
	Task int
}

// States gives a batch the states to read and change.
type States interface {
	State(*topology.State) *keyed.State
	Report(*topology.Sink) *keyed.State
}

// Output is a batch's encoded tuples for one sink.
type Output struct {
	Sink  *topology.Sink
	Parts [][]byte
}

// Counts says what became of a batch's input.
type Counts struct{ Rows, Rejected int64 }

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

	batch  Batch
	states States // during Apply
}

// NewRun returns a run of the program.
func (p *Program) NewRun(options Options) *Run {
	r := &Run{program: p, options: options, stages: make([][]*lane, len(p.nodes)), rejects: newRejects(p)}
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
	r.states = states
	return r.advance(true)
}

// advance runs the early or the late half of the batch.
func (r *Run) advance(late bool) error {
	for i, n := range r.program.nodes {
		op := r.operators[i]
		if g, gathers := op.(gatherer); gathers && n.lateInput == late {
			if err := g.seal(); err != nil {
				return err
			}
		}
		if w, writes := op.(writer); writes && late {
			if err := r.merge(n, w.change()); err != nil {
				return err
			}
		}
		if s, emits := op.(source); emits && n.late == late && len(n.readers) > 0 {
			if err := r.runStage(n, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// each calls work for 0 to n-1 on all workers. Late work holds up queries and other
// batches, so it does not queue for its turn.
func (r *Run) each(n int, work func(i int) error) error {
	return r.options.Workers.each(n, r.states == nil, work)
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
	for _, op := range r.operators {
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
	}
	return total
}

// Reply returns a DRPC batch's answer, as a JSON array of arrays.
func (r *Run) Reply() []byte {
	for _, op := range r.operators {
		if answer, replies := op.(*reply); replies {
			return answer.json()
		}
	}
	return nil
}
