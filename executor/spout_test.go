package executor

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

func TestPartitionedBatchesSurviveRetries(t *testing.T) {
	r, source := newRig(t), newShelf(map[string][]int64{"a": upTo(1, 20)})
	source.decoding = failing(7, 3)
	r.spout("shelf", source)
	out := r.tray("tray")
	e := r.run(totalling("{type: shelf, batch_size: 3}"))
	r.wantState(e.View, "total", "[20,210]")
	r.wantRows(out.rows(), rowsOf(upTo(1, 20)...))
	if s := e.Summary(); s.Rows != 20 || s.Batches != 7 || s.Retries != 3 {
		t.Errorf("the summary is %+v", s)
	}
	if logged := r.logged.take(); !strings.Contains(logged, `batch 3 of bg0 failed; retrying" attempt=3`) {
		t.Errorf("the log is:\n%s", logged)
	}
}

func TestOpaqueReplaysDifferYetEachTupleCommitsOnce(t *testing.T) {
	for seed := range uint64(10) {
		r, source := newRig(t), newShelf(map[string][]int64{"a": upTo(1, 60), "b": upTo(61, 100)})
		cuts, faults := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
		var mu sync.Mutex
		source.most = func() int { return 1 + cuts.IntN(9) }
		source.decoding = func([]int64) error {
			mu.Lock()
			defer mu.Unlock()
			if faults.IntN(4) == 0 {
				return errOutage
			}
			return nil
		}
		r.spout("shelf", opaqueShelf{source})
		out := r.tray("tray")
		e := r.run(totalling("{type: shelf}"))
		r.wantState(e.View, "total", "[100,5050]")
		r.wantRows(slices.Sorted(slices.Values(out.rows())), slices.Sorted(slices.Values(rowsOf(upTo(1, 100)...))))
		if e.Summary().Retries == 0 {
			t.Errorf("seed %d had no retry", seed)
		}
	}
}

// counter gives one number a batch, 1 to 5, as either a batch or a trident spout.
type counter struct {
	decoding     func([]int64) error
	asked, acked []uint64
}

func (*counter) Schema() tuple.Schema { return numberSchema }
func (*counter) Close() error         { return nil }

func (c *counter) next(txid uint64, from plugins.Position) (plugins.Position, plugins.Progress) {
	if offsetOf(from) == 5 {
		return from, plugins.Finished
	}
	c.asked = append(c.asked, txid)
	return plugins.Position(strconv.Itoa(offsetOf(from) + 1)), plugins.Ready
}

func (c *counter) between(from, to plugins.Position) []plugins.Piece {
	if offsetOf(from) == offsetOf(to) {
		return nil
	}
	return []plugins.Piece{numbersPiece{[]int64{int64(offsetOf(to))}, c.decoding}}
}

type batchCounter struct{ *counter }

func (c batchCounter) OpenBatches(context.Context, plugins.SpoutEnv) (plugins.BatchSource, error) {
	return c, nil
}

func (c batchCounter) Emit(_ context.Context, txid uint64, from plugins.Position, _ plugins.Limit) (plugins.Emission, error) {
	to, progress := c.next(txid, from)
	return plugins.Emission{Pieces: c.between(from, to), To: to, Progress: progress}, nil
}

func (c batchCounter) Ack(txid uint64) { c.acked = append(c.acked, txid) }

type tridentCounter struct{ *counter }

func (c tridentCounter) OpenTransactions(context.Context, plugins.SpoutEnv) (plugins.TridentSource, error) {
	return c, nil
}

func (c tridentCounter) Begin(_ context.Context, txid uint64, from plugins.Position, _ plugins.Limit) (plugins.Position, plugins.Progress, error) {
	to, progress := c.next(txid, from)
	return to, progress, nil
}

func (c tridentCounter) Emit(_ context.Context, from, to plugins.Position, task, tasks int) ([]plugins.Piece, error) {
	if offsetOf(to)%tasks != task {
		return nil, nil
	}
	return c.between(from, to), nil
}

func (c tridentCounter) Success(txid uint64) { c.acked = append(c.acked, txid) }

