// Package batch drives a batch group. Its coordinator numbers the batches and decides when
// the next may start. The group's goroutine asks the spouts for each txid, and each batch
// is then prepared, committed and delivered in a goroutine of its own.
package batch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/edit"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/sink"
	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// readyPoll is how soon a source that says it is ready, yet gave nothing, is asked again.
const readyPoll = 100 * time.Millisecond

// Config is what a group needs of the run.
type Config struct {
	Settings topology.BatchSettings
	Plan     *topology.BatchGroup
	Program  *pipeline.Program
	// SpoutEnv has what is the same for every spout of the run.
	SpoutEnv plugins.SpoutEnv
	Sharing  spout.Sharing
	// Signatures is stored with the first batch.
	Signatures store.Record
	Recompute  *edit.Recompute // or nil
	Replay     *Replay         // nil except in a rebuild

	Catalog    *catalog.Catalog
	Tables     *catalog.Group
	Log        *checkpoint.Log
	Outbox     *sink.Outbox
	Workers    *pipeline.Workers
	Memory     *memory.Budget
	Supervisor *supervise.Supervisor
	Metrics    Metrics
	Timed      bool // Metrics is told each node's time
}

// Replay makes a group read its committed input again, and drop its output.
type Replay struct {
	Input spout.Replay
	Times *pipeline.Replay
	Log   *checkpoint.Log // of the store that is rebuilt
}

// Group does the I/O that its coordinator decides on.
type Group struct {
	Config
	spouts     []spout.Executor // in the plan's order
	openSpouts map[spout.Executor]bool
	static     *catalog.StaticReader
	wake       supervise.Signal
	events     chan event

	lagRequests chan chan struct{} // each is closed once the lag is measured
	running     atomic.Bool        // lagRequests is being served

	awaited      []*Group      // the writers of the states that it queries
	caughtUp     chan struct{} // closed once the input that was there at the start has committed
	markCaughtUp func()
	caughtUpAt   *uint64 // the last txid before the spouts first had no more

	coordinator *coordinator
	firstTxid   uint64 // of this run
	aligner     *spout.Aligner
	inFlight    []*batch // in order of txid
	unaligned   []*batch // the last ones started, whose watermarks the aligner does not have yet
	failure     error
	failedAt    uint64
	retried     string // the batch that is being retried, as the supervisor knows it

	now         int64            // the clock time of the last batch
	sources     spout.Sources    // as the spouts last described them
	progress    plugins.Progress // of those
	ranSources  spout.Sources    // as the last batch that ran the program saw them
	endedReplay bool             // such a batch has had the last of a rebuild's input

	warnedOfSize bool // it belongs to the batch whose turn it is at the tables

	spareRuns    []*pipeline.Run // of batches that are applied
	spareBuffers []*recordBuffer // of batches that are complete

	idle        bool // the last emit found nothing, and there has been no sign of input since
	unreachable bool // the last emit found nothing, although a spout says that it has input
	emptied     bool // an emit made after the stop found nothing
}

// NewGroup builds the executors of a group's spouts. After an error the group is still to be closed.
func NewGroup(c Config) (*Group, error) {
	g := &Group{
		Config: c, openSpouts: map[spout.Executor]bool{}, static: c.Catalog.NewStaticReader(c.Program),
		aligner: spout.NewAligner(c.Settings.MaxBytes), wake: supervise.NewSignal(),
		events: make(chan event, 16), lagRequests: make(chan chan struct{}), caughtUp: make(chan struct{}),
	}
	g.markCaughtUp = sync.OnceFunc(func() { close(g.caughtUp) })
	for _, s := range c.Plan.Spouts {
		env := c.SpoutEnv
		env.Name, env.Needed, env.Wake = s.Name, c.Program.Needed(s), g.wake.Raise
		env.OmitFinished, env.OmitCaughtUp = true, s.Watermark == nil && !s.FeedsWatermark
		config := spout.Config{Env: env, Log: c.Log, Supervisor: c.Supervisor, Sharing: &g.Sharing, MaxBytes: c.Settings.MaxBytes}
		if c.Replay != nil {
			config.Replay, config.Log = c.Replay.Input, c.Replay.Log
		}
		c.Program.SetStoredName(s, config.Log.StoredName(checkpoint.SpoutID(s.Name)))
		executor, err := spout.New(s, config)
		if err != nil {
			return g, err
		}
		g.spouts = append(g.spouts, executor)
		g.aligner.Add(s, executor)
	}
	return g, nil
}

// StartAfter makes the group wait, before its first batch, until another has caught up.
func (g *Group) StartAfter(writer *Group) { g.awaited = append(g.awaited, writer) }

