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
		return definePure(n, step)
	}
	tasks := &functionTasks{node: n, plugin: plugin, changed: make(chan struct{})}
	return pipeline.Definition{CallsOut: true, Resource: tasks, New: func(r *pipeline.Run) pipeline.Operator { return newTaskFunction(r, n, step, tasks) }}
}

// resultJoiner adds results to their tuples in one instance.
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

// rejectUnread runs the stage of a function whose output nothing reads. The pipeline
// would skip it, but on_error must still see the rows that the function refused.
func rejectUnread(r *pipeline.Run, n *pipeline.Node, op pipeline.Operator) error {
	if n.IsRead() {
		return nil
	}
	return r.RunStage(n, op)
}