func TestBatchAndTridentSpoutsAreAcknowledgedInOrderOnce(t *testing.T) {
	each := []uint64{1, 2, 3, 4, 5}
	for _, isTrident := range []bool{false, true} {
		r, c := newRig(t), &counter{decoding: failing(2, 2)}
		if r.spout("counter", batchCounter{c}); isTrident {
			r.spout("counter", tridentCounter{c})
		}
		out := r.tray("tray")
		r.run(totalling("{type: counter, parallelism: 2}"))
		e := r.run(totalling("{type: counter}"))
		r.wantState(e.View, "total", "[5,15]")
		r.wantRows(out.rows(), rowsOf(1, 2, 3, 4, 5))
		if !slices.Equal(c.acked, each) || slices.Equal(c.asked, each) != isTrident {
			t.Errorf("trident %v: asked for %v, acknowledged %v", isTrident, c.asked, c.acked)
		}
	}
}

// pusher is a rich spout whose test does the pushing.
type pusher struct {
	inbox plugins.Inbox
	run   func(context.Context) error
}

func (*pusher) Schema() tuple.Schema            { return numberSchema }
func (p *pusher) Run(ctx context.Context) error { return p.run(ctx) }

func (p *pusher) OpenRich(_ context.Context, _ plugins.SpoutEnv, inbox plugins.Inbox) (plugins.RichSource, error) {
	p.inbox = inbox
	return p, nil
}

func untilStopped(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func message(n int64, decoding func([]int64) error, outcomes chan<- error) plugins.Message {
	return plugins.Message{Pieces: []plugins.Piece{numbersPiece{[]int64{n}, decoding}}, Done: func(err error) { outcomes <- err }}
}

func TestRichMessagesAreRetriedFromMemoryAndAcknowledgedWhenDurable(t *testing.T) {
	r, p := newRig(t), &pusher{run: untilStopped}
	r.spout("pusher", p)
	out := r.tray("tray")
	yaml := totalling("{type: pusher, batch_size: 2}")
	_, stop := r.start(yaml)
	outcomes, flaky := make(chan error, 10), failing(3, 2)
	for _, n := range upTo(1, 10) {
		r.must(p.inbox.Put(t.Context(), message(n, flaky, outcomes)))
	}
	for range 10 {
		r.must(<-outcomes)
	}
	stored, err := Inspect(t.Context(), r.plan(yaml), r.options.StateDir)
	r.must(err)
	r.wantState(stored, "total", "[10,55]")
	r.must(stop())
	r.wantRows(out.rows(), rowsOf(upTo(1, 10)...))
	if p.inbox.Offer(message(11, nil, outcomes)) {
		t.Error("a message was taken after the run")
	}
}

func TestAStopCommitsTheMessagesAlreadyQueued(t *testing.T) {
	r, p := newRig(t), &pusher{run: untilStopped}
	r.spout("pusher", p)
	r.tray("tray")
	e := r.open(totalling("{type: pusher, batch_size: 1}"))
	outcomes := make(chan error, 10)
	for _, n := range upTo(1, 10) {
		r.must(p.inbox.Put(t.Context(), message(n, nil, outcomes)))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.must(e.Run(ctx))
	r.wantState(e.View, "total", "[10,55]")
}

func TestEveryMessageHearsOfAFailure(t *testing.T) {
	r, p := newRig(t), &pusher{run: untilStopped}
	r.spout("pusher", p)
	r.tray("tray")
	e := r.open(totalling("{type: pusher, batch_size: 1}"))
	outcomes, broken := make(chan error, 10), errors.New("broken")
	for _, n := range upTo(1, 10) {
		r.must(p.inbox.Put(t.Context(), message(n, func(numbers []int64) error { return map[bool]error{true: broken}[numbers[0] == 4] }, outcomes)))
	}
	r.wantError(e.Run(t.Context()), "broken")
	for n := 1; n <= 10; n++ {
		if err := <-outcomes; (err == nil) != (n < 4) {
			t.Errorf("message %d: %v", n, err)
		}
	}
	r.wantState(e.View, "total", "[3,6]")
}

func TestAFailedRichSourceFirstCommitsWhatItGave(t *testing.T) {
	r, p := newRig(t), new(pusher)
	p.run = func(ctx context.Context) error {
		return errors.Join(p.inbox.Put(ctx, message(5, nil, make(chan error, 1))), errors.New("cable cut"))
	}
	r.spout("pusher", p)
	r.tray("tray")
	e := r.open(totalling("{type: pusher}"))
	r.wantError(e.Run(t.Context()), `spout "in": cable cut`)
	r.wantState(e.View, "total", "[1,5]")
}
