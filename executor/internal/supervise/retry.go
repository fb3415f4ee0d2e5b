package supervise

import (
	"context"
	"time"

	"tridentctl/plugins"
)

// Backoff doubles the pause after each failure in a row.
type Backoff struct{ First, Longest time.Duration }

// DefaultBackoff is the one that the manual describes.
var DefaultBackoff = Backoff{First: 100 * time.Millisecond, Longest: 10 * time.Second}

// After returns the pause before the next attempt.
func (b Backoff) After(earlierFailures int) time.Duration {
	return min(b.First<<min(earlierFailures, 20), b.Longest)
}

// Retry calls try until it succeeds, fails for good, or fails after the run was
// told to stop, which gives the context's error.
func (s *Supervisor) Retry(ctx context.Context, what string, try func() error) error {
	for failures := 0; ; failures++ {
		err := Guard(try)
		if !plugins.IsTemporary(err) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failures == 0 {
			defer s.EndOutage(what)
		}
		pause := s.Backoff.After(failures)
		s.ReportRetry(what, failures+1, pause, err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// ReportRetry logs and counts a failure that will be retried. Its outage lasts until EndOutage.
func (s *Supervisor) ReportRetry(what string, attempt int, pause time.Duration, cause error) {
	s.noteOutage(what, cause)
	s.onRetry(what, cause)
	s.Log.Warn(what+" failed; retrying", "attempt", attempt, "in", pause.Round(time.Millisecond), "error", cause.Error())
}
