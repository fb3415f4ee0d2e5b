// Package executor runs a plan exactly once. Each batch group has a coordinator that
// numbers its batches, and each batch commits as one record in a log that all share.
package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// gracePeriod is how long batches and deliveries may still take once a run is told to stop.
const gracePeriod = 10 * time.Second

// errLost is wrapped by the error for rows that a stop left where no later run will find them.
var errLost = errors.New("is lost")

// Options configures a run.
type Options struct {
	StateDir string // empty to start from nothing and keep nothing
	Workers  int    // 0 for all cores
	// Drain ends the run once every spout has caught up, leaving windows open.
	Drain  bool
	Stdin  io.Reader
	Stdout io.Writer
	Log    *slog.Logger // or nil
	// Committed, if set, is told how long each batch took from its input to being
	// durable. It is called from many goroutines.
	Committed func(group string, latency time.Duration)

	fs              vfs.FS
	compactionFloor int64
	backoff         backoff
}

func (o Options) withDefaults() Options {
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.compactionFloor = cmp.Or(o.compactionFloor, defaultCompactionFloor)
	o.backoff = cmp.Or(o.backoff, defaultBackoff)
	if o.fs == nil {
		o.fs = vfs.OS{}
	}
	return o
}

// Engine is a topology with its state open.
type Engine struct {
	*View
	options   Options
	workers   *pipeline.Workers
	groups    []*group
	couriers  map[*topology.Sink]*courier
	reporters map[*topology.Sink]*reporter
	ingests   map[string]http.Handler
	tally     *tally

	lastSkipWarning atomic.Pointer[time.Time]

	log *journal
	// stored is set if changes are logged, on disk or so that they can be undone.
	stored           bool
	compactAbove     int64 // under the write lock
	awaitsCompaction bool

	// grace bounds work that a stop lets finish.
	grace    context.Context
	endGrace context.CancelFunc

	stop      context.CancelFunc
	failureMu sync.Mutex
	failure   error
}

// Run commits batches until all input has ended and all output is delivered. If the
// context ends first, it commits what is in flight and returns nil, unless that
// loses rows. It is called once.
func (e *Engine) Run(ctx context.Context) error {
	ctx, e.stop = context.WithCancel(ctx)
	defer e.stop()
	finished := make(chan struct{})
	go e.limitGrace(ctx, finished)
	defer close(finished)

	var background, processing sync.WaitGroup
	groupsDone := make(chan struct{})
	for _, g := range e.groups {
		e.tally.waitFrom(g.plan, time.Now()) // a sink may be out of reach from the start
	}
	if err := e.startCouriers(ctx); err != nil {
		e.fail(unlessStopped(ctx, err))
	} else {
		for _, r := range e.reporters {
			e.spawn(&background, func() error { return r.run(ctx, groupsDone) })
		}
		e.spawn(&background, func() error { return e.expireKeys(groupsDone) })
		for _, g := range e.groups {
			e.spawn(&processing, func() error { return g.run(ctx) })
		}
	}
	processing.Wait()
	close(groupsDone)
	background.Wait()
	e.closeCouriers()
	for _, r := range e.reporters {
		e.fail(r.finish(ctx, e.failed() == nil))
	}
	for _, g := range e.groups {
		e.fail(g.closeSpouts(cmp.Or(e.failed(), errStopping)))
	}
	return e.failed()
}

func (e *Engine) limitGrace(ctx context.Context, finished <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-finished:
		return
	}
	select {
	case <-time.After(gracePeriod):
		e.endGrace()
	case <-finished:
	}
}

// startCouriers opens every sink before any input is read, since one may refuse the run.
func (e *Engine) startCouriers(ctx context.Context) error {
	writers := map[*courier]plugins.SinkWriter{}
	for _, sink := range e.plan.Sinks {
		c := e.couriers[sink]
		if c == nil {
			continue
		}
		writer, err := c.open(ctx)
		if err != nil {
			for _, opened := range writers {
				err = errors.Join(err, guard(opened.Close))
			}
			return err
		}
		writers[c] = writer
	}
	for c, writer := range writers {
		e.spawn(&c.running, func() error { return c.run(ctx, writer) })
	}
	return nil
}

// closeCouriers closes the sink of dead letters last, since the others may still add to it.
func (e *Engine) closeCouriers() {
	var last *courier
	if letters := e.plan.OnError.DeadLetters; letters != nil {
		last = e.couriers[letters.Sink]
	}
	for _, c := range e.couriers {
		if c != last {
			c.close()
		}
	}
	if last != nil {
		last.close()
	}
}

// leaveOwed deals with output that a sink had not taken when the run stopped.
func (e *Engine) leaveOwed(sink string) error {
	if e.options.StateDir == "" {
		return fmt.Errorf("output that it had not taken when the run stopped %w, since this run keeps nothing", errLost)
	}
	e.options.Log.Warn(sink + " did not take all its output; the next run delivers the rest")
	return nil
}

func (e *Engine) spawn(running *sync.WaitGroup, work func() error) {
	running.Go(func() { e.fail(guard(work)) })
}

// fail stops the run if there is an error, and keeps the first. A loss gives way to
// any other error, which will have caused the stop.
func (e *Engine) fail(err error) {
	if err == nil {
		return
	}
	e.failureMu.Lock()
	defer e.failureMu.Unlock()
	if e.failure == nil || errors.Is(e.failure, errLost) && !errors.Is(err, errLost) {
		e.failure = err
	}
	e.stop()
}

func (e *Engine) failed() error {
	e.failureMu.Lock()
	defer e.failureMu.Unlock()
	return e.failure
}

// Close releases the state folder. It reports a failure of the store that Run has not.
func (e *Engine) Close() error {
	err := e.View.Close()
	for _, g := range e.groups {
		err = errors.Join(err, g.closeSpouts(errStopping), guard(g.program.Close))
	}
	e.endGrace()
	if e.log == nil {
		return err
	}
	if e.awaitsCompaction {
		_ = e.log.records.AwaitCompaction() // Close gives the same failure
	}
	if closeErr := e.log.records.Close(); !errors.Is(e.failed(), closeErr) {
		err = errors.Join(err, closeErr)
	}
	return err
}

func (e *Engine) addIngest(spout string, source plugins.RichSource) {
	if handler, serves := source.(http.Handler); serves {
		if e.ingests == nil {
			e.ingests = map[string]http.Handler{}
		}
		e.ingests[spout] = handler
	}
}

// Ingest returns the handler of a spout that takes its input over HTTP.
func (e *Engine) Ingest(spout string) (http.Handler, bool) {
	handler, found := e.ingests[spout]
	return handler, found
}

// NeedsListener reports whether a spout gets no input unless its handler is served.
func (e *Engine) NeedsListener() bool { return len(e.ingests) > 0 }
