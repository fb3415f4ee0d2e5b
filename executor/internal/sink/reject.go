package sink

import (
	"context"
	"fmt"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// reject applies on_error to a row that the destination refused after its commit.
// The dead letter is durable before the sink goes on without the row.
func (w *writer) reject(row int, bad *plugins.BadRecord) error {
	o, policy := w.outbox, w.outbox.Plan.OnError
	rejection := checkpoint.Rejection{Delivery: w.current, Row: uint64(row)}
	section, where := checkpoint.RejectionSection(w.sink.Name, rejection), label(w.sink)
	if bad.Where != "" {
		where += ": " + bad.Where
	}
	sample := pipeline.NewBadRow(where, bad.Cause.Error(), bad.Record)
	switch {
	case !policy.Skip:
		return fmt.Errorf("%w\nto go on without it, set on_error to skip, or to a sink for dead letters", bad)
	case policy.DeadLetters != nil && policy.DeadLetters.Sink == w.sink:
		return fmt.Errorf("a row for the sink of dead letters was refused: %w\nit stays pending, so mend the destination and run again", bad)
	case o.Log.WasRejected(w.sink.Name, rejection):
		return nil
	case policy.DeadLetters == nil:
		o.Rejected(sample)
		return o.Log.AppendUnsynced(section).Wait()
	}
	letter, err := encodeDeadLetter(policy.DeadLetters, label(w.sink), bad)
	if err != nil {
		return err
	}
	future := o.Append(store.Record{section}, []pipeline.Output{{Sink: policy.DeadLetters.Sink, Parts: [][]byte{letter}}})
	o.Supervisor.Fail(o.Compact())
	if err := future.Commit.Wait(); err != nil {
		return err
	}
	o.Rejected(sample)
	if !future.AwaitDelivery() {
		return context.Canceled // the sink of dead letters has stopped the run
	}
	return nil
}

func encodeDeadLetter(write *topology.Write, where string, bad *plugins.BadRecord) ([]byte, error) {
	if bad.Where != "" {
		where += ", " + bad.Where
	}
	letter := tuple.NewChunk(topology.DeadLetterSchema)
	letter.Len = 1
	for i, text := range []string{bad.Cause.Error(), where, bad.Record} {
		letter.Columns[i].AppendText([]byte(text))
	}
	return write.Encode(nil, letter, func(_ int, cause error) error {
		return fmt.Errorf("sink %q cannot take the dead letter for %w: %w", write.Sink.Name, bad, cause)
	})
}
