package operator

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// explode gives a tuple for each element of a list.
type explode struct {
	node *pipeline.Node
	step *topology.Explode
}

func (e explode) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	lists := pipeline.NewEvaluation(inst, e.node, e.node.Inputs[0].Schema, e.step.Value)
	x := &exploder{explode: e, next: inst.Output(e.node), alone: !e.node.TracksTask() && !e.node.Updating}
	for i, live := range e.node.Live[:e.node.Width()] {
		x.alone = x.alone && (!live || i == e.step.Target)
	}
	return lists.Feed(func(in *tuple.Chunk) error {
		if !lists.Values[0].Type.IsList() {
			return nil
		}
		if x.alone && isPacked(lists.Values[0]) {
			return x.emitPacked(lists.Values[0])
		}
		return x.emit(in, lists.Values[0])
	})
}

// exploder is explode in one instance.
type exploder struct {
	explode
	next  pipeline.Consumer
	alone bool // only the elements are read
	pairs pipeline.Pairs
	out   pipeline.View
	elems tuple.Vector
}

// isPacked reports whether the lists follow one another in their elements.
func isPacked(lists *tuple.Vector) bool {
	for i, span := range lists.Spans[1:] {
		if span.Start != lists.Spans[i].End {
			return false
		}
	}
	return !slices.Contains(lists.Nils, true)
}

func (x *exploder) emitPacked(lists *tuple.Vector) error {
	first, last := lists.Spans[0].Start, lists.Spans[len(lists.Spans)-1].End
	return pipeline.InChunks(int(first), int(last), func(start, end int) error {
		x.elems = lists.Elems.Window(start, end)
		x.out.Start(x.node.Columns(), end-start)
		x.out.Chunk.Columns[x.step.Target] = &x.elems
		return x.next(&x.out.Chunk)
	})
}

func (x *exploder) emit(in *tuple.Chunk, lists *tuple.Vector) error {
	x.pairs.Start(func(parents, elems []uint32) error {
		x.out.Extend(x.node, in, parents)
		x.out.Show(x.step.Target, lists.Elems, elems)
		return x.next(&x.out.Chunk)
	})
	for row, span := range lists.Spans {
		for elem := span.Start; elem < span.End && !lists.IsNil(row); elem++ {
			x.pairs.Add(uint32(row), elem)
		}
	}
	return x.pairs.Finish()
}
