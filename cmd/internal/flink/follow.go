package flink

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

// maxSilence is how many questions in a row may go unanswered, as while a job manager is replaced.
const maxSilence = 240

// Follow waits for a job to end, and returns an error unless it finished. It logs
// each failure that Flink recovers from. The end of the context leaves the job running.
func (c *Client) Follow(ctx context.Context, id string) error {
	var told int64 // the time of the last failure that was logged
	restarted := false
	for silence := 0; ; {
		answer, err := call[struct{ Status string }](ctx, c, c.jobManager, http.MethodGet, "jobs/"+id+"/status", nil)
		job := listedJob{ID: id, State: answer.Status}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			if silence++; silence == maxSilence {
				return fmt.Errorf("lost sight of job %s, which may still be running: %w", id, err)
			}
		case job.State == finished && c.withdraws:
			return c.checkNeverRestarted(ctx, id, restarted)
		case job.hasEnded():
			return c.outcome(ctx, job)
		default:
			silence, restarted = 0, restarted || job.State == restarting
			if last, err := c.lastFailure(ctx, id); err == nil && last.Timestamp > told {
				told = last.Timestamp
				c.Log.Warn("the job met a failure: " + c.rootCause(last.Stacktrace))
				if c.withdraws {
					c.Log.Warn(staleRows)
				}
			}
		}
		if err := c.pause(ctx, c.Poll); err != nil {
			return err
		}
	}
}

const (
	restarting = "RESTARTING"
	// Flink does not undo what it wrote after its last checkpoint, and the second try may never touch those keys.
	staleRows = "after a restart, a PostgreSQL table whose rows can be withdrawn may have a row too many or too few"
)

// checkNeverRestarted fails unless a job that has finished did so in one go. The cluster's
// answers may be a few seconds old, so seen says whether it was seen to restart.
func (c *Client) checkNeverRestarted(ctx context.Context, id string, seen bool) error {
	last, failureErr := c.lastFailure(ctx, id)
	kept, err := c.checkpoints(ctx, id)
	switch err = errors.Join(failureErr, err); {
	case err != nil:
		return fmt.Errorf("job %s has finished, but: %w", id, err)
	case seen || last.Timestamp > 0 || kept.Restored.ID > 0:
		return fmt.Errorf("job %s has finished, but %s; empty such tables of sinks, and run it --again, which also fills the tables of --results anew", id, staleRows)
	}
	return nil
}

// outcome returns why a job that has ended did not finish.
func (c *Client) outcome(ctx context.Context, job listedJob) error {
	switch job.State {
	case finished:
		return nil
	case cancelled:
		return fmt.Errorf("job %s was cancelled", job.ID)
	}
	if err := c.outlastCache(ctx); err != nil {
		return fmt.Errorf("job %s failed", job.ID)
	}
	last, err := c.lastFailure(ctx, job.ID)
	if err != nil {
		return fmt.Errorf("job %s failed, and its cause is unknown: %w", job.ID, err)
	}
	return fmt.Errorf("job %s failed: %s", job.ID, c.rootCause(last.Stacktrace))
}

// outlastCache waits out the 3 s for which a job manager keeps its answers about a job's details.
func (c *Client) outlastCache(ctx context.Context) error { return c.pause(ctx, 14*c.Poll) }

type jobFailure struct {
	Stacktrace string
	Timestamp  int64
}

func (c *Client) lastFailure(ctx context.Context, id string) (jobFailure, error) {
	answer, err := call[struct {
		ExceptionHistory struct{ Entries []jobFailure } // the latest first
	}](ctx, c, c.jobManager, http.MethodGet, "jobs/"+id+"/exceptions", nil)
	if err != nil || len(answer.ExceptionHistory.Entries) == 0 {
		return jobFailure{Stacktrace: "Flink gives no cause"}, err
	}
	return answer.ExceptionHistory.Entries[0], nil
}
