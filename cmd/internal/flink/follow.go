package flink

import (
	"context"
	"fmt"
	"net/http"
)

// maxSilence is how many questions in a row may go unanswered, as while a job manager is replaced.
const maxSilence = 240

// Follow waits for a job to end, and returns an error unless it finished. It logs
// each failure that Flink recovers from. The end of the context leaves the job running.
func (c *Client) Follow(ctx context.Context, id string) error {
	var told int64 // the time of the last failure that was logged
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
		case job.hasEnded():
			return c.outcome(ctx, job)
		default:
			silence = 0
			if last, err := c.lastFailure(ctx, id); err == nil && last.Timestamp > told {
				told = last.Timestamp
				c.Log.Warn("the job met a failure: " + c.rootCause(last.Stacktrace))
			}
		}
		if err := c.pause(ctx, c.Poll); err != nil {
			return err
		}
	}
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
