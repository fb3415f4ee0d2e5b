package operator

import (
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// explode gives a tuple for each element of a list.
type explode struct {
	node *node
	step *topology.Explode
}

func (e explode) open(l *lane, _ int) consumer {
	lists := newEvaluation(l, e.node, e.node.inputs[0].Schema, e.step.Value)
	x := &exploder{explode: e, next: l.output(e.node), alone: !e.node.tracksTask()}
	for i, live := range e.node.live[:e.node.width()] {
		x.alone = x.alone && (!live || i == e.step.Target)
	}
	return lists.feed(func(in *tuple.Chunk) error {
		if !lists.values[0].Type.IsList() {
			return nil
		}
		if x.alone && isPacked(lists.values[0]) {
			return x.emitPacked(lists.values[0])
		}
		return x.emit(in, lists.values[0])
	})
}

// exploder is explode in one lane.
type exploder struct {
	explode
	next  consumer
	alone bool // only the elements are read
	pairs pairs
	out   view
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
	return inWindows(int(first), int(last), func(start, end int) error {
		x.elems = lists.Elems.Window(start, end)
		x.out.start(x.node.width()+1, end-start)
		x.out.chunk.Columns[x.step.Target] = &x.elems
		return x.next(&x.out.chunk)
	})
}

func (x *exploder) emit(in *tuple.Chunk, lists *tuple.Vector) error {
	x.pairs.start(func(parents, elems []uint32) error {
		x.out.extend(x.node, in, parents)
		x.out.show(x.step.Target, lists.Elems, elems)
		return x.next(&x.out.chunk)
	})
	for row, span := range lists.Spans {
		for elem := span.Start; elem < span.End && !lists.IsNil(row); elem++ {
			x.pairs.add(uint32(row), elem)
		}
	}
	return x.pairs.finish()
}
