package window

import (
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/windows"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// windowRows is what a window needs of a chunk.
type windowRows struct {
	keys      hashtable.Keys
	times     []int64           // empty unless the window is in event time
	values    tuple.Chunk       // every aggregate's arguments
	arguments [][]*tuple.Vector // those columns by aggregate, with the numbers where needed
	input     tuple.Chunk       // the whole tuples, if there is a sink for late ones
}

// arrange sets the arguments to columns of values.
func (r *windowRows) arrange(spec *windows.Spec, values []*tuple.Vector, numbers *tuple.Vector) {
	if r.arguments == nil {
		r.arguments = make([][]*tuple.Vector, len(spec.Calls))
	}
	for i, call := range spec.Calls {
		r.arguments[i], values = append(r.arguments[i][:0], values[:len(call.Arguments)]...), values[len(call.Arguments):]
		if spec.Numbered[i] {
			r.arguments[i] = append(r.arguments[i], numbers)
		}
	}
}

// instanceInput is one instance's part of a batch.
type instanceInput struct {
	panes    *windows.Panes // if the window pre-aggregates
	sessions *sessionCutter // if the window cuts ahead
	held     []*windowRows
	used     int
}

func (own *instanceInput) hold(spare *pipeline.Pool[[]*windowRows]) *windowRows {
	if own.held == nil {
		own.held = spare.Get()
	}
	if own.used == len(own.held) {
		own.held = append(own.held, new(windowRows))
	}
	own.used++
	rows := own.held[own.used-1]
	rows.keys.Reset()
	rows.values.Reset()
	rows.input.Reset()
	return rows
}

func (w *window) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	own := new(instanceInput)
	if w.preAggregates() {
		own.panes = windows.NewPanes(w.spec)
	}
	if w.cutsAhead() {
		own.sessions = &sessionCutter{parts: w.spec.NewCells()}
	}
	w.instances.Add(inst, own)
	evaluation := pipeline.NewEvaluation(inst, w.node, w.node.Inputs[0].Schema, pipeline.ArgumentsOf(w.spec.Calls)...)
	var timed pipeline.View
	var lent windowRows
	var key []*tuple.Vector
	take := evaluation.Feed(func(in *tuple.Chunk) error {
		key, lent.times = pipeline.Pick(key, in, w.spec.Key), nil
		if w.spec.Measure == topology.ByEventTime {
			lent.times = in.Columns[w.spec.Time.Field].Ints[:in.Len]
		}
		if own.panes != nil {
			lent.keys.Reset()
			lent.keys.Append(key, in.Len)
			lent.arrange(w.spec, evaluation.Values, nil)
			own.panes.Aggregate(w.spec.Grid, &lent.keys, lent.times, lent.arguments)
			if w.spec.Late == nil {
				return nil
			}
		}
		held := own.hold(w.spare)
		held.times = append(held.times[:0], lent.times...)
		if own.panes == nil {
			held.keys.Append(key, in.Len)
			pipeline.AppendCopies(&held.values, &tuple.Chunk{Columns: evaluation.Values}, tuple.Sequence(in.Len))
		}
		if own.sessions != nil {
			held.arrange(w.spec, held.values.Columns, nil)
			own.sessions.add(held, tuple.Sequence(in.Len), w.spec.Size)
		}
		if w.spec.Late != nil {
			pipeline.AppendCopies(&held.input, in, tuple.Sequence(in.Len))
		}
		return nil
	})
	return func(in *tuple.Chunk) error {
		in, err := w.rejectUntimed(inst, in, &timed)
		if err != nil {
			return err
		}
		return take(in)
	}
}

// preAggregates reports whether a tuple's cell is known without the state, so that
// each instance can aggregate its own.
func (w *window) preAggregates() bool {
	return w.spec.Grid != nil && !slices.Contains(w.spec.Numbered, true)
}

// rejectUntimed returns a chunk less the tuples whose event time is in no window.
func (w *window) rejectUntimed(inst *pipeline.Instance, in *tuple.Chunk, rest *pipeline.View) (*tuple.Chunk, error) {
	if w.spec.Measure != topology.ByEventTime {
		return in, nil
	}
	fields := w.node.Inputs[0].Schema
	times, name := in.Columns[w.spec.Time.Field], fields[w.spec.Time.Field].Name
	isOutside := func(at int64) bool { return at < w.spec.Earliest || at > w.spec.Latest }
	if !slices.Contains(times.Nils, true) && !slices.ContainsFunc(times.Ints[:in.Len], isOutside) {
		return in, nil
	}
	var rows []uint32
	for row, at := range times.Ints[:in.Len] {
		var cause error
		switch {
		case times.IsNil(row):
			cause = fmt.Errorf("field %q is nil, so the tuple is in no window", name)
		case isOutside(at):
			cause = fmt.Errorf("field %q: the window of %s reaches too near the limits of time, the years 1678 and 2261",
				name, time.Unix(0, at).UTC().Format(time.RFC3339Nano))
		default:
			rows = append(rows, uint32(row))
			continue
		}
		if err := inst.RejectRow(w.node, fields, in, row, cause); err != nil {
			return nil, err
		}
	}
	return rest.Of(in, rows, nil), nil
}

// eachHeld visits the held chunks in input order.
func (w *window) eachHeld(visit func(*windowRows) error) error {
	for _, own := range w.instances.Values {
		for _, rows := range own.held[:own.used] {
			if err := visit(rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// complete readies held rows to be aggregated, numbering them for the aggregates that depend on order.
func (w *window) complete(rows *windowRows) {
	n := rows.keys.Len()
	if slices.Contains(w.spec.Numbered, true) {
		first := w.state.TakeNumbers(n)
		w.numbers.Ints = state.Resized(w.numbers.Ints, n)
		for i := range n {
			w.numbers.Ints[i] = first + int64(i)
		}
	}
	rows.arrange(w.spec, rows.values.Columns, w.numbers)
}
