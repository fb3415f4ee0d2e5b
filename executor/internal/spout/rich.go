package spout

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"time"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
)

// richExecutor collects a spout's messages into batches, retries those from memory,
// and acknowledges each message after its commit.
type richExecutor struct {
	supervisor *supervise.Supervisor
	env        plugins.SpoutEnv
	inbox      *inbox
	source     plugins.RichSource
	taken      []collected // not yet durable, in order

	cancel  context.CancelFunc
	ended   chan struct{} // closed when the source's Run has returned
	failure error         // of that Run, once it has
}

// collected is the messages of one txid.
type collected struct {
	txid     uint64
	messages []plugins.Message
}

func newRichExecutor(spout plugins.RichSpout, c Config) (Executor, error) {
	r := &richExecutor{supervisor: c.Supervisor, env: c.Env, inbox: newInbox(c.MaxBytes, c.Env.Wake)}
	var err error
	r.source, err = spout.OpenRich(c.Supervisor.Grace, c.Env, r.inbox)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Label(c.Env.Name), err)
	}
	return r, nil
}

// Handler returns the HTTP handler of a rich spout that takes its input that way.
func Handler(executor Executor) (handler http.Handler, serves bool) {
	if r, isRich := executor.(*richExecutor); isRich {
		handler, serves = r.source.(http.Handler)
	}
	return handler, serves
}

// IsUrgent reports whether a group's rich spouts gain nothing from a pause before the next
// batch: an inbox is full, or the group's only spout has ended.
func IsUrgent(group []Executor) bool {
	return slices.ContainsFunc(group, func(executor Executor) bool {
		r, isRich := executor.(*richExecutor)
		return isRich && (r.inbox.isCrowded() || r.hasEnded() && len(group) == 1)
	})
}

// recoveredAfter is how long a source must run to count as working again, since it does not return while it works.
const recoveredAfter = 3 * time.Second

func (r *richExecutor) Open(ctx context.Context) error {
	ctx, r.cancel = context.WithCancel(ctx)
	r.ended = make(chan struct{})
	go func() {
		err := r.supervisor.Retry(ctx, Label(r.env.Name), func() error {
			recovered := time.AfterFunc(recoveredAfter, func() { r.supervisor.EndOutage(Label(r.env.Name)) })
			defer recovered.Stop()
			return r.source.Run(ctx)
		})
		if ctx.Err() == nil {
			r.failure = err
		}
		close(r.ended)
		r.env.Wake()
	}()
	return nil
}

func (r *richExecutor) Emit(ctx context.Context, txid uint64, limit plugins.Limit) (Emitted, error) {
	if ctx.Err() != nil {
		r.inbox.seal()
	}
	e := Emitted{lent: true, Source: undivided(plugins.Ready)}
	i := slices.IndexFunc(r.taken, func(c collected) bool { return c.txid >= txid })
	if i < 0 {
		ended := r.hasEnded() // checked first, or a message put just before the end would be missed
		messages, more := r.inbox.take(limit)
		switch {
		case ended && r.failure != nil && len(messages) == 0:
			return Emitted{}, r.failure
		case more, ended && r.failure != nil:
		case ended && ctx.Err() == nil:
			e.Source = undivided(plugins.Finished)
		case !r.env.Drain:
			e.Source = undivided(plugins.CaughtUp)
		}
		if len(messages) == 0 {
			return e, nil
		}
		i, r.taken = len(r.taken), append(r.taken, collected{txid, messages})
	}
	e.Reserved = true
	if r.taken[i].txid == txid {
		for _, m := range r.taken[i].messages {
			e.add(m.Pieces, 0, "")
		}
	}
	return e, nil
}

func (r *richExecutor) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

func (r *richExecutor) Succeed(txid uint64) {
	if len(r.taken) > 0 && r.taken[0].txid == txid {
		acknowledge(r.taken[0].messages, nil)
		r.taken = slices.Delete(r.taken, 0, 1)
	}
}

func acknowledge(messages []plugins.Message, outcome error) {
	for _, m := range messages {
		for _, piece := range m.Pieces {
			piece.Release()
		}
		if m.Done != nil {
			m.Done(outcome)
		}
	}
}

func (*richExecutor) Rewind(checkpoint.Spout) {}

func (r *richExecutor) Lag() (Lag, bool) { return Lag{}, false }

func (r *richExecutor) Close(cause error) error {
	if r.cancel != nil {
		r.cancel()
	}
	r.inbox.seal()
	queued, _ := r.inbox.take(plugins.Limit{Bytes: math.MaxInt})
	var lost error
	for _, c := range append(r.taken, collected{messages: queued}) {
		if slices.ContainsFunc(c.messages, func(m plugins.Message) bool { return m.Done == nil }) {
			lost = fmt.Errorf("input that it had read %w, since the run stopped before that could commit", supervise.ErrLost)
		}
		acknowledge(c.messages, cause)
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
