package lateness

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state/sorted"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

// SortedInput sorts a batch's tuples on one input of a node by event time.
type SortedInput struct {
	pipeline.Base
	Node, Input *pipeline.Node
	Layout      *sorted.Layout // the input's fields, the values of extras, then any origin
	Extras      []*expr.Program
	late        *Tracker

	buffer pipeline.InputBuffer
	tuples sorted.Run
}

// NewSortedInput returns the input whose late tuples go to a tracker. The values of extras are
// kept beside each tuple's fields.
func NewSortedInput(late *Tracker, layout *sorted.Layout, extras []*expr.Program) *SortedInput {
	return &SortedInput{Node: late.node, Input: late.input, Layout: layout, Extras: extras, late: late}
}

// Open implements pipeline.Operator.
func (a *SortedInput) Open(inst *pipeline.Instance, side int) pipeline.Consumer {
	hold, evaluation := a.buffer.Open(inst, side), pipeline.NewEvaluation(inst, a.Node, a.Input.Schema, a.Extras...)
	var timed pipeline.View
	var whole tuple.Chunk
	origins := tuple.NewVector(tuple.String)
	take := evaluation.Feed(func(in *tuple.Chunk) error {
		whole.Len, whole.Columns = in.Len, append(append(whole.Columns[:0], in.Columns[:a.Input.Width()]...), evaluation.Values...)
		if a.Layout.BreaksTies {
			inst.FillOrigins(origins, in)
			whole.Columns = append(whole.Columns, origins)
		}
		return hold(&whole)
	})
	return func(in *tuple.Chunk) error {
		in, err := a.rejectTimeless(inst, in, &timed)
		if err != nil {
			return err
		}
		return take(in)
	}
}

// rejectTimeless returns the tuples that have an event time.
func (a *SortedInput) rejectTimeless(inst *pipeline.Instance, in *tuple.Chunk, rest *pipeline.View) (*tuple.Chunk, error) {
	nils := in.Columns[a.Layout.Time].Nils
	if !slices.Contains(nils, true) {
		return in, nil
	}
	cause := fmt.Errorf("the event time %q is nil", a.Input.Schema[a.Layout.Time].Name)
	var timed []uint32
	for row, isNil := range nils {
		if !isNil {
			timed = append(timed, uint32(row))
		} else if err := inst.RejectRow(a.Node, a.Input.Schema, in, row, cause); err != nil {
			return nil, err
		}
	}
	return rest.Of(in, timed, nil), nil
}

// Reset implements pipeline.Operator.
func (a *SortedInput) Reset() {
	a.late.Reset()
	a.buffer.Reset()
	a.tuples = sorted.Run{}
}

// Seal implements pipeline.Operator.
func (a *SortedInput) Seal() error {
	err := a.buffer.Seal()
	a.tuples = a.Layout.SortOn(a.late.run.Parallel, a.buffer.Chunks)
	return err
}

// Tuples returns all the batch's tuples, late or not, after Seal.
func (a *SortedInput) Tuples() sorted.Run { return a.tuples }

// Finish implements pipeline.Operator.
func (a *SortedInput) Finish() {
	a.tuples = sorted.Run{}
	a.late.Warn()
}

// InTime returns the tuples that the frontier has not passed, and hands in the rest as late.
func (a *SortedInput) InTime(f eventtime.Frontier) (sorted.Run, error) {
	late, rest := a.tuples.Split(f.At)
	for _, at := range late.Times() {
		a.late.Count(1, f, eventtime.Add(at, 1))
	}
	return rest, pipeline.InChunks(0, late.Len(), func(start, end int) error {
		return a.late.Write(a.AsInput(late.Slice(start, end)), tuple.Sequence(end-start))
	})
}

// AsInput returns tuples as a chunk of the input, with no weights or tasks.
func (a *SortedInput) AsInput(tuples sorted.Run) *tuple.Chunk {
	chunk := tuples.Chunk()
	chunk.Columns = append(chunk.Columns[:a.Input.Width()], nil, nil)
	return chunk
}
