// Package sink takes committed output to its destinations. A stream sink's output is
// logged with its batch, waits in an outbox, and is delivered in order once it is durable.
// A report is written whole from its table.
package sink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Config is what sinks need of the run.
type Config struct {
	Plan       *topology.Plan
	Log        *checkpoint.Log
	Supervisor *supervise.Supervisor
	Stdout     io.Writer
	Ephemeral  bool // no later run will deliver what this one leaves
	// Confirm is as in plugins.SinkEnv.
	Confirm func() error
	// BufferBytes is the memory that each sink may use.
	BufferBytes int
	// Rejected is told of each row that a destination refused and on_error dealt with.
	Rejected func(pipeline.BadRow)
	// Calling is told when a call to a destination begins, and done when it ends.
	Calling func(*topology.Sink) (done func())
	// Compact is called after a dead letter is logged, since that makes the log grow.
	Compact func() error
}

// Outbox holds the pending deliveries of every stream sink.
type Outbox struct {
	Config
	writers map[*topology.Sink]*writer
	// appendMu keeps the log and each sink's deliveries in one order.
	appendMu sync.Mutex
}

// Future is a record on its way to the log, and the deliveries in it.
type Future struct {
	Commit     *store.Commit
	deliveries []*pendingDelivery
}

// AwaitDelivery waits for the deliveries, and reports whether all arrived. Those that did
// not are left for the next run.
func (f Future) AwaitDelivery() bool {
	arrived := true
	for _, d := range f.deliveries {
		<-d.done
		arrived = arrived && d.arrived
	}
	return arrived
}

// NewOutbox returns an outbox with the deliveries that earlier runs left pending.
func NewOutbox(c Config) *Outbox {
	o := &Outbox{Config: c, writers: map[*topology.Sink]*writer{}}
	for _, sink := range c.Plan.Sinks {
		if _, streams := sink.Plugin.(plugins.StreamSink); streams {
			o.writers[sink] = newWriter(o, sink)
		}
	}
	return o
}

func label(sink *topology.Sink) string { return fmt.Sprintf("sink %q", sink.Name) }

// Start opens every sink, starts delivering, and waits for any backlog. It comes before any input is
// read, since a sink may refuse the run.
func (o *Outbox) Start(ctx context.Context) error {
	opened := map[*writer]plugins.SinkWriter{}
	for _, sink := range o.Plan.Sinks {
		w := o.writers[sink]
		if w == nil {
			continue
		}
		destination, err := w.open(ctx)
		if err != nil {
			for _, other := range opened {
				err = errors.Join(err, supervise.Guard(other.Close))
			}
			return err
		}
		opened[w] = destination
		w.mayStage(destination)
	}
	for w, destination := range opened {
		o.Supervisor.Go(&w.running, func() error { return w.run(ctx, destination) })
	}
	for _, sink := range o.Plan.Sinks {
		if err := o.deliverBacklog(ctx, sink); err != nil {
			return err
		}
	}
	return nil
}

// Append adds a delivery for each output to a record, and queues both.
func (o *Outbox) Append(record store.Record, outputs []pipeline.Output) Future {
	o.appendMu.Lock()
	defer o.appendMu.Unlock()
	deliveries := make([]*pendingDelivery, len(outputs))
	var staged staging
	for i, output := range outputs {
		w := o.writers[output.Sink]
		deliveries[i] = w.number(output.Parts)
		record = checkpoint.AppendDelivery(record, output.Sink.Name, staged.add(w, deliveries[i].Delivery))
	}
	commit := o.Log.AppendAfter(staged.await(), record)
	for i, output := range outputs {
		o.writers[output.Sink].enqueue(deliveries[i], commit)
	}
	return Future{commit, deliveries}
}

// Pending returns the size of a sink's queue. It is not ok for a report, which has none.
func (o *Outbox) Pending(sink *topology.Sink) (deliveries int, bytes int64, ok bool) {
	w := o.writers[sink]
	if w == nil {
		return 0, 0, false
	}
	deliveries, bytes = w.pending()
	return deliveries, bytes, true
}

// Close waits until each sink has taken its deliveries or given up. The sink of dead
// letters is closed last, since the others may still add to it.
func (o *Outbox) Close() {
	var last *writer
	if letters := o.Plan.OnError.DeadLetters; letters != nil {
		last = o.writers[letters.Sink]
	}
	for _, w := range o.writers {
		if w != last {
			w.close()
		}
	}
	if last != nil {
		last.close()
	}
}

// retry calls try until it succeeds or fails for good, but not once another run has taken over.
func (c Config) retry(ctx context.Context, sink *topology.Sink, try func() error) error {
	return c.Supervisor.Retry(ctx, label(sink), func() error {
		if err := c.confirm(); err != nil {
			return err
		}
		done := c.Calling(sink)
		defer done()
		return try()
	})
}

func (c Config) confirm() error {
	if c.Confirm == nil {
		return nil
	}
	return c.Confirm()
}

// leavePending deals with output that a sink had not taken when the run stopped.
func (c Config) leavePending(sink *topology.Sink) error {
	if c.Ephemeral {
		return fmt.Errorf("output that it had not taken when the run stopped %w, since this run keeps nothing", supervise.ErrLost)
	}
	c.Supervisor.Log.Warn(label(sink) + " did not take all its output; the next run delivers the rest")
	return nil
}
