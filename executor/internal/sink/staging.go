package sink

import (
	"fmt"

	"golang.org/x/sync/errgroup"

	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
)

// mayStage lets an open sink keep payloads in place of the log, unless a replica needs them, or nothing is kept.
func (w *writer) mayStage(destination plugins.SinkWriter) {
	if w.outbox.Confirm == nil && !w.outbox.Ephemeral {
		w.stager, _ = destination.(plugins.StagingWriter)
	}
}

// staging is the payloads of one record that their sinks are making durable.
type staging struct{ keeping *errgroup.Group }

// add returns a delivery as it is to be logged.
func (s *staging) add(w *writer, d plugins.Delivery) plugins.Delivery {
	if w.stager == nil {
		return d
	}
	standIn, keep := w.stager.Stage(d)
	if standIn == nil {
		return d
	}
	if s.keeping == nil {
		s.keeping = new(errgroup.Group)
	}
	w.running.Add(1)
	s.keeping.Go(func() error {
		defer w.running.Done()
		if err := supervise.Guard(keep); err != nil {
			return fmt.Errorf("%s: %w", label(w.sink), err)
		}
		return nil
	})
	return plugins.Delivery{Number: d.Number, Payload: [][]byte{standIn}}
}

// await returns what the record must wait for, or nil.
func (s *staging) await() func() error {
	if s.keeping == nil {
		return nil
	}
	return s.keeping.Wait
}
