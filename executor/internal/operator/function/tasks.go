package function

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// functionTasks is the instances of a TaskFunction, which batches use in turn.
type functionTasks struct {
	node   *pipeline.Node
	plugin plugins.TaskFunction
	tasks  []plugins.FunctionTask
	busy   []chan struct{} // a lock for each, since queries come in no order

	mutex   sync.Mutex
	next    uint64 // the txid whose turn it is, or 0 if batches have no order
	changed chan struct{}
}

func (f *functionTasks) Open(ctx context.Context, log *slog.Logger) error {
	for i := range f.node.Tasks {
		task, err := f.plugin.OpenTask(ctx, plugins.FunctionEnv{Name: f.node.Stream, Task: i, Tasks: f.node.Tasks, Log: log})
		if err != nil {
			return errors.Join(err, f.Close())
		}
		f.tasks, f.busy = append(f.tasks, task), append(f.busy, make(chan struct{}, 1))
	}
	return nil
}

func (f *functionTasks) Close() error {
	return pipeline.AtOnce(len(f.tasks), func(i int) error { return f.tasks[i].Close() })
}

func (f *functionTasks) StartAt(txid uint64) {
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
				f.StartAt(txid + 1)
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
// input order, however many instances they came by.
type taskFunction struct {
	pipeline.InputBuffer
	run     *pipeline.Run
	node    *pipeline.Node
	step    *topology.Function
	tasks   *functionTasks
	inputs  []taskInput // by task
	firsts  []uint32    // the number in the batch of each held chunk's first row
	results *functionResults
}

// taskInput is one task's part of a batch.
type taskInput struct {
	args    *tuple.Chunk
	rows    []uint32 // the number in the batch of each row of args
	chosen  []uint32 // its rows of the chunk being dealt
	results *functionResults
}

func newTaskFunction(r *pipeline.Run, n *pipeline.Node, step *topology.Function, tasks *functionTasks) *taskFunction {
	f := &taskFunction{run: r, node: n, step: step, tasks: tasks, results: newFunctionResults(step.Plugin.Schema())}
	for range n.Tasks {
		f.inputs = append(f.inputs, taskInput{
			args:    tuple.NewChunk(n.Inputs[0].Schema.Pick(step.Input)),
			results: newFunctionResults(step.Plugin.Schema()),
		})
	}
	return f
}

func (f *taskFunction) Reset() {
	f.InputBuffer.Reset()
	f.results.reset()
	f.firsts = f.firsts[:0]
	for i := range f.inputs {
		input := &f.inputs[i]
		input.args.Reset()
		input.results.reset()
		input.rows = input.rows[:0]
	}
}

func (f *taskFunction) Seal() error {
	if err := f.InputBuffer.Seal(); err != nil {
		return err
	}
	var first uint32
	for _, chunk := range f.Chunks {
		f.deal(chunk, first)
		f.firsts, first = append(f.firsts, first), first+uint32(chunk.Len)
	}
	if err := f.tasks.inTurn(f.run.Batch.Context, f.run.Batch.Txid, f.call); err != nil {
		return f.node.Locate(err)
	}
	for _, input := range f.inputs {
		f.results.take(input.results, input.rows)
	}
	f.results.sort()
	return rejectUnread(f.run, f.node, f)
}

// deal copies the function's input from a chunk to the inputs of its tasks.
func (f *taskFunction) deal(chunk *tuple.Chunk, first uint32) {
	tasks := pipeline.TasksOf(chunk)
	for row := range chunk.Len {
		input := &f.inputs[0]
		if len(f.inputs) > 1 && tasks != nil && !tasks.IsNil(row) {
			input = &f.inputs[tasks.Ints[row]]
		}
		input.chosen, input.rows = append(input.chosen, uint32(row)), append(input.rows, first+uint32(row))
	}
	args := &tuple.Chunk{Columns: pipeline.Pick(nil, chunk, f.step.Input)}
	for i := range f.inputs {
		input := &f.inputs[i]
		input.args.AppendRows(args, input.chosen)
		input.chosen = input.chosen[:0]
	}
}

// call runs the tasks that have tuples. The first to fail stops the others.
func (f *taskFunction) call() error {
	ctx, fail := context.WithCancelCause(f.run.Batch.Context)
	defer fail(nil)
	err := pipeline.AtOnce(len(f.inputs), func(i int) (err error) {
		if input := f.inputs[i]; input.args.Len > 0 {
			if err = f.tasks.apply(ctx, i, input.args, input.results); err != nil {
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

func (f *taskFunction) Emitter(inst *pipeline.Instance) func(int) error {
	joiner := newResultJoiner(inst, f.node, f.step)
	return func(part int) error { return joiner.emit(f.Chunks[part], f.results, f.firsts[part]) }
}
