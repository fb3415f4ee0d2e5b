package exec

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"tridentctl/plugins"
)

// writeBytes is how much input is queued at once. It bounds how long the reply to an emit waits.
const writeBytes = 16 << 10

// bolt is the goroutine that talks to one process of a function, busy or idle.
//
// Tuples are sent without waiting for acks. An emit belongs to the tuple that it is
// anchored to. So that one without anchors can be placed too, each tuple is followed
// by a heartbeat until the program has shown that it anchors: whatever comes before
// that heartbeat's sync is the tuple's. A call ends with a sync after the last ack,
// so that nothing of it is left to be mistaken for the next.
type bolt struct {
	calls chan *call
	ended chan struct{}
	// unreported is a failure that no call has been told of. It may be read once ended is closed.
	unreported error

	function *function
	child    *child
	call     *call // or nil
	nextID   int64

	started    bool          // the program has answered its first heartbeat
	anchors    bool          // the program has anchored an emit
	pinged     bool          // a heartbeat that follows no tuple is unanswered
	afterError bool          // the last message was an error
	waited     time.Duration // since the call last advanced
}

func startBolt(ctx context.Context, f *function, env plugins.FunctionEnv) *bolt {
	b := &bolt{calls: make(chan *call), ended: make(chan struct{}), function: f, nextID: 1}
	go func() {
		defer close(b.ended)
		r := role{name: env.Name, task: env.Task, tasks: env.Tasks, input: f.input.Names()}
		b.child, b.unreported = startChild(ctx, f.program, r, env.Log)
		if b.unreported == nil {
			b.end(ctx, b.serve(ctx))
		}
	}()
	return b
}

// end stops the child. The cause goes to the call under way, or else to the next one.
func (b *bolt) end(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
		b.child.close()
		err = ctx.Err()
	case b.call == nil:
		err = b.child.fail(err)
	default:
		err = fmt.Errorf("%w%s", b.child.fail(err), b.call.describeProgress())
	}
	if b.call != nil && !b.call.isAbandoned() {
		b.call.done <- err
		return
	}
	if ctx.Err() == nil {
		b.child.logLines(slog.LevelWarn, err.Error())
	}
	if b.call == nil || ctx.Err() != nil {
		b.unreported = err
	}
}

func (b *bolt) serve(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // a column panics when it outgrows its greatest size
			err = fmt.Errorf("emitted too much: %v", cause)
		}
	}()
	b.ping() // so that what it emits while starting is not taken for a result
	checks, ticks := time.Tick(b.function.checkInterval()), time.Tick(b.function.tick)
	for err == nil {
		b.advance()
		calls, cancelled := b.calls, (<-chan struct{})(nil)
		if b.call != nil {
			calls = nil
			if !b.call.isAbandoned() {
				cancelled = b.call.ctx.Done()
			}
		}
		select {
		case b.call = <-calls:
			b.call.firstID, b.waited = b.nextID, 0
		case b.child.outbox() <- b.child.unsent:
			b.child.unsent = nil
		case m, open := <-b.child.messages:
			if !open {
				return b.child.exitCause()
			}
			err = b.handle(m)
		case <-checks:
			err = b.checkProgress()
		case <-ticks:
			b.tick()
		case <-cancelled:
			b.call.abandon()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

// advance queues more of the call's tuples, or finishes it.
func (b *bolt) advance() {
	c := b.call
	switch {
	case c == nil:
	case c.sent < len(c.answered):
		if len(b.child.unsent) == 0 {
			b.queueTuples()
		}
	case c.oldest < c.sent || b.awaitsSync():
	case !c.endsWithSync:
		b.ping()
	default:
		if !c.isAbandoned() {
			c.done <- nil
		}
		b.call, b.nextID = nil, c.firstID+int64(c.sent)
	}
}

func (b *bolt) queueTuples() {
	c := b.call
	b.child.unsent = make([]byte, 0, writeBytes+writeBytes/8)
	for c.sent < len(c.answered) && len(b.child.unsent) < writeBytes {
		b.child.unsent = c.appendNext(b.child.unsent)
		if !b.anchors {
			b.child.send(heartbeat)
			c.heartbeats++
		}
	}
}

func (b *bolt) awaitsSync() bool {
	return b.pinged || b.call != nil && b.call.synced < b.call.heartbeats
}

func (b *bolt) ping() {
	b.child.send(heartbeat)
	b.pinged = true
}

// tick is silent between calls, when the program holds no tuple that it could flush.
func (b *bolt) tick() {
	if b.call != nil && b.call.oldest < b.call.sent {
		b.child.send(fmt.Sprintf(tickFormat, b.function.conf[tickKey]))
	}
}

// checkProgress sends a heartbeat, and fails if the call has not advanced within the timeout.
func (b *bolt) checkProgress() error {
	if !b.awaitsSync() {
		b.ping()
	}
	b.waited += b.function.checkInterval()
	if b.call == nil || b.waited <= b.function.timeout {
		return nil
	}
	switch c := b.call; {
	case c.oldest == c.sent:
		return fmt.Errorf("did not answer a heartbeat with sync within %v", b.function.timeout)
	case c.oldest < c.synced:
		return fmt.Errorf("answers heartbeats but acked no tuple for %v; if it never acks, set acks: false, and if it waits for ticks, set %s in conf",
			b.function.timeout, tickKey)
	}
	return fmt.Errorf("finished no tuple for %v; if it is only slow, raise timeout", b.function.timeout)
}
