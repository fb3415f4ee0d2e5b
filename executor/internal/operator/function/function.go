// Package function has the operators that call a user's function or child process.
package function

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Define returns the operator of function and exec.
func Define(n *pipeline.Node, step *topology.Function) pipeline.Definition {
	plugin, hasTasks := step.Plugin.(plugins.TaskFunction)
	if !hasTasks {
		return pipeline.Stateless(pureFunction{n, step}.open)
	}
	tasks := &functionTasks{node: n, plugin: plugin, changed: make(chan struct{})}
	return pipeline.Definition{Resource: tasks, New: func(r *pipeline.Run) pipeline.Operator { return newTaskFunction(r, n, step, tasks) }}
}

// pureFunction calls a function on each chunk as it passes.
type pureFunction struct {
	node *pipeline.Node
	step *topology.Function
}

func (f pureFunction) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	plugin := f.step.Plugin.(plugins.PureFunction)
	out, joiner := newFunctionResults(plugin.Schema()), newResultJoiner(inst, f.node, f.step)
	var args tuple.Chunk
	return func(in *tuple.Chunk) error {
		args.Len, args.Columns = in.Len, pipeline.Pick(args.Columns, in, f.step.Input)
		out.reset()
		if err := out.collect(in.Len, func() error { return plugin.Apply(&args, out) }); err != nil {
			return f.node.Locate(err)
		}
		out.sort()
		return joiner.emit(in, out, 0)
	}
}

// resultJoiner adds results to their tuples in one lane.
type resultJoiner struct {
	instance *pipeline.Instance
	node     *pipeline.Node
	step     *topology.Function
	next     pipeline.Consumer
	pairs    pipeline.Pairs
	out      pipeline.View
}

func newResultJoiner(inst *pipeline.Instance, n *pipeline.Node, step *topology.Function) *resultJoiner {
	return &resultJoiner{instance: inst, node: n, step: step, next: inst.Output(n)}
}

// emit passes on what became of a chunk, whose first row is number first to the sorted results.
func (j *resultJoiner) emit(in *tuple.Chunk, r *functionResults, first uint32) error {
	end := first + uint32(in.Len)
	for _, f := range r.refusedBetween(first, end) {
		if err := j.instance.RejectRow(j.node, j.node.Inputs[0].Schema, in, int(f.row-first), f.cause); err != nil {
			return err
		}
	}
	j.pairs.Start(func(rows, added []uint32) error {
		j.out.Extend(j.node, in, rows)
		for i, target := range j.step.Targets {
			if j.node.Live[target] {
				j.out.Show(target, r.tuples.Columns[i], added)
			}
		}
		return j.next(&j.out.Chunk)
	})
	for _, s := range r.rowsBetween(first, end) {
		j.pairs.Add(s.row-first, s.result)
	}
	return j.pairs.Finish()
}
