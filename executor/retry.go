package executor

import (
	"context"
	"time"

	"tridentctl/plugins"
)

// backoff doubles the pause after each failure in a row.
type backoff struct{ first, longest time.Duration }

var defaultBackoff = backoff{first: 100 * time.Millisecond, longest: 10 * time.Second}

func (b backoff) after(earlierFailures int) time.Duration {
	return min(b.first<<min(earlierFailures, 20), b.longest)
}

// persist calls try until it succeeds, fails for good, or fails after the run was
// told to stop, which gives the context's error.
func (e *Engine) persist(ctx context.Context, who string, try func() error) error {
	for failures := 0; ; failures++ {
		err := guard(try)
		if !plugins.IsTemporary(err) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		pause := e.options.backoff.after(failures)
		e.noteRetry(who, failures+1, pause, err)
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (e *Engine) noteRetry(who string, attempt int, pause time.Duration, cause error) {
	e.tally.retried(who, cause)
	e.options.Log.Warn(who+" failed; retrying", "attempt", attempt, "in", pause.Round(time.Millisecond), "error", cause.Error())
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
