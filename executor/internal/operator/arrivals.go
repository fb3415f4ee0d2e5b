package operator

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/bytime"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// arrivals sorts a batch's tuples on one input of a node by event time.
type arrivals struct {
	node, input *node
	shape       *bytime.Shape // the input's fields, the values of extras, then any origin
	extras      []*expr.Program
	late        *lateness

	held   held
	sorted bytime.Stretch
}

func newArrivals(r *Run, n *node, side int, shape *bytime.Shape, time topology.EventTime, late *topology.Write) *arrivals {
	return &arrivals{node: n, input: n.inputs[side], shape: shape, late: newLateness(r, n, side, time.Timeline, late)}
}

func (a *arrivals) open(l *lane, side int) consumer {
	hold, evaluation := a.held.open(l, side), newEvaluation(l, a.node, a.input.Schema, a.extras...)
	var timed view
	var whole tuple.Chunk
	origins := tuple.NewVector(tuple.String)
	take := evaluation.feed(func(in *tuple.Chunk) error {
		whole.Len, whole.Columns = in.Len, append(append(whole.Columns[:0], in.Columns[:a.input.width()]...), evaluation.values...)
		if a.shape.BreaksTies {
			l.fillOrigins(origins, in)
			whole.Columns = append(whole.Columns, origins)
		}
		return hold(&whole)
	})
	return func(in *tuple.Chunk) error {
		in, err := a.rejectTimeless(l, in, &timed)
		if err != nil {
			return err
		}
		return take(in)
	}
}

// rejectTimeless returns the tuples that have an event time.
func (a *arrivals) rejectTimeless(l *lane, in *tuple.Chunk, rest *view) (*tuple.Chunk, error) {
	nils := in.Columns[a.shape.Time].Nils
	if !slices.Contains(nils, true) {
		return in, nil
	}
	cause := fmt.Errorf("the event time %q is nil", a.input.Schema[a.shape.Time].Name)
	var timed []uint32
	for row, isNil := range nils {
		if !isNil {
			timed = append(timed, uint32(row))
		} else if err := l.rejectRow(a.node, a.input.Schema, in, row, cause); err != nil {
			return nil, err
		}
	}
	return rest.of(in, timed, nil), nil
}

func (a *arrivals) reset() {
	a.held.reset()
	a.sorted = bytime.Stretch{}
}

func (a *arrivals) seal() error {
	err := a.held.seal()
	a.sorted = a.shape.Sort(a.held.chunks)
	// Every batch in flight would otherwise keep its tuples twice.
	clear(a.held.chunks)
	for _, own := range a.held.lanes.values {
		own.chunks = nil
	}
	return err
}

// inTime returns the tuples that the frontier has not passed, and hands in the rest as late.
func (a *arrivals) inTime(f frontier) (bytime.Stretch, error) {
	late, rest := a.sorted.Cut(f.at)
	for _, at := range late.Times() {
		a.late.count(1, f, shifted(at, 1))
	}
	return rest, inWindows(0, late.Len(), func(start, end int) error {
		return a.late.write(a.asInput(late.Slice(start, end)), tuple.Sequence(end-start))
	})
}

// asInput returns tuples as a chunk of the input, with no tasks.
func (a *arrivals) asInput(tuples bytime.Stretch) *tuple.Chunk {
	chunk := tuples.Chunk()
	chunk.Columns = append(chunk.Columns[:a.input.width()], nil)
	return chunk
}
