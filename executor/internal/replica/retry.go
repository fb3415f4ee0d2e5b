package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// lastAttempts is how often a request is made once the run is stopping.
	lastAttempts = 3
	// lastPatience is how long a write to the head may have taken by then, before all requests are given up.
	lastPatience = 10 * time.Second
)

// retry makes a request until it succeeds, whatever the cause of its failures: the replica
// did work when the lease was taken.
func (w *Writer) retry(request func(context.Context) error) error {
	supervisor, what := w.config.Supervisor, "replica "+w.config.URL
	for failures := 0; ; failures++ {
		err := request(w.requests)
		if err == nil || errors.Is(err, errHeadChanged) || errors.As(err, new(localError)) {
			return err
		}
		if failures == 0 {
			defer w.noteWait()()
			defer supervisor.EndOutage(what)
		}
		if failures >= lastAttempts-1 && w.isStopping() {
			cause := cmp.Or(context.Cause(w.requests), err)
			return describe(w.config.URL, fmt.Errorf("it is out of reach (%s); the next run in this state folder uploads the rest", cause.Error()))
		}
		pause := min(supervisor.Backoff.After(failures), w.config.Lease/renewalsPerLease)
		supervisor.ReportRetry(what, failures+1, pause, err)
		select {
		case <-time.After(pause):
		case <-w.retries.Done():
		}
	}
}

// StopRetrying makes requests fail from now on if the replica stays out of reach.
func (w *Writer) StopRetrying() { w.stopRetrying() }

func (w *Writer) isStopping() bool {
	select {
	case <-w.retries.Done():
		return true
	default:
		return false
	}
}

// watchForSilence keeps a server that never answers from holding a stop up for several timeouts.
func (w *Writer) watchForSilence() (end func()) {
	ended := make(chan struct{})
	timer := time.AfterFunc(cmp.Or(w.config.lastPatience, lastPatience), func() {
		select {
		case <-w.retries.Done():
			w.giveUp(errors.New("it does not answer"))
		case <-ended:
		}
	})
	return func() {
		timer.Stop()
		close(ended)
	}
}

func (w *Writer) noteWait() (end func()) {
	began := new(time.Now())
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waits[began] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.waits, began)
	}
}

// WaitingSince returns the start of the oldest request that has failed so far, or of the write
// to the head that is under way. It is zero if there is neither.
func (w *Writer) WaitingSince() (oldest time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for began := range w.waits {
		if oldest.IsZero() || began.Before(oldest) {
			oldest = *began
		}
	}
	return oldest
}
