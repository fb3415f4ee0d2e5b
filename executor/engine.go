// Package executor runs a plan exactly once. Each batch group has a coordinator that
// numbers its batches, and each batch commits as one record in a log that all share.
//
// This package puts the parts together. They are described in docs/architecture.md.
package executor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"tridentctl/executor/internal/batch"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/replica"
	"tridentctl/executor/internal/sink"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
)

// Options configures a run.
type Options struct {
	StateDir string // empty to start from nothing and keep nothing
	Workers  int    // 0 for all cores
	// Memory is the budget in bytes, or 0 for DefaultMemory. Batches shrink to fit it, and
	// state beyond it stays on disk. A run under less than LeastMemory works, but exceeds it.
	Memory int64
	// Replica is a folder or an s3:// URL with a copy of the store, or empty. A commit ends once
	// the copy has it, and a state folder that is behind or missing is restored from there.
	Replica string
	// Standby makes Open follow a run that holds the replica's lease, and return on taking over.
	Standby bool
	// Lease is how long this run may be silent before another takes over, or 0 for DefaultLease.
	Lease time.Duration
	// Drain ends the run once every spout has caught up, leaving windows open.
	Drain  bool
	Stdin  io.Reader
	Stdout io.Writer
	Log    *slog.Logger // or nil
	// Committed, if set, is told how long each batch took from its input to being
	// durable. It is called from many goroutines.
	Committed func(group string, latency time.Duration)
	// Timed makes Status tell where the time goes. Each operation then reads the clock twice for each chunk.
	Timed bool

	fs           vfs.FS
	segmentBytes int64
	backoff      supervise.Backoff
	needsStore   bool // none is to be created
}

func (o Options) withDefaults() Options {
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	if o.Memory == 0 {
		o.Memory = DefaultMemory() // which reads several files
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.backoff = cmp.Or(o.backoff, supervise.DefaultBackoff)
	if o.fs == nil {
		o.fs = vfs.OS{}
	}
	return o
}

// Engine is a topology with its state open.
type Engine struct {
	*View
	options    Options
	budget     *memory.Budget
	supervisor *supervise.Supervisor
	metrics    *metrics

	programs []*pipeline.Program // of the groups that commit
	log      *checkpoint.Log
	replica  *replica.Writer // or nil
	outbox   *sink.Outbox
	reports  []*sink.Report
	groups   []*batch.Group
	ingests  map[string]http.Handler
	replay   *batch.Replay // nil unless it runs the plan of a rebuild

	endedByItself bool        // Run was not stopped
	hasRun        atomic.Bool // Run has returned
}

// Run commits batches until all input has ended and all output is delivered. If the
// context ends first, it commits what is in flight and returns nil, unless that
// loses rows. It is called once.
func (e *Engine) Run(ctx context.Context) error {
	s := e.supervisor
	ctx, finish := s.Start(ctx)
	defer finish()
	defer e.hasRun.Store(true)

	var background, processing sync.WaitGroup
	sinksOpen, sinksFailed, groupsDone := make(chan struct{}), make(chan struct{}), make(chan struct{})
	for _, g := range e.groups {
		s.Go(&processing, func() error { return g.Run(ctx, sinksOpen, sinksFailed) })
	}
	if err := e.outbox.Start(ctx); err != nil {
		s.Fail(supervise.UnlessStopped(ctx, err))
		close(sinksFailed)
	} else {
		close(sinksOpen)
		for _, r := range e.reports {
			s.Go(&background, func() error { return r.Run(ctx, groupsDone) })
		}
		for _, g := range e.groups {
			s.Go(&background, func() error { return g.Tables.ExpireKeys(groupsDone) })
		}
	}
	processing.Wait()
	e.endedByItself = ctx.Err() == nil
	close(groupsDone)
	background.Wait()
	e.outbox.Close()
	for _, r := range e.reports {
		s.Fail(r.Finish(ctx, s.Err() == nil))
	}
	for _, g := range e.groups {
		s.Fail(g.CloseSpouts(cmp.Or(s.Err(), supervise.ErrStopping)))
	}
	return s.Err()
}

// Close releases the state folder. It reports a failure of the store that Run has not.
func (e *Engine) Close() error {
	err := e.View.Close()
	for _, g := range e.groups {
		err = errors.Join(err, g.CloseSpouts(supervise.ErrStopping))
	}
	for _, program := range e.programs {
		err = errors.Join(err, supervise.Guard(program.Close))
	}
	e.supervisor.Close()
	if closeErr := e.catalog.Close(e.endedByItself); !errors.Is(e.supervisor.Err(), closeErr) {
		err = errors.Join(err, closeErr)
	}
	if e.replica != nil {
		e.replica.Close()
	}
	return err
}

// Ingest returns the handler of a spout that takes its input over HTTP.
func (e *Engine) Ingest(spout string) (http.Handler, bool) {
	handler, found := e.ingests[spout]
	return handler, found
}

// NeedsListener reports whether a spout gets no input unless its handler is served.
func (e *Engine) NeedsListener() bool { return len(e.ingests) > 0 }
