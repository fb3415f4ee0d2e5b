package operator

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func newFunction(r *Run, n *node, step *topology.Function) operator {
	if step.HasTasks() {
		return newTaskFunction(r, n, step)
	}
	return pureFunction{n, step}
}

// pureFunction calls a function on each chunk as it passes.
type pureFunction struct {
	node *node
	step *topology.Function
}

func (f pureFunction) open(l *lane, _ int) consumer {
	plugin := f.step.Plugin.(plugins.PureFunction)
	out, joiner := newFunctionResults(plugin.Schema()), newResultJoiner(l, f.node, f.step)
	var args tuple.Chunk
	return func(in *tuple.Chunk) error {
		args.Len, args.Columns = in.Len, pick(args.Columns, in, f.step.Input)
		out.reset()
		if err := out.collect(in.Len, func() error { return plugin.Apply(&args, out) }); err != nil {
			return f.node.locate(err)
		}
		out.sort()
		return joiner.emit(in, out, 0)
	}
}

// resultJoiner adds results to their tuples in one lane.
type resultJoiner struct {
	lane  *lane
	node  *node
	step  *topology.Function
	next  consumer
	pairs pairs
	out   view
}

func newResultJoiner(l *lane, n *node, step *topology.Function) *resultJoiner {
	return &resultJoiner{lane: l, node: n, step: step, next: l.output(n)}
}

// emit passes on what became of a chunk, whose first row is number first to the sorted results.
func (j *resultJoiner) emit(in *tuple.Chunk, r *functionResults, first uint32) error {
	end := first + uint32(in.Len)
	for _, f := range r.refusedBetween(first, end) {
		if err := j.lane.rejectRow(j.node, j.node.inputs[0].Schema, in, int(f.row-first), f.cause); err != nil {
			return err
		}
	}
	j.pairs.start(func(rows, added []uint32) error {
		j.out.extend(j.node, in, rows)
		for i, target := range j.step.Targets {
			if j.node.live[target] {
				j.out.show(target, r.tuples.Columns[i], added)
			}
		}
		return j.next(&j.out.chunk)
	})
	for _, s := range r.stemsBetween(first, end) {
		j.pairs.add(s.row-first, s.result)
	}
	return j.pairs.finish()
}
