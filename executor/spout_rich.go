package executor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"tridentctl/plugins"
)

// richExecutor collects a spout's messages into batches, retries those from memory,
// and acknowledges each message after its commit.
type richExecutor struct {
	engine *Engine
	spout  plugins.RichSpout
	env    plugins.SpoutEnv
	inbox  *inbox
	source plugins.RichSource
	taken  []collected // not yet durable, in order

	cancel  context.CancelFunc
	ended   chan struct{} // closed when the source's Run has returned
	failure error         // of that Run, once it has
}

// collected is the messages of one txid.
type collected struct {
	txid     uint64
	messages []plugins.Message
}

func newRichExecutor(e *Engine, spout plugins.RichSpout, env plugins.SpoutEnv) *richExecutor {
	return &richExecutor{engine: e, spout: spout, env: env, inbox: newInbox(e.plan.Batch.MaxBytes, env.Wake)}
}

// attach opens the source ahead of the run, since it may be a handler to be served.
func (r *richExecutor) attach(ctx context.Context) (err error) {
	r.source, err = r.spout.OpenRich(ctx, r.env, r.inbox)
	return err
}

func (r *richExecutor) open(ctx context.Context) error {
	ctx, r.cancel = context.WithCancel(ctx)
	r.ended = make(chan struct{})
	go func() {
		err := r.engine.persist(ctx, spoutLabel(r.env.Name), func() error { return r.source.Run(ctx) })
		if ctx.Err() == nil {
			r.failure = err
		}
		close(r.ended)
		r.env.Wake()
	}()
	return nil
}

func (r *richExecutor) emit(ctx context.Context, txid uint64, limit plugins.Limit) (share, error) {
	if ctx.Err() != nil {
		r.inbox.seal()
	}
	s := share{lent: true, source: undivided(plugins.Ready)}
	i := slices.IndexFunc(r.taken, func(c collected) bool { return c.txid >= txid })
	if i < 0 {
		ended := r.hasEnded() // before the last look into the inbox
		messages, more := r.inbox.take(limit)
		switch {
		case ended && r.failure != nil && len(messages) == 0:
			return share{}, r.failure
		case more, ended && r.failure != nil:
		case ended && ctx.Err() == nil:
			s.source = undivided(plugins.Finished)
		case !r.env.Drain:
			s.source = undivided(plugins.CaughtUp)
		}
		if len(messages) == 0 {
			return s, nil
		}
		i, r.taken = len(r.taken), append(r.taken, collected{txid, messages})
	}
	s.reserved = true
	if r.taken[i].txid == txid {
		for _, m := range r.taken[i].messages {
			s.add(m.Pieces, 0, "")
		}
	}
	return s, nil
}

func (r *richExecutor) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

func (r *richExecutor) succeed(txid uint64) {
	if len(r.taken) > 0 && r.taken[0].txid == txid {
		settle(r.taken[0].messages, nil)
		r.taken = slices.Delete(r.taken, 0, 1)
	}
}

func settle(messages []plugins.Message, outcome error) {
	for _, m := range messages {
		for _, piece := range m.Pieces {
			piece.Release()
		}
		if m.Done != nil {
			m.Done(outcome)
		}
	}
}

func (*richExecutor) rewind(spoutAccount) {}

func (r *richExecutor) backlog() (plugins.Backlog, bool) { return plugins.Backlog{}, false }

func (r *richExecutor) close(cause error) error {
	if r.cancel != nil {
		r.cancel()
	}
	r.inbox.seal()
	queued, _ := r.inbox.take(plugins.Limit{Bytes: math.MaxInt})
	var lost error
	for _, c := range append(r.taken, collected{messages: queued}) {
		if slices.ContainsFunc(c.messages, func(m plugins.Message) bool { return m.Done == nil }) {
			lost = fmt.Errorf("input that it had read %w, since the run stopped before that could commit", errLost)
		}
		settle(c.messages, cause)
	}
	r.taken = nil
	if r.ended != nil {
		<-r.ended
	}
	if closer, closes := r.source.(io.Closer); closes {
		return cmp.Or(closer.Close(), lost)
	}
	return lost
}
