// Package write has the operators that encode tuples for a sink, or for the caller of a DRPC function.
package write

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/operator/aggregate"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Define returns the operator that encodes tuples for a sink, and passes on those that it takes.
func Define(n *pipeline.Node, step *topology.Write) pipeline.Definition {
	if _, isReport := step.Sink.Plugin.(plugins.ReportSink); !isReport {
		if n.Updating {
			return defineUpdating(n, step)
		}
		return pipeline.Stateless(func(inst *pipeline.Instance, _ int) pipeline.Consumer {
			return NewEncoder(inst, n, step, inst.OutputBuffer(n, step.Sink), inst.Output(n))
		})
	}
	// Encoding now finds the tuples that the report could not show later.
	return aggregate.DefineReport(n, step, func(inst *pipeline.Instance, next pipeline.Consumer) pipeline.Consumer {
		trial := new(pipeline.Buffer)
		check := NewEncoder(inst, n, step, trial, next)
		return func(in *tuple.Chunk) error {
			trial.Bytes = trial.Bytes[:0]
			return check(in)
		}
	})
}

// NewEncoder returns what encodes chunks into a buffer and hands next the tuples
// that were not rejected.
func NewEncoder(inst *pipeline.Instance, n *pipeline.Node, step *topology.Write, into *pipeline.Buffer, next pipeline.Consumer) pipeline.Consumer {
	var fields tuple.Chunk
	var current *tuple.Chunk // with the hidden columns
	var rejected []bool
	var rest pipeline.View
	var deleted *tuple.Vector
	var lastBytes int // of the last chunk, as a guess at the next
	reject := func(row int, cause error) error {
		if rejected == nil {
			rejected = make([]bool, fields.Len)
		}
		rejected[row] = true
		return inst.RejectRow(n, n.Schema, current, row, fmt.Errorf("sink %q: %w", step.Sink.Name, cause))
	}
	encode := step.Encode
	if step.EncodeDeletions != nil {
		encode = alternate(step, func(row int) bool { return deleted.IsTrue(row) })
	}
	take := func(in *tuple.Chunk) (err error) {
		current, rejected = in, nil
		fields.Len, fields.Columns = in.Len, in.Columns[:n.Width()]
		had := len(into.Bytes)
		if into.Bytes, err = encode(withRoom(into.Bytes, lastBytes), &fields, reject); err != nil {
			return err
		}
		lastBytes = len(into.Bytes) - had
		if rejected != nil {
			taken := slices.DeleteFunc(slices.Clone(tuple.Sequence(in.Len)), func(row uint32) bool { return rejected[row] })
			in = rest.Of(in, taken, nil)
		}
		return next(in)
	}
	if step.EncodeDeletions == nil {
		return take
	}
	condition := pipeline.NewEvaluation(inst, n, n.Schema, step.Delete)
	return condition.Feed(func(in *tuple.Chunk) error {
		deleted = condition.Values[0]
		return take(in)
	})
}

// withRoom doubles a buffer that has no room for n more bytes. Append grows a large one by only
// a quarter, and so would copy a batch's output five times over.
func withRoom(buffer []byte, n int) []byte {
	if len(buffer)+n <= cap(buffer) {
		return buffer
	}
	return append(make([]byte, 0, 2*len(buffer)+n), buffer...)
}

// NewPlainEncoder returns what encodes tuples outside a batch, each as a row or as a deletion. They have
// been through NewEncoder, so `delete` does not fail on them.
func NewPlainEncoder(step *topology.Write, now int64) plugins.Encoder {
	if step.Delete == nil {
		return step.Encode
	}
	var deleted *tuple.Vector
	condition, encode := step.Delete.NewEvaluator(), alternate(step, func(row int) bool { return deleted.IsTrue(row) })
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
		deleted, _ = condition.Eval(tuples, now)
		return encode(dst, tuples, reject)
	}
}

// alternate returns an encoder, for one instance, that hands each run of tuples to
// the encoder of rows or of deletions.
func alternate(step *topology.Write, isDeleted func(row int) bool) plugins.Encoder {
	var run pipeline.View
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
			dst, err = encode(dst, run.Of(tuples, rows[start:end], nil), rejectInRun)
			start = end
		}
		return dst, err
	}
}
