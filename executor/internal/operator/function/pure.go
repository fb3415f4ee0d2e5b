package function

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// pureFunction calls a function that remembers nothing, on any worker.
type pureFunction struct {
	node   *pipeline.Node
	step   *topology.Function
	plugin plugins.PureFunction
}

func definePure(n *pipeline.Node, step *topology.Function) pipeline.Definition {
	f := pureFunction{n, step, step.Plugin.(plugins.PureFunction)}
	if !n.InputInApply() {
		return pipeline.Stateless(f.open)
	}
	return pipeline.Definition{CallsOut: true, New: func(r *pipeline.Run) pipeline.Operator {
		return &bufferedFunction{function: f, run: r}
	}}
}

// call replaces out with the results for a chunk.
func (f pureFunction) call(in *tuple.Chunk, out *functionResults) error {
	args := &tuple.Chunk{Len: in.Len, Columns: pipeline.Pick(nil, in, f.step.Input)}
	out.reset()
	if err := out.collect(in.Len, func() error { return f.plugin.Apply(args, out) }); err != nil {
		return f.node.Locate(err)
	}
	out.sort()
	return nil
}

// open calls the function on each chunk as it passes.
func (f pureFunction) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	out, joiner := newFunctionResults(f.plugin.Schema()), newResultJoiner(inst, f.node, f.step)
	return func(in *tuple.Chunk) error {
		if err := f.call(in, out); err != nil {
			return err
		}
		return joiner.emit(in, out, 0)
	}
}

// bufferedFunction is a pure function after a stateful node. It makes all its calls in Seal,
// so that none comes in the middle of a stage that is reading a state.
type bufferedFunction struct {
	pipeline.InputBuffer
	function pureFunction
	run      *pipeline.Run
	results  []*functionResults // by chunk
}

func (f *bufferedFunction) Seal() error {
	if err := f.InputBuffer.Seal(); err != nil {
		return err
	}
	for len(f.results) < len(f.Chunks) {
		f.results = append(f.results, newFunctionResults(f.function.plugin.Schema()))
	}
	err := f.run.EachPart(len(f.Chunks), func(part int) error { return f.function.call(f.Chunks[part], f.results[part]) })
	if err != nil {
		return err
	}
	return rejectUnread(f.run, f.function.node, f)
}

func (f *bufferedFunction) Emitter(inst *pipeline.Instance) func(int) error {
	joiner := newResultJoiner(inst, f.function.node, f.function.step)
	return func(part int) error { return joiner.emit(f.Chunks[part], f.results[part], 0) }
}
