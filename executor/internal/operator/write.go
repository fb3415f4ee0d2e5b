package operator

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func newWrite(r *Run, n *node, step *topology.Write) operator {
	if _, isReport := step.Sink.Plugin.(plugins.ReportSink); !isReport {
		return &write{node: n, step: step}
	}
	layout, values := ReportLayout(n.Schema, step.Key)
	rows := newUpsert(r, n, layout, step.Key, values, step.Delete)
	rows.sink = step.Sink
	return report{rows, step}
}

// write encodes tuples for a sink, and passes on those that it takes.
type write struct {
	node    *node
	step    *topology.Write
	buffers perLane[*buffer]
}

func (w *write) open(l *lane, _ int) consumer {
	encoded := new(buffer)
	w.buffers.add(l, encoded)
	return encodeThen(l, w.node, w.step, encoded, l.output(w.node))
}

func (w *write) seal() error { return nil }
func (w *write) reset()      { resetBuffers(w.buffers.values) }

// report keeps the rows of a keyed report, which is written from them after the commit.
type report struct {
	*upsert
	step *topology.Write
}

func (r report) open(l *lane, side int) consumer {
	// Encoding now finds the tuples that the report could not show later.
	trial := new(buffer)
	check := encodeThen(l, r.gathered.node, r.step, trial, r.upsert.open(l, side))
	return func(in *tuple.Chunk) error {
		trial.bytes = trial.bytes[:0]
		return check(in)
	}
}

// encodeThen returns what encodes chunks into a buffer and hands next the tuples
// that were not rejected.
func encodeThen(l *lane, n *node, step *topology.Write, into *buffer, next consumer) consumer {
	var fields tuple.Chunk
	var rejected []bool
	var rest view
	var deleted *tuple.Vector
	reject := func(row int, cause error) error {
		if rejected == nil {
			rejected = make([]bool, fields.Len)
		}
		rejected[row] = true
		return l.rejectRow(n, n.Schema, &fields, row, fmt.Errorf("sink %q: %w", step.Sink.Name, cause))
	}
	encode := step.Encode
	if step.EncodeDeletions != nil {
		encode = alternate(step, func(row int) bool { return deleted.IsTrue(row) })
	}
	take := func(in *tuple.Chunk) (err error) {
		fields.Len, fields.Columns, rejected = in.Len, in.Columns[:n.width()], nil
		if into.bytes, err = encode(into.bytes, &fields, reject); err != nil {
			return err
		}
		if rejected != nil {
			taken := slices.DeleteFunc(slices.Clone(tuple.Sequence(in.Len)), func(row uint32) bool { return rejected[row] })
			in = rest.of(in, taken, nil)
		}
		return next(in)
	}
	if step.EncodeDeletions == nil {
		return take
	}
	condition := newEvaluation(l, n, n.Schema, step.Delete)
	return condition.feed(func(in *tuple.Chunk) error {
		deleted = condition.values[0]
		return take(in)
	})
}

// alternate returns an encoder, for one lane, that hands each run of tuples to
// the encoder of rows or of deletions.
func alternate(step *topology.Write, isDeleted func(row int) bool) plugins.Encoder {
	var run view
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) (_ []byte, err error) {
		start, rows := 0, tuple.Sequence(tuples.Len)
		rejectInRun := func(row int, cause error) error { return reject(start+row, cause) }
		for end := 1; end <= tuples.Len && err == nil; end++ {
			if end < tuples.Len && isDeleted(end) == isDeleted(start) {
				continue
			}
			encode := step.Encode
			if isDeleted(start) {
				encode = step.EncodeDeletions
			}
			dst, err = encode(dst, run.of(tuples, rows[start:end], nil), rejectInRun)
			start = end
		}
		return dst, err
	}
}

// buffer is one lane's encoded tuples.
type buffer struct{ bytes []byte }

func resetBuffers(buffers []*buffer) {
	for _, b := range buffers {
		b.bytes = b.bytes[:0]
	}
}

// outputList has at most one Output for each sink, and none that is empty.
type outputList []Output

func (list *outputList) add(sink *topology.Sink, buffers []*buffer) {
	for _, b := range buffers {
		if len(b.bytes) == 0 {
			continue
		}
		at := slices.IndexFunc(*list, func(o Output) bool { return o.Sink == sink })
		if at < 0 {
			at, *list = len(*list), append(*list, Output{Sink: sink})
		}
		(*list)[at].Parts = append((*list)[at].Parts, b.bytes)
	}
}
