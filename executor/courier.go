package executor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// courier hands a sink its deliveries in order, each once it is durable. Its queue
// is bounded, since a batch stays in flight until its parcels have arrived.
type courier struct {
	engine   *Engine
	sink     *topology.Sink
	numbered uint64 // under the engine's write lock
	current  uint64 // the delivery under way
	posted   signal
	running  sync.WaitGroup

	mu     sync.Mutex
	queue  []*parcel
	closed bool // no more will be sent
	gone   bool // and none delivered
}

// parcel is a delivery on its way.
type parcel struct {
	plugins.Delivery
	commit  *store.Commit
	done    chan struct{}
	arrived bool
}

// await reports whether the parcel arrived. If not, it is owed to the next run.
func (p *parcel) await() bool {
	<-p.done
	return p.arrived
}

func newCourier(e *Engine, sink *topology.Sink) *courier {
	c := &courier{engine: e, sink: sink, posted: newSignal()}
	account := e.log.sink(sink.Name)
	c.numbered = account.delivered
	for _, d := range account.owed {
		c.send(c.pack(d.Payload), nil)
	}
	return c
}

func (c *courier) label() string { return fmt.Sprintf("sink %q", c.sink.Name) }

func (c *courier) pack(payload [][]byte) *parcel {
	c.numbered++
	return &parcel{Delivery: plugins.Delivery{Number: c.numbered, Payload: payload}, done: make(chan struct{})}
}

func (c *courier) send(p *parcel, commit *store.Commit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.commit, c.queue = commit, append(c.queue, p)
	if c.gone {
		close(p.done)
	}
	c.posted.raise()
}

// close waits for run, which returns once the queue is empty.
func (c *courier) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.posted.raise()
	c.running.Wait()
}

func (c *courier) open(ctx context.Context) (writer plugins.SinkWriter, err error) {
	e, account := c.engine, c.engine.log.sink(c.sink.Name)
	env := plugins.SinkEnv{
		Name: c.sink.Name, StoreID: e.log.records.ID(), Delivered: account.delivered, Receipt: account.receipt,
		Owed: account.owed, Reject: c.reject, Stdout: e.options.Stdout, Log: e.options.Log,
	}
	err = e.persist(ctx, c.label(), func() (err error) {
		writer, err = c.sink.Plugin.(plugins.StreamSink).Open(ctx, env)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.label(), err)
	}
	return writer, nil
}

// run delivers until the courier is closed or fails. Once the context has ended it
// gives up at the first failure, and leaves the rest owed.
func (c *courier) run(ctx context.Context, writer plugins.SinkWriter) (err error) {
	defer c.leave()
	defer func() { c.engine.fail(err) }() // before waiting batches land, or more would start
	for p := c.first(); p != nil; p = c.first() {
		if err = p.commit.Wait(); err != nil {
			return errors.Join(err, guard(writer.Close))
		}
		if err = c.deliver(ctx, writer, p); err != nil {
			break
		}
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = c.engine.leaveOwed(c.label())
	}
	if err = errors.Join(err, guard(writer.Close)); err != nil {
		return fmt.Errorf("%s: %w", c.label(), err)
	}
	return nil
}

// first waits for a parcel, and returns nil if none will come.
func (c *courier) first() *parcel {
	for {
		c.mu.Lock()
		queue, closed := c.queue, c.closed
		c.mu.Unlock()
		if len(queue) > 0 {
			return queue[0]
		} else if closed {
			return nil
		}
		<-c.posted
	}
}

func (c *courier) deliver(ctx context.Context, writer plugins.SinkWriter, p *parcel) error {
	var receipt []byte
	c.current = p.Number
	err := c.engine.persist(ctx, c.label(), func() (err error) {
		receipt, err = writer.Deliver(c.engine.grace, p.Delivery)
		return err
	})
	if err != nil {
		return err
	}
	// Waiting for the write means that a kill repeats one delivery at most.
	if err := c.engine.log.Note(receiptSection(c.sink.Name, p.Number, receipt)).Wait(); err != nil {
		c.engine.fail(err) // the store's fault, so without the sink's label
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue[0], c.queue = nil, c.queue[1:]
	p.arrived = true
	close(p.done)
	return nil
}

func (c *courier) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gone = true
	for _, p := range c.queue {
		close(p.done)
	}
}

func (c *courier) status() SinkStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := SinkStatus{Name: c.sink.Name, OwedDeliveries: len(c.queue)}
	for _, p := range c.queue {
		for _, part := range p.Payload {
			status.OwedBytes += int64(len(part))
		}
	}
	return status
}
