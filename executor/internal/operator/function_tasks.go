package operator

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// functionTasks is the instances of a TaskFunction, which batches use in turn.
type functionTasks struct {
	tasks []plugins.FunctionTask
	busy  []chan struct{} // a lock for each, since queries come in no order

	mutex   sync.Mutex
	next    uint64 // the txid whose turn it is, or 0 if batches have no order
	changed chan struct{}
}

func openFunction(ctx context.Context, n *node, step *topology.Function, log *slog.Logger) (io.Closer, error) {
	plugin, hasTasks := step.Plugin.(plugins.TaskFunction)
	if !hasTasks {
		return nil, nil
	}
	f := &functionTasks{changed: make(chan struct{})}
	for i := range n.Tasks {
		task, err := plugin.OpenTask(ctx, plugins.FunctionEnv{Name: n.Stream, Task: i, Tasks: n.Tasks, Log: log})
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		f.tasks, f.busy = append(f.tasks, task), append(f.busy, make(chan struct{}, 1))
	}
	return f, nil
}

func (f *functionTasks) Close() error {
	return atOnce(len(f.tasks), func(i int) error { return f.tasks[i].Close() })
}

// atOnce is Workers.each for work that mostly waits, and so takes no worker's turn.
func atOnce(n int, work func(i int) error) error { return new(Workers).each(n, false, work) }

// StartAt tells an open program the txid of its next batch, at first and before a
// retry. Functions that may remember tuples then see batches in order.
func (p *Program) StartAt(txid uint64) {
	for _, n := range p.nodes {
		if f, ok := n.shared.(*functionTasks); ok {
			f.setTurn(txid)
		}
	}
}

func (f *functionTasks) setTurn(txid uint64) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	close(f.changed)
	f.next, f.changed = txid, make(chan struct{})
}

// inTurn does a batch's work after that of the batches before it.
func (f *functionTasks) inTurn(ctx context.Context, txid uint64, work func() error) error {
	for {
		f.mutex.Lock()
		next, changed := f.next, f.changed
		f.mutex.Unlock()
		if next == 0 || txid <= next {
			err := work()
			if err == nil && next != 0 && txid == next && ctx.Err() == nil {
				f.setTurn(txid + 1)
			}
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (f *functionTasks) apply(ctx context.Context, task int, in *tuple.Chunk, out *functionResults) error {
	select {
	case f.busy[task] <- struct{}{}:
		defer func() { <-f.busy[task] }()
		return out.collect(in.Len, func() error { return f.tasks[task].Apply(ctx, in, out) })
	case <-ctx.Done():
		return ctx.Err()
	}
}

// taskFunction gathers a batch, so that each task is given its tuples at once and in
// input order, however many lanes they came by.
type taskFunction struct {
	held
	run     *Run
	node    *node
	step    *topology.Function
	shares  []functionShare // by task
	firsts  []uint32        // the number in the batch of each held chunk's first row
	results *functionResults
}

// functionShare is one task's part of a batch.
type functionShare struct {
	args    *tuple.Chunk
	rows    []uint32 // the number in the batch of each row of args
	chosen  []uint32 // its rows of the chunk being dealt
	results *functionResults
}

func newTaskFunction(r *Run, n *node, step *topology.Function) *taskFunction {
	f := &taskFunction{run: r, node: n, step: step, results: newFunctionResults(step.Plugin.Schema())}
	for range n.Tasks {
		f.shares = append(f.shares, functionShare{
			args:    tuple.NewChunk(n.inputs[0].Schema.Pick(step.Input)),
			results: newFunctionResults(step.Plugin.Schema()),
		})
	}
	return f
}

func (f *taskFunction) reset() {
	f.held.reset()
	f.results.reset()
	f.firsts = f.firsts[:0]
	for i := range f.shares {
		share := &f.shares[i]
		share.args.Reset()
		share.results.reset()
		share.rows = share.rows[:0]
	}
}

func (f *taskFunction) seal() error {
	if err := f.held.seal(); err != nil {
		return err
	}
	var first uint32
	for _, chunk := range f.chunks {
		f.deal(chunk, first)
		f.firsts, first = append(f.firsts, first), first+uint32(chunk.Len)
	}
	if err := f.node.shared.(*functionTasks).inTurn(f.run.batch.Context, f.run.batch.Txid, f.call); err != nil {
		return f.node.locate(err)
	}
	for _, share := range f.shares {
		f.results.take(share.results, share.rows)
	}
	f.results.sort()
	if len(f.node.readers) == 0 { // no stage follows, but on_error must still see what was refused
		return f.run.runStage(f.node, f)
	}
	return nil
}

// deal copies the function's input from a chunk to the shares of its tasks.
func (f *taskFunction) deal(chunk *tuple.Chunk, first uint32) {
	tasks := tasksOf(chunk)
	for row := range chunk.Len {
		share := &f.shares[0]
		if len(f.shares) > 1 && tasks != nil && !tasks.IsNil(row) {
			share = &f.shares[tasks.Ints[row]]
		}
		share.chosen, share.rows = append(share.chosen, uint32(row)), append(share.rows, first+uint32(row))
	}
	args := &tuple.Chunk{Columns: pick(nil, chunk, f.step.Input)}
	for i := range f.shares {
		share := &f.shares[i]
		share.args.AppendRows(args, share.chosen)
		share.chosen = share.chosen[:0]
	}
}

// call runs the tasks that have tuples. The first to fail stops the others.
func (f *taskFunction) call() error {
	ctx, fail := context.WithCancelCause(f.run.batch.Context)
	defer fail(nil)
	err := atOnce(len(f.shares), func(i int) (err error) {
		if share := f.shares[i]; share.args.Len > 0 {
			if err = f.node.shared.(*functionTasks).apply(ctx, i, share.args, share.results); err != nil {
				fail(err)
			}
		}
		return err
	})
	if err != nil {
		return context.Cause(ctx)
	}
	return nil
}

func (f *taskFunction) parts() int          { return len(f.chunks) }
func (f *taskFunction) weight(part int) int { return keyWeight * f.chunks[part].Len }

func (f *taskFunction) emitter(l *lane) func(int) error {
	joiner := newResultJoiner(l, f.node, f.step)
	return func(part int) error { return joiner.emit(f.chunks[part], f.results, f.firsts[part]) }
}
