package executor

import (
	"context"
	"fmt"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// reject applies on_error to a row that the destination refused after its commit.
// The dead letter is durable before the sink goes on without the row.
func (c *courier) reject(row int, bad *plugins.BadRecord) error {
	e, policy := c.engine, c.engine.plan.OnError
	r := refusal{c.current, uint64(row)}
	switch {
	case !policy.Skip:
		return fmt.Errorf("%w\nto go on without it, set on_error to skip, or to a sink for dead letters", bad)
	case policy.DeadLetters != nil && policy.DeadLetters.Sink == c.sink:
		return fmt.Errorf("a row for the sink of dead letters was refused: %w", bad)
	case e.log.wasRefused(c.sink.Name, r):
		return nil
	case policy.DeadLetters == nil:
		e.tally.refused()
		e.warnOfSkipping(c.label() + ": " + bad.Error())
		return e.log.Note(refusalSection(c.sink.Name, r)).Wait()
	}
	letter, err := encodeDeadLetter(policy.DeadLetters, c.label(), bad)
	if err != nil {
		return err
	}
	e.mu.Lock()
	p := e.logLocked(store.Record{refusalSection(c.sink.Name, r)}, []pipeline.Output{{Sink: policy.DeadLetters.Sink, Parts: [][]byte{letter}}})
	e.mu.Unlock()
	if err := p.commit.Wait(); err != nil {
		return err
	}
	e.tally.refused()
	if !p.parcels[0].await() {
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

// skipWarningInterval keeps a stream of bad rows from flooding the log.
const skipWarningInterval = 10 * time.Second

// warnOfSkipping shows a skipped row now and then, since nothing else says why rows are skipped.
func (e *Engine) warnOfSkipping(sample string) {
	last, now := e.lastSkipWarning.Load(), time.Now()
	if e.plan.OnError.DeadLetters != nil || last != nil && now.Sub(*last) < skipWarningInterval {
		return
	}
	if e.lastSkipWarning.CompareAndSwap(last, &now) {
		e.options.Log.Warn("skipping bad rows, such as " + sample)
	}
}