// Handlers returns those of the spouts that take their input over HTTP, by name.
func (g *Group) Handlers() map[string]http.Handler {
	handlers := map[string]http.Handler{}
	for i, executor := range g.spouts {
		if handler, serves := spout.Handler(executor); serves {
			handlers[g.Plan.Spouts[i].Name] = handler
		}
	}
	return handlers
}

// Run starts once sinksOpen is closed, or gives up if sinksFailed is. It commits batches until
// the input ends, or the context does and those in flight are complete. Work on a batch may
// outlast the context by the supervisor's grace.
func (g *Group) Run(ctx context.Context, sinksOpen, sinksFailed <-chan struct{}) (err error) {
	g.running.Store(true)
	defer g.running.Store(false)
	if !g.awaitStart(ctx, sinksOpen, sinksFailed) {
		return nil
	}
	defer func() {
		for len(g.inFlight) > 0 { // only after a panic
			g.handle(<-g.events)
		}
		err = cmp.Or(err, g.CloseSpouts(cmp.Or(err, supervise.ErrStopping)))
	}()
	if err := g.begin(ctx); err != nil {
		return supervise.UnlessStopped(ctx, err)
	}
	for done := false; !done; {
		done = g.step(ctx)
		g.reportProgress()
	}
	if g.failure == nil && ctx.Err() == nil {
		g.measureLag()
		g.markCaughtUp()
		return g.storeEnds()
	}
	return g.failure
}

// awaitStart waits for the sinks, and then for the groups whose states this one queries.
// It reports whether the group may start.
func (g *Group) awaitStart(ctx context.Context, sinksOpen, sinksFailed <-chan struct{}) bool {
	g.Metrics.WaitingSince(time.Now())
	// A stop does not end this wait, since the messages already queued are still to be committed.
	if !g.awaitWithLag(ctx, sinksOpen, sinksFailed) {
		return false
	}
	for _, writer := range g.awaited {
		g.Metrics.WaitingSince(time.Time{}) // if anything is stuck, it is the writer
		if !g.awaitWithLag(ctx, writer.caughtUp, ctx.Done()) {
			return false
		}
	}
	g.Metrics.WaitingSince(time.Now())
	return true
}

func (g *Group) begin(ctx context.Context) error {
	if err := g.recomputeAhead(); err != nil {
		return err
	}
	if err := g.OpenSpouts(ctx); err != nil {
		return err
	}
	g.coordinator = newCoordinator(g.Settings, g.Supervisor.Backoff, g.StoredTxid())
	g.firstTxid = g.coordinator.next
	g.rewind()
	return nil
}

// OpenSpouts may be called ahead of Run.
func (g *Group) OpenSpouts(ctx context.Context) error {
	for i, s := range g.Plan.Spouts {
		label := spout.Label(s.Name)
		if err := g.Supervisor.Retry(ctx, label, func() error { return g.open(ctx, g.spouts[i]) }); err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
	}
	return nil
}

func (g *Group) open(ctx context.Context, executor spout.Executor) error {
	if g.openSpouts[executor] {
		return nil
	}
	err := executor.Open(ctx)
	g.openSpouts[executor] = err == nil
	return err
}

// StoredTxid returns the last txid in the log. It takes the greatest of any spout, since
// an edit may have joined two groups.
func (g *Group) StoredTxid() (txid uint64) {
	for _, s := range g.Plan.Spouts {
		txid = max(txid, g.Log.Txid(s.Name))
	}
	return txid
}

// rewind takes the spouts and the coordinator back to the last commit.
func (g *Group) rewind() {
	for i, s := range g.Plan.Spouts {
		g.spouts[i].Rewind(g.Log.Spout(s.Name))
	}
	g.coordinator.rewound()
	g.Program.StartAt(g.coordinator.next)
	g.aligner.Watermarks, g.unaligned = g.Tables.Watermarks(), nil
	g.sources = spout.StoredSources(g.Plan.Spouts, g.aligner.Watermarks)
	g.ranSources, g.progress, g.idle, g.caughtUpAt = nil, plugins.Ready, false, nil
	g.endedReplay = false
}

// CloseSpouts refuses, with the cause, input that the spouts still hold. It may be called again.
func (g *Group) CloseSpouts(cause error) error {
	var first error
	for i, executor := range g.spouts {
		if err := supervise.Guard(func() error { return executor.Close(cause) }); err != nil && first == nil {
			first = fmt.Errorf("%s: %w", spout.Label(g.Plan.Spouts[i].Name), err)
		}
	}
	g.spouts = nil
	return first
}
