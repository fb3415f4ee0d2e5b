package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tridentctl/executor/internal/operator"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// readyPoll is how soon a source that says it is ready, yet gave nothing, is asked again.
const readyPoll = 100 * time.Millisecond

// group drives one batch group: it does the I/O that its coordinator decides on.
type group struct {
	engine  *Engine
	plan    *topology.BatchGroup
	program *pipeline.Program
	spouts  []spoutExecutor // in the plan's order
	wake    signal
	events  chan event
	asks    chan chan struct{} // for fresh backlogs
	running atomic.Bool        // and so answering those

	// awaited is the groups whose states this one queries.
	awaited      []*group
	caughtUp     chan struct{}
	markCaughtUp func()

	signatures store.Record // to be stored with the first batch

	coordinator *coordinator
	pacer       *pacer
	flights     []*batch // in order of txid
	failure     error
	failedAt    uint64
	now         int64            // of the last batch
	sources     sources          // when last asked
	progress    plugins.Progress // of those
	shown       sources          // to the last batch that ran
	caughtUpAt  *uint64          // the last txid before the spouts first had no more

	spareRuns    []*pipeline.Run // of batches that are applied
	spareStashes []*stash        // of those that have landed

	dry     bool // from an offer that found nothing until the next sign of input
	starved bool // the last offer found nothing, although a spout has input: it is out of reach
	emptied bool // an offer made after the stop found nothing
}

func newGroup(e *Engine, plan *topology.BatchGroup) *group {
	g := &group{
		engine: e, plan: plan, program: operator.NewProgram(plan, e.plan.OnError), pacer: newPacer(e.plan.Batch.MaxBytes),
		wake: newSignal(), events: make(chan event, 16), asks: make(chan chan struct{}), caughtUp: make(chan struct{}),
	}
	g.markCaughtUp = sync.OnceFunc(func() { close(g.caughtUp) })
	return g
}

func spoutLabel(name string) string { return fmt.Sprintf("spout %q", name) }

// attach builds the spouts' executors. Only rich spouts are opened before the run.
func (g *group) attach(ctx context.Context) error {
	e := g.engine
	for _, spout := range g.plan.Spouts {
		executor, err := newSpoutExecutor(e, spout, plugins.SpoutEnv{
			Name: spout.Name, Needed: g.program.Needed(spout), SkipsBadRecords: e.plan.OnError.Skip,
			Drain: e.options.Drain, Wake: g.wake.raise, Stdin: e.options.Stdin, Log: e.options.Log,
			OmitFinished: true, OmitCaughtUp: spout.Watermark == nil,
		})
		if err != nil {
			return err
		}
		g.spouts = append(g.spouts, executor)
		g.pacer.add(spout, executor)
		if rich, isRich := executor.(*richExecutor); isRich {
			if err := rich.attach(ctx); err != nil {
				return fmt.Errorf("%s: %w", spoutLabel(spout.Name), err)
			}
		}
	}
	return nil
}

