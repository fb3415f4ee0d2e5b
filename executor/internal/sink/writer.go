package sink

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// writer hands one sink its deliveries in order, each once it is durable. Its queue is
// bounded, since a batch stays in flight until its deliveries have arrived.
type writer struct {
	outbox     *Outbox
	sink       *topology.Sink
	lastNumber uint64                // under the outbox's appendMu
	current    uint64                // the delivery under way
	stager     plugins.StagingWriter // or nil
	enqueued   supervise.Signal
	running    sync.WaitGroup

	mu      sync.Mutex
	queue   []*pendingDelivery
	closed  bool // no more will be enqueued
	stopped bool // no more will be delivered
}

type pendingDelivery struct {
	plugins.Delivery
	commit  *store.Commit
	done    chan struct{} // closed when it has arrived, or is left for the next run
	arrived bool
}

func newWriter(o *Outbox, sink *topology.Sink) *writer {
	stored := o.Log.Sink(sink.Name)
	w := &writer{outbox: o, sink: sink, lastNumber: stored.Delivered, enqueued: supervise.NewSignal()}
	for _, d := range stored.Pending {
		w.enqueue(w.number(d.Payload), nil)
	}
	return w
}

// number makes a payload the sink's next delivery.
func (w *writer) number(payload [][]byte) *pendingDelivery {
	w.lastNumber++
	return &pendingDelivery{Delivery: plugins.Delivery{Number: w.lastNumber, Payload: payload}, done: make(chan struct{})}
}

func (w *writer) enqueue(d *pendingDelivery, commit *store.Commit) {
	w.mu.Lock()
	defer w.mu.Unlock()
	d.commit, w.queue = commit, append(w.queue, d)
	if w.stopped {
		close(d.done)
	}
	w.enqueued.Raise()
}

// close waits for run, which returns once the queue is empty.
func (w *writer) close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.enqueued.Raise()
	w.running.Wait()
}

func (w *writer) open(ctx context.Context) (destination plugins.SinkWriter, err error) {
	o, stored := w.outbox, w.outbox.Log.Sink(w.sink.Name)
	env := plugins.SinkEnv{
		Name: o.Log.StoredName(checkpoint.SinkID(w.sink.Name)), StoreID: o.Log.ID(), Delivered: stored.Delivered, Receipt: stored.Receipt,
		Buffered: stored.Buffered, BufferBytes: o.BufferBytes,
		Owed: stored.Pending, Reject: w.reject, Stdout: o.Stdout, Log: o.Supervisor.Log, Confirm: o.Confirm,
	}
	err = o.retry(ctx, w.sink, func() (err error) {
		destination, err = w.sink.Plugin.(plugins.StreamSink).Open(ctx, env)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label(w.sink), err)
	}
	return destination, nil
}

// run delivers until the writer is closed or fails. Once the context has ended it
// gives up at the first failure, and leaves the rest pending.
func (w *writer) run(ctx context.Context, destination plugins.SinkWriter) (err error) {
	defer w.stop()
	// The run must fail before stop completes the waiting batches, or more would start.
	defer func() {
		if err != nil {
			_ = w.outbox.confirm() // A run that has taken over is the likeliest cause of a conflict.
		}
		w.outbox.Supervisor.Fail(err)
	}()
	for ended := false; !ended && err == nil; {
		var d *pendingDelivery
		if d, ended = w.next(flushDue(destination)); d == nil {
			err = w.flush(ctx, destination)
			continue
		}
		if err := d.commit.Wait(); err != nil {
			return errors.Join(err, supervise.Guard(destination.Close))
		}
		err = w.deliver(ctx, destination, d)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = w.outbox.leavePending(w.sink)
	}
	if err := errors.Join(err, supervise.Guard(destination.Close)); err != nil {
		return fmt.Errorf("%s: %w", label(w.sink), err)
	}
	return nil
}

// next waits for a delivery. It returns nil if none will come, or once due has passed, unless that is zero.
func (w *writer) next(due time.Time) (_ *pendingDelivery, ended bool) {
	var timeout <-chan time.Time
	for due.IsZero() || time.Now().Before(due) {
		w.mu.Lock()
		queue, closed := w.queue, w.closed
		w.mu.Unlock()
		if len(queue) > 0 {
			return queue[0], false
		} else if closed {
			return nil, true
		}
		if !due.IsZero() {
			timeout = time.After(time.Until(due))
		}
		select {
		case <-w.enqueued:
		case <-timeout:
		}
	}
	return nil, false
}

func (w *writer) deliver(ctx context.Context, destination plugins.SinkWriter, d *pendingDelivery) error {
	var receipt []byte
	supervisor := w.outbox.Supervisor
	w.current = d.Number
	err := w.outbox.retry(ctx, w.sink, func() (err error) {
		receipt, err = destination.Deliver(supervisor.Grace, d.Delivery)
		return err
	})
	if err != nil {
		return err
	}
	written := w.acknowledge(d.Number, receipt, !flushDue(destination).IsZero())
	// Waiting means that a kill repeats one delivery at most, but puts the sink behind the log's sync.
	if _, isIdempotent := destination.(plugins.IdempotentWriter); !isIdempotent {
		if err := w.await(written); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue[0], w.queue = nil, w.queue[1:]
	d.arrived = true
	close(d.done)
	return nil
}

func (w *writer) acknowledge(number uint64, receipt []byte, buffered bool) *store.Commit {
	return w.outbox.Log.AppendUnsynced(checkpoint.ReceiptSection(w.sink.Name, number, receipt, buffered))
}

func (w *writer) await(written *store.Commit) error {
	err := written.Wait()
	w.outbox.Supervisor.Fail(err) // it is the store's fault, so it is reported without the sink's name
	return err
}

// flushDue returns when a sink should be flushed, or the zero time.
func flushDue(destination plugins.SinkWriter) time.Time {
	if buffering, buffers := destination.(plugins.BufferingWriter); buffers {
		return buffering.Due()
	}
	return time.Time{}
}

func (w *writer) flush(ctx context.Context, destination plugins.SinkWriter) error {
	buffering, buffers := destination.(plugins.BufferingWriter)
	if !buffers {
		return nil
	}
	supervisor := w.outbox.Supervisor
	if err := w.outbox.retry(ctx, w.sink, func() error { return buffering.Flush(supervisor.Grace) }); err != nil {
		return err
	}
	if stored := w.outbox.Log.Sink(w.sink.Name); stored.Buffered {
		return w.await(w.acknowledge(stored.Delivered, stored.Receipt, false))
	}
	return nil
}

// stop releases whoever waits for a delivery that this run will not make.
func (w *writer) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	for _, d := range w.queue {
		close(d.done)
	}
}

func (w *writer) pending() (deliveries int, bytes int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, d := range w.queue {
		for _, part := range d.Payload {
			bytes += int64(len(part))
		}
	}
	return len(w.queue), bytes
}
