package rebuild

import (
	"context"
	"slices"
	"time"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/operator/write"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/sink"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// mostDeliveryBytes bounds, roughly, each delivery of a backlog.
const mostDeliveryBytes = 1 << 20

// Sinks returns those that are brought in line, reports included.
func (r *Rebuild) Sinks() (sinks []*topology.Sink) {
	for _, n := range r.all {
		if r.replaced[n] && sinkOf(n) != nil && !slices.Contains(sinks, sinkOf(n)) {
			sinks = append(sinks, sinkOf(n))
		}
	}
	return sinks
}

// backlogWriter stores a sink's backlog in the temporary store.
type backlogWriter struct {
	Outcome
	ctx    context.Context
	table  string
	part   []byte
	exists bool
}

// add takes whole encoded tuples.
func (w *backlogWriter) add(encoded []byte) error {
	w.part = append(w.part, encoded...)
	if len(w.part) < min(mostDeliveryBytes, w.BufferBytes) {
		return w.ctx.Err()
	}
	return w.flush()
}

func (w *backlogWriter) flush() error {
	if len(w.part) == 0 {
		return nil
	}
	if err := w.Log.Append(checkpoint.AppendParts(nil, w.table, w.part)).Wait(); err != nil {
		return err
	}
	w.part, w.exists = w.part[:0], true
	return w.Catalog.CompactIfDue()
}

// writeBacklog stores the output that brings a stream sink in line, and reports whether there is any.
func (r *Rebuild) writeBacklog(ctx context.Context, outcome Outcome, to *topology.Sink) (exists bool, err error) {
	n := r.all[slices.IndexFunc(r.all, func(n *topology.Node) bool { return sinkOf(n) == to })]
	if !isStreamWrite(n) {
		return false, nil
	}
	w := &backlogWriter{Outcome: outcome, ctx: ctx, table: checkpoint.BacklogTable(to.Name)}
	if err := sink.EachInBacklog(r.Log, to.Name, w.add); err != nil { // an earlier rebuild's
		return false, err
	}
	if n.Updating {
		err = r.addDifference(w, n)
	} else {
		err = r.addLastRows(w, n)
	}
	if err == nil {
		err = w.flush()
	}
	return w.exists, err
}

func (r *Rebuild) addDifference(w *backlogWriter, n *topology.Node) error {
	has, err := r.Catalog.Operator(r.tableOf(n))
	if err != nil {
		return err
	}
	wanted, err := w.Catalog.Operator(w.Catalog.Named(r.tableOf(n).Name))
	if err != nil {
		return err
	}
	return write.EncodeDifference(n, has.(*rows.Table), wanted.(*rows.Table), w.add)
}

// addLastRows gives a keyed sink the last tuple of each key, and deletes the keys that only the earlier state had.
func (r *Rebuild) addLastRows(w *backlogWriter, n *topology.Node) error {
	snapshot, release, err := w.Catalog.Snapshot()
	if err != nil {
		return err
	}
	defer release()
	step := n.Step.(*topology.Write)
	last := w.Catalog.StoredRows(w.Catalog.Report(r.lastRows[step.Sink]), snapshot)
	for _, writer := range r.fellowWriters(n) {
		if err := r.addDeletions(w, writer, last); err != nil {
			return err
		}
	}
	_, values := pipeline.ReportLayout(n.Schema, step.Key)
	fields, encode := slices.Concat(step.Key, values), write.NewPlainEncoder(step, time.Now().UnixNano())
	tuples := &tuple.Chunk{Columns: make([]*tuple.Vector, len(fields))}
	var encoded []byte
	return scanOf(last)(func(rows *tuple.Chunk) (err error) {
		tuples.Len = rows.Len
		for i, field := range fields {
			tuples.Columns[field] = rows.Columns[i]
		}
		if encoded, err = encode(encoded[:0], tuples, dropRejected); err != nil {
			return err
		}
		return w.add(encoded)
	})
}

func dropRejected(int, error) error { return nil }

// earlierState returns the table of the state whose keys are those of a keyed sink, or nil.
func (r *Rebuild) earlierState(n *topology.Node) *catalog.Table {
	if n.Versions == nil || !n.Key.Is(n.Step.(*topology.Write).Key) {
		return nil
	}
	return r.tableOf(n.Versions)
}

// knowsEarlierKeys reports whether addDeletions can find all the keys that a writer has given its sink.
func (r *Rebuild) knowsEarlierKeys(n *topology.Node) bool {
	step := n.Step.(*topology.Write)
	if stored := r.Log.Sink(step.Sink.Name); stored.Delivered == 0 && len(stored.Pending) == 0 {
		return true
	}
	t := r.earlierState(n)
	return t != nil && r.Catalog.StoredRows(t, r.snapshot) != nil && step.Deletions() != nil
}

func (r *Rebuild) addDeletions(w *backlogWriter, n *topology.Node, last *state.Keyed) error {
	step, t := n.Step.(*topology.Write), r.earlierState(n)
	if t == nil {
		return nil
	}
	earlier, encode := r.Catalog.StoredRows(t, r.snapshot), step.Deletions()
	if earlier == nil || encode == nil {
		return nil
	}
	var finder state.Finder
	var encoded []byte
	found, deletions := &tuple.Chunk{Columns: make([]*tuple.Vector, len(n.Schema))}, tuple.NewChunk(n.Schema)
	parts := partsOf(n.Key, step.Key)
	return scanOf(earlier.At(0))(func(rows *tuple.Chunk) error { // even those past their ttl
		key := pipeline.Pick(nil, rows, parts)
		places, err := finder.Find(last, key, rows.Len, found)
		if err != nil {
			return err
		}
		dropped := slices.DeleteFunc(slices.Clone(tuple.Sequence(rows.Len)), func(row uint32) bool { return places[row] != state.NilRow })
		deletions.Reset()
		for range dropped {
			deletions.AppendNilRow()
		}
		for i, field := range step.Key {
			deletions.Columns[field].Reset()
			deletions.Columns[field].AppendRows(key[i], dropped)
		}
		if encoded, err = encode(encoded[:0], deletions, dropRejected); err != nil {
			return err
		}
		return w.add(encoded)
	})
}

// partsOf returns the part of a unique key that each of some fields holds.
func partsOf(key *topology.UniqueKey, fields []int) (parts []int) {
	for _, field := range fields {
		parts = append(parts, slices.IndexFunc(key.Parts, func(holders []int) bool { return slices.Contains(holders, field) }))
	}
	return parts
}
