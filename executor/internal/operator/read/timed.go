package read

import (
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// timedRead reads a spout that has a watermark, and keeps that.
type timedRead struct {
	read
	greatest  []int64    // event time, by piece
	generator *generator // once the batch has advanced it
}

func (t *timedRead) Reset() {
	t.greatest, t.generator = t.greatest[:0], nil
	for range t.Parts() {
		t.greatest = append(t.greatest, eventtime.Min)
	}
}

func (t *timedRead) Emitter(inst *pipeline.Instance) func(int) error {
	next := inst.Output(t.node)
	timely := timeCheck{inst: inst, node: t.node, watermark: t.spout.Watermark, where: func() string { return t.placeOf(inst.Part) }}
	return t.decoder(inst, func(in *tuple.Chunk) error {
		in, greatest, err := timely.take(in)
		if err != nil {
			return err
		}
		t.greatest[inst.Part] = max(t.greatest[inst.Part], greatest)
		return next(in)
	})
}

// timeCheck applies max_ahead to the chunks of one instance.
type timeCheck struct {
	inst      *pipeline.Instance
	node      *pipeline.Node
	watermark *topology.Watermark
	where     func() string
	rest      pipeline.View
}

// take returns a chunk without the tuples that are too far ahead, and the greatest time in it.
func (t *timeCheck) take(in *tuple.Chunk) (*tuple.Chunk, int64, error) {
	greatest := greatestOf(in.Columns[t.watermark.Field], in.Len)
	limit := eventtime.Add(t.inst.Run.Batch.Now, int64(t.watermark.MaxAhead))
	if t.watermark.MaxAhead == 0 || greatest <= limit {
		return in, greatest, nil
	}
	rows, err := t.rejectAhead(in, limit)
	if err != nil {
		return nil, 0, err
	}
	in = t.rest.Of(in, rows, nil)
	return in, greatestOf(in.Columns[t.watermark.Field], in.Len), nil
}

func greatestOf(times *tuple.Vector, n int) int64 {
	if n > 0 && len(times.Nils) == 0 {
		return slices.Max(times.Ints[:n])
	}
	greatest := int64(eventtime.Min)
	for row, at := range times.Ints[:n] {
		if !times.Nils[row] {
			greatest = max(greatest, at)
		}
	}
	return greatest
}

// rejectAhead rejects the tuples that are too far in the future, and returns the other rows.
func (t *timeCheck) rejectAhead(in *tuple.Chunk, limit int64) (rows []uint32, err error) {
	w, where := t.watermark, t.where()
	times := in.Columns[w.Field]
	for row, at := range times.Ints[:in.Len] {
		if at <= limit || times.IsNil(row) {
			rows = append(rows, uint32(row))
			continue
		}
		cause := fmt.Errorf("field %q: %s is in the future by more than max_ahead: %s",
			t.node.Schema[w.Field].Name, time.Unix(0, at).UTC().Format(time.RFC3339Nano), eventtime.FormatDuration(w.MaxAhead))
		bad := &plugins.BadRecord{Where: where, Cause: cause, Record: string(in.FormatObject(nil, t.node.Schema, row))}
		if err := t.inst.Reject(bad, where); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (t *timedRead) placeOf(piece int) string {
	where := fmt.Sprintf("spout %q", t.spout.Name)
	id, listed := t.run.Batch.Input[t.spout][piece].Partition, t.run.Batch.Sources[t.spout].Partitions
	if i := slices.IndexFunc(listed, func(p plugins.Partition) bool { return p.ID == id }); i >= 0 && id != "" {
		where += ", " + nameOf(listed[i])
	}
	return where
}

// Apply works out the watermarks of all the group's spouts when the first gets here, since
// an idle one may follow the others.
func (t *timedRead) Apply() error {
	if t.generator == nil {
		advanceAll(t.run)
	}
	return nil
}

func advanceAll(r *pipeline.Run) {
	var reads []*timedRead
	var generators []*generator
	for _, op := range r.Operators {
		if t, isTimed := op.(*timedRead); isTimed {
			t.advance()
			reads, generators = append(reads, t), append(generators, t.generator)
		}
	}
	followOthers(generators)
	for _, t := range reads {
		r.SetWatermark(t.spout.Watermark.Timeline, eventtime.Watermark{At: t.generator.At, Ended: r.Batch.Sources[t.spout].Ended})
	}
}

func (t *timedRead) advance() {
	batch := &t.run.Batch
	t.generator = t.run.OperatorState(t.node).(*generator)
	t.generator.resume(t.run)
	for i, piece := range batch.Input[t.spout] {
		t.generator.hear(piece.Partition, t.greatest[i])
	}
	t.generator.list(batch.Sources[t.spout])
	t.generator.advance()
	t.generator.catchUp(t.run, t.node)
}

func (t *timedRead) Finish() {
	awaited := t.run.Awaited(t.spout.Watermark.Timeline)
	t.generator.schedule(awaited)
	t.generator.reportQuiet(awaited, t.run.Log())
}
