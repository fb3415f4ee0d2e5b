// Package supervise holds the goroutines of a run together. It turns their panics into
// errors, retries what failed for a passing reason, keeps the first failure, and stops them.
package supervise

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
)

// gracePeriod is how long batches and deliveries may still take once a run is told to stop.
const gracePeriod = 10 * time.Second

var (
	// ErrLost is wrapped by the error for rows that a stop left where no later run will find them.
	ErrLost = errors.New("is lost")
	// ErrStopping refuses input that comes after a stop.
	ErrStopping = errors.New("the run is stopping")
)

// Supervisor watches over one run.
type Supervisor struct {
	Log     *slog.Logger
	Backoff Backoff
	// Grace is the context of work that a stop lets finish. It ends some time after the stop.
	Grace context.Context

	onRetry  func(what string, cause error)
	endGrace context.CancelFunc
	stop     context.CancelFunc

	mu      sync.Mutex
	failure error
	outages map[string]Outage
}

// New returns a supervisor that tells onRetry of each retry. Only the context's values are used.
func New(ctx context.Context, log *slog.Logger, backoff Backoff, onRetry func(what string, cause error)) *Supervisor {
	s := &Supervisor{Log: log, Backoff: backoff, onRetry: onRetry, stop: func() {}, outages: map[string]Outage{}}
	s.Grace, s.endGrace = context.WithCancel(context.WithoutCancel(ctx))
	return s
}

// Start returns the run's context, which also ends at the first failure, and a function
// to call when the run is over.
func (s *Supervisor) Start(ctx context.Context) (_ context.Context, finish func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, s.stop = context.WithCancel(ctx)
	if s.failure != nil {
		s.stop()
	}
	finished := make(chan struct{})
	go func() {
		<-ctx.Done()
		select {
		case <-time.After(gracePeriod):
			s.endGrace()
		case <-finished:
		}
	}()
	return ctx, func() {
		close(finished)
		s.stop()
	}
}

// Go runs work in a goroutine, and fails the run if it returns an error or panics.
func (s *Supervisor) Go(running *sync.WaitGroup, work func() error) {
	running.Go(func() { s.Fail(Guard(work)) })
}

// Stop ends the run's context.
func (s *Supervisor) Stop() { s.stop() }

// Fail stops the run if there is an error, and keeps the first. ErrLost gives way to
// any other error, which will have caused the stop.
func (s *Supervisor) Fail(err error) {
	if err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil || errors.Is(s.failure, ErrLost) && !errors.Is(err, ErrLost) {
		s.failure = err
	}
	s.stop()
}

// Err returns the run's failure, if it has one.
func (s *Supervisor) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Close ends Grace.
func (s *Supervisor) Close() { s.endGrace() }

// UnlessStopped drops an error that only says that the context has ended.
func UnlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
