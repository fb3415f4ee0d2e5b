package operator

import (
	"fmt"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// timedRead reads a spout that has a watermark, and keeps that.
type timedRead struct {
	read
	greatest  []int64 // event time, by piece
	clock     *spoutClock
	forgotten []string
	change    []byte
}

func newRead(r *Run, n *node, spout *topology.Spout) operator {
	if spout.Watermark == nil {
		return &read{r, n, spout}
	}
	return &timedRead{read: read{r, n, spout}}
}

func (t *timedRead) seal() error { return nil }

func (t *timedRead) reset() {
	t.greatest = t.greatest[:0]
	for range t.parts() {
		t.greatest = append(t.greatest, dawn)
	}
}

func (t *timedRead) emitter(l *lane) func(int) error {
	next := l.output(t.node)
	var rest view
	return t.decoder(l, func(in *tuple.Chunk) error {
		greatest := greatestOf(in.Columns[t.spout.Watermark.Field], in.Len)
		if ahead := t.spout.Watermark.MaxAhead; ahead > 0 && greatest > shifted(t.run.batch.Now, int64(ahead)) {
			rows, err := t.rejectAhead(l, in)
			if err != nil {
				return err
			}
			in = rest.of(in, rows, nil)
			greatest = greatestOf(in.Columns[t.spout.Watermark.Field], in.Len)
		}
		t.greatest[l.part] = max(t.greatest[l.part], greatest)
		return next(in)
	})
}

func greatestOf(times *tuple.Vector, n int) int64 {
	if n > 0 && len(times.Nils) == 0 {
		return slices.Max(times.Ints[:n])
	}
	greatest := int64(dawn)
	for row, at := range times.Ints[:n] {
		if !times.Nils[row] {
			greatest = max(greatest, at)
		}
	}
	return greatest
}

// rejectAhead rejects the tuples that are too far in the future, and returns the other rows.
func (t *timedRead) rejectAhead(l *lane, in *tuple.Chunk) (rows []uint32, err error) {
	w := t.spout.Watermark
	times, limit := in.Columns[w.Field], shifted(t.run.batch.Now, int64(w.MaxAhead))
	where := t.placeOf(l.part)
	for row, at := range times.Ints[:in.Len] {
		if at <= limit || times.IsNil(row) {
			rows = append(rows, uint32(row))
			continue
		}
		cause := fmt.Errorf("field %q: %s is in the future by more than max_ahead: %s",
			t.node.Schema[w.Field].Name, time.Unix(0, at).UTC().Format(time.RFC3339Nano), spellDuration(w.MaxAhead))
		bad := &plugins.BadRecord{Where: where, Cause: cause, Record: string(in.FormatObject(nil, t.node.Schema, row))}
		if err := l.reject(bad, where); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (t *timedRead) placeOf(piece int) string {
	where := fmt.Sprintf("spout %q", t.spout.Name)
	id, listed := t.run.batch.Input[t.spout][piece].Partition, t.run.batch.Sources[t.spout].Partitions
	if i := slices.IndexFunc(listed, func(p plugins.Partition) bool { return p.ID == id }); i >= 0 && id != "" {
		where += ", " + nameOf(listed[i])
	}
	return where
}

// advanceClocks works out every spout's watermark. They go together, as one may follow others.
func (r *Run) advanceClocks() {
	var reads []*timedRead
	var clocks []*spoutClock
	for _, op := range r.operators {
		if t, isTimed := op.(*timedRead); isTimed {
			t.advanceClock()
			reads, clocks = append(reads, t), append(clocks, t.clock)
		}
	}
	followOthers(clocks)
	for _, t := range reads {
		t.change = t.clock.encodeChange(t.change[:0], t.forgotten)
		r.setWatermark(t.spout.Watermark.Timeline, watermark{t.clock.at, r.batch.Sources[t.spout].Ended})
	}
}

func (t *timedRead) advanceClock() {
	batch := &t.run.batch
	t.clock = t.run.states.Memory(t.node.holding).(*spoutClock)
	t.clock.resume(batch.Now)
	for i, piece := range batch.Input[t.spout] {
		t.clock.hear(piece.Partition, t.greatest[i])
	}
	t.forgotten = t.clock.list(batch.Sources[t.spout])
	t.clock.advance()
}

func (t *timedRead) conclude() {
	awaited := t.run.timeline(t.spout.Watermark.Timeline).awaited
	t.clock.schedule(awaited)
	t.clock.reportQuiet(awaited, t.run.log())
}

func (t *timedRead) memoryChange() [][]byte { return [][]byte{t.change} }

// Watermarks returns, after Apply, the watermark of each spout that has one.
func (r *Run) Watermarks() map[*topology.Spout]int64 {
	watermarks := map[*topology.Spout]int64{}
	for timeline, state := range r.timelines {
		if timeline.Spout != nil && state.at != dawn {
			watermarks[timeline.Spout] = state.at
		}
	}
	return watermarks
}
