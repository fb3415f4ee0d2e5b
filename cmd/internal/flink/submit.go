package flink

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"tridentctl/topology/flink"
)

// The states in which a job stays.
const (
	finished  = "FINISHED"
	failed    = "FAILED"
	cancelled = "CANCELED"
)

type listedJob struct {
	ID    string `json:"jid"`
	Name  string
	State string
}

func (j listedJob) hasEnded() bool {
	return j.State == finished || j.State == failed || j.State == cancelled
}

// jobID follows from the script, so that the cluster itself refuses a second submission, even
// one made at the same moment. Each time that a job is run again has a number.
func jobID(script string, number int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d\n%s", number, script))
	return hex.EncodeToString(sum[:16])
}

// maxRuns bounds the search for a free id.
const maxRuns = 10_000

// Submit starts a job unless the cluster has had it, and returns its id. With again, one
// that has ended is started anew, from its last checkpoint if it did not finish.
func (c *Client) Submit(ctx context.Context, job *flink.Job, again bool) (string, error) {
	c.secrets, c.withdraws = job.Secrets, job.Withdraws
	tables, unlock, err := c.lockTables(ctx, job)
	if err != nil {
		return "", err
	}
	defer unlock()
	id, err := c.submit(ctx, job, tables, again)
	if err != nil {
		return "", err
	}
	return id, tables.confirm(ctx, id)
}

func (c *Client) submit(ctx context.Context, job *flink.Job, tables *jobTables, again bool) (string, error) {
	jobs, err := c.list(ctx)
	if err != nil {
		return "", err
	}
	script, next := job.Script(), 0
	var last listedJob
	numbers := map[string]int{}
	for number := range maxRuns {
		numbers[jobID(script, number)] = number
	}
	for _, j := range jobs {
		switch number, isOurs := numbers[j.ID]; {
		case isOurs && number >= next:
			last, next = j, number+1
		case !isOurs && j.Name == job.Name && !j.hasEnded():
			return "", fmt.Errorf("job %s is running another version of this topology; stop it first, or give this one another name", j.ID)
		}
	}
	switch {
	case last.ID == "" && tables.owner == tables.started && !again:
		return "", errForgotten
	case last.ID == "":
	case !last.hasEnded():
		c.Log.Info("this job is already on the cluster")
		return last.ID, nil
	case again:
	case last.State == finished:
		c.Log.Info("this job has already finished; --again would read all its input again")
		return last.ID, nil
	default:
		return "", fmt.Errorf("%w\nIt was not started a second time; --again does that", c.outcome(ctx, last))
	}
	if last.ID != "" && last.State != finished && !tables.belongTo(last.ID) {
		c.Log.Warn("the tables of --results no longer hold the rows of job " + last.ID + ", so all input is read again")
		last = listedJob{}
	}
	settings, err := c.recovery(ctx, last)
	if err != nil {
		return "", err
	}
	for _, note := range job.Notes {
		c.Log.Info(note)
	}
	resumes := settings[recoveryPath] != ""
	if resumes {
		if err := tables.confirm(ctx, last.ID); err != nil {
			return "", err
		}
	}
	for ; next < maxRuns; next++ {
		if !resumes {
			if err := tables.replace(ctx, jobID(script, next)); err != nil {
				return "", err
			}
		}
		if id, err := c.start(ctx, job, jobID(script, next), settings); !errors.Is(err, errForgotten) || !again {
			return id, err
		}
	}
	return "", fmt.Errorf("this job has run %d times; give the topology another name", maxRuns)
}

var errForgotten = errors.New("this job has already run, too long ago for the cluster to say how it ended; --again would read all its input again")

func (c *Client) start(ctx context.Context, job *flink.Job, id string, settings map[string]string) (string, error) {
	settings["$internal.pipeline.job-id"], settings["table.dml-sync"] = id, "false"
	submitErr := c.execute(ctx, job, settings)
	// The answer may have been lost, or someone else may have been first.
	jobs, err := c.list(ctx)
	refused, _ := errors.AsType[*refusal](submitErr)
	switch {
	case slices.ContainsFunc(jobs, func(j listedJob) bool { return j.ID == id }):
		return id, nil
	case refused != nil && strings.Contains(refused.trace, "DuplicateJobSubmissionException"):
		return "", errForgotten
	case submitErr != nil:
		return "", submitErr
	case err != nil:
		return "", fmt.Errorf("job %s was submitted, but: %w", id, err)
	}
	return "", fmt.Errorf("the gateway started job %s, but not on %s; --cluster and --gateway must belong together", id, c.jobManager.url.Redacted())
}

func (c *Client) list(ctx context.Context) ([]listedJob, error) {
	answer, err := call[struct{ Jobs []listedJob }](ctx, c, c.jobManager, http.MethodGet, "jobs/overview", nil)
	if _, isRefusal := errors.AsType[*refusal](err); isRefusal || err == nil && answer.Jobs == nil {
		err = errors.Join(fmt.Errorf("%s does not list jobs as Flink's %s would", c.jobManager.url.Redacted(), c.jobManager.role), err)
	}
	return answer.Jobs, err
}

const recoveryPath = "execution.state-recovery.path"

// recovery returns the settings that make a job go on where the last one stopped.
func (c *Client) recovery(ctx context.Context, last listedJob) (map[string]string, error) {
	if last.ID == "" || last.State == finished {
		return map[string]string{}, nil
	}
	if err := c.outlastCache(ctx); err != nil {
		return nil, err
	}
	kept, err := c.checkpoints(ctx, last.ID)
	if err != nil {
		return nil, err
	}
	latest := kept.Restored
	for _, later := range []checkpoint{kept.Completed, kept.Savepoint} {
		if later.ID > latest.ID {
			latest = later
		}
	}
	if latest.Path == "" || strings.HasPrefix(latest.Path, "<") { // <checkpoint-not-externally-addressable>
		c.Log.Warn("the cluster kept no checkpoint of job " + last.ID + ", so all input is read again")
		return map[string]string{}, nil
	}
	c.Log.Info("going on from " + latest.Path)
	return map[string]string{recoveryPath: latest.Path}, nil
}

type checkpoint struct {
	ID   int64
	Path string `json:"external_path"`
}

type latestCheckpoints struct{ Completed, Savepoint, Restored checkpoint }

func (c *Client) checkpoints(ctx context.Context, id string) (latestCheckpoints, error) {
	answer, err := call[struct{ Latest latestCheckpoints }](ctx, c, c.jobManager, http.MethodGet, "jobs/"+id+"/checkpoints", nil)
	if isNotFound(err) {
		err = nil
	}
	return answer.Latest, err
}
