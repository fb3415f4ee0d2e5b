package operator

import (
	"fmt"
	"slices"
	"time"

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
func (r *windowRows) arrange(spec *windowSpec, values []*tuple.Vector, numbers *tuple.Vector) {
	if r.arguments == nil {
		r.arguments = make([][]*tuple.Vector, len(spec.Calls))
	}
	for i, call := range spec.Calls {
		r.arguments[i], values = append(r.arguments[i][:0], values[:len(call.Arguments)]...), values[len(call.Arguments):]
		if spec.numbered[i] {
			r.arguments[i] = append(r.arguments[i], numbers)
		}
	}
}

// windowLane is one lane's share of a batch.
type windowLane struct {
	panes *paneTable // if the window aggregates early
	held  []*windowRows
	used  int
}

func (own *windowLane) hold(spare *spares[[]*windowRows]) *windowRows {
	if own.held == nil {
		own.held = spare.take()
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

func (w *window) open(l *lane, _ int) consumer {
	own := new(windowLane)
	if w.aggregatesEarly() {
		own.panes = newPaneTable(w.spec)
	}
	w.lanes.add(l, own)
	evaluation := newEvaluation(l, w.node, w.node.inputs[0].Schema, argumentsOf(w.spec.Calls)...)
	var timed view
	var lent windowRows
	var key []*tuple.Vector
	take := evaluation.feed(func(in *tuple.Chunk) error {
		key, lent.times = pick(key, in, w.spec.Key), nil
		if w.spec.Measure == topology.ByEventTime {
			lent.times = in.Columns[w.spec.Time.Field].Ints[:in.Len]
		}
		if own.panes != nil {
			lent.keys.Reset()
			lent.keys.Append(key, in.Len)
			lent.arrange(w.spec, evaluation.values, nil)
			if own.panes.aggregate(w.spec.grid, &lent); w.spec.Late == nil {
				return nil
			}
		}
		held := own.hold(&w.node.spares.windowRows)
		held.times = append(held.times[:0], lent.times...)
		if own.panes == nil {
			held.keys.Append(key, in.Len)
			keep(&held.values, &tuple.Chunk{Columns: evaluation.values}, tuple.Sequence(in.Len))
		}
		if w.spec.Late != nil {
			keep(&held.input, in, tuple.Sequence(in.Len))
		}
		return nil
	})
	return func(in *tuple.Chunk) error {
		in, err := w.rejectUntimed(l, in, &timed)
		if err != nil {
			return err
		}
		return take(in)
	}
}

// aggregatesEarly reports whether a tuple's cell is known without the memory, so that
// each lane can aggregate its own.
func (w *window) aggregatesEarly() bool {
	return w.spec.grid != nil && !slices.Contains(w.spec.numbered, true)
}

// rejectUntimed returns a chunk less the tuples whose event time is in no window.
func (w *window) rejectUntimed(l *lane, in *tuple.Chunk, rest *view) (*tuple.Chunk, error) {
	if w.spec.Measure != topology.ByEventTime {
		return in, nil
	}
	fields := w.node.inputs[0].Schema
	times, name := in.Columns[w.spec.Time.Field], fields[w.spec.Time.Field].Name
	isOutside := func(at int64) bool { return at < w.spec.earliest || at > w.spec.latest }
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
		if err := l.rejectRow(w.node, fields, in, row, cause); err != nil {
			return nil, err
		}
	}
	return rest.of(in, rows, nil), nil
}

// eachHeld visits the held chunks in input order.
func (w *window) eachHeld(visit func(*windowRows) error) error {
	for _, own := range w.lanes.values {
		for _, rows := range own.held[:own.used] {
			if err := visit(rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// complete readies held rows to be aggregated, with what only the memory knows.
func (w *window) complete(rows *windowRows) {
	n := rows.keys.Len()
	if slices.Contains(w.spec.numbered, true) {
		w.numbers.Ints = resized(w.numbers.Ints, n)
		for i := range n {
			w.numbers.Ints[i] = w.memory.numbers + int64(i)
		}
		w.memory.numbers += int64(n)
	}
	rows.arrange(w.spec, rows.values.Columns, w.numbers)
}