// run commits batches until the input ends, or the context does and what is in
// flight has landed. Work on a batch lasts as long as the engine's grace.
func (g *group) run(ctx context.Context) (err error) {
	defer func() {
		for len(g.flights) > 0 { // only after a panic
			g.handle(<-g.events)
		}
		err = cmp.Or(err, g.closeSpouts(cmp.Or(err, errStopping)))
	}()
	if err := g.begin(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	g.running.Store(true)
	defer g.running.Store(false)
	for done := false; !done; g.engine.tally.observe(g) {
		done = g.step(ctx)
	}
	if g.failure == nil && ctx.Err() == nil {
		g.measureBacklogs()
		g.markCaughtUp()
	}
	return g.failure
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (g *group) begin(ctx context.Context) error {
	for _, writer := range g.awaited {
		g.engine.tally.waitFrom(g.plan, time.Time{}) // the writer answers for this wait
		select {
		case <-writer.caughtUp:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	g.engine.tally.waitFrom(g.plan, time.Now())
	for i, spout := range g.plan.Spouts {
		label := spoutLabel(spout.Name)
		if err := g.engine.persist(ctx, label, func() error { return g.spouts[i].open(ctx) }); err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
	}
	g.coordinator = newCoordinator(g.engine.plan.Batch, g.engine.options.backoff, g.storedTxid())
	g.rewind()
	return nil
}

// storedTxid takes the greatest, since an edit may have joined two groups.
func (g *group) storedTxid() (txid uint64) {
	for _, spout := range g.plan.Spouts {
		txid = max(txid, g.engine.log.spout(spout.Name).txid)
	}
	return txid
}

func (g *group) rewind() {
	for i, spout := range g.plan.Spouts {
		g.spouts[i].rewind(g.engine.log.spout(spout.Name))
	}
	g.coordinator.rewound()
	g.program.StartAt(g.coordinator.next)
	reaches := g.reaches()
	g.pacer.rewind(reaches)
	g.sources = storedSources(g.plan.Spouts, reaches)
	g.shown, g.progress, g.dry, g.caughtUpAt = nil, plugins.Ready, false, nil
}

func (g *group) closeSpouts(cause error) error {
	var first error
	for i, executor := range g.spouts {
		if err := guard(func() error { return executor.close(cause) }); err != nil && first == nil {
			first = fmt.Errorf("%s: %w", spoutLabel(g.plan.Spouts[i].Name), err)
		}
	}
	g.spouts = nil
	return first
}

// step does the next thing, waiting if there is none yet, and reports whether the group is done.
func (g *group) step(ctx context.Context) (done bool) {
	g.catchUp()
	stopping, idle := ctx.Err() != nil, len(g.flights) == 0
	switch {
	case g.failure != nil, stopping && (g.coordinator.failing || g.emptied):
		if !idle {
			g.engine.stop() // or a sink that is down would keep a failed run alive
			g.await(nil, time.Time{})
		}
		return idle
	case g.dry && !stopping:
		return g.rest(ctx)
	}
	switch next := g.coordinator.decide(time.Now(), stopping || g.isUrgent()); next.action {
	case rewind:
		g.rewind()
	case offer:
		g.offer(ctx)
	case wait:
		if !stopping {
			g.await(ctx.Done(), next.until)
		} else if !idle {
			g.await(nil, time.Time{})
		}
		return stopping && idle // during the pause before a retry
	}
	return false
}

// rest waits for a sign of input or for a timer, and reports whether the input is at its end.
func (g *group) rest(ctx context.Context) (done bool) {
	if len(g.flights) == 0 && g.isAtEnd() {
		return true
	}
	var until time.Time
	if len(g.flights) == 0 {
		if due, _ := g.outlook(); due != 0 {
			until = time.Unix(0, due)
		}
	}
	if poll := time.Now().Add(readyPoll); g.progress == plugins.Ready && (until.IsZero() || poll.Before(until)) {
		until = poll
	}
	g.await(ctx.Done(), until)
	g.dry = false
	return false
}

func (g *group) isAtEnd() bool {
	return g.progress == plugins.Finished || g.engine.options.Drain && g.progress == plugins.CaughtUp
}

// isUrgent reports whether pacing would gain nothing: a batch is full, or no input is to come.
func (g *group) isUrgent() bool {
	return g.isAtEnd() || slices.ContainsFunc(g.spouts, func(s spoutExecutor) bool {
		rich, isRich := s.(*richExecutor)
		return isRich && (rich.inbox.isCrowded() || rich.hasEnded() && len(g.spouts) == 1)
	})
}

// await waits for one event, sign of input or deadline; a zero time is none.
func (g *group) await(stop <-chan struct{}, until time.Time) {
	g.engine.tally.observe(g)
	var alarm <-chan time.Time
	if !until.IsZero() {
		alarm = time.After(time.Until(until))
	}
	select {
	case e := <-g.events:
		g.handle(e)
	case answered := <-g.asks:
		g.measureBacklogs()
		close(answered)
	case <-g.wake:
		g.dry = false
	case <-stop:
	case <-alarm:
	}
}

// catchUp deals with the events and questions that are already there.
func (g *group) catchUp() {
	for {
		select {
		case e := <-g.events:
			g.handle(e)
		case answered := <-g.asks:
			g.measureBacklogs()
			close(answered)
		default:
			return
		}
	}
}

func (g *group) measureBacklogs() {
	for i, spout := range g.plan.Spouts {
		if backlog, known := g.spouts[i].backlog(); known {
			g.engine.tally.measured(spout, backlog)
		}
	}
}

// outlook returns when the group's state next needs a batch, and whether any is waiting.
func (g *group) outlook() (due int64, waiting bool) {
	if !g.program.HasTimers() {
		return 0, false
	}
	g.engine.mu.RLock()
	defer g.engine.mu.RUnlock()
	return g.program.Timers(g.engine.contents)
}
