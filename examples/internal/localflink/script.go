package localflink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Times is how long a script took.
type Times struct {
	StartUp time.Duration // planning and deploying, until the first task runs
	Running time.Duration // from then until the job has finished
}

// RunScript runs a script that `tridentctl export` wrote.
func (c *Cluster) RunScript(ctx context.Context, script string) (Times, error) {
	began := time.Now()
	session, err := send[struct{ SessionHandle string }](ctx, http.MethodPost, c.GatewayURL+"/v2/sessions", []byte("{}"))
	if err != nil {
		return Times{}, err
	}
	address := c.GatewayURL + "/v2/sessions/" + session.SessionHandle
	defer func() { _, _ = Ask[struct{}](ctx, http.MethodDelete, address) }()
	definitions, inserts, _ := strings.Cut(script, ";\n\nEXECUTE")
	var id string
	for _, statement := range append(strings.Split(definitions, ";\n"), "EXECUTE"+inserts) {
		if id, err = execute(ctx, address, statement); err != nil {
			return Times{}, err
		}
	}
	for job := c.URL + "/jobs/" + id; ; time.Sleep(250 * time.Millisecond) {
		status, err := Ask[struct{ Status string }](ctx, http.MethodGet, job+"/status")
		switch {
		case err != nil:
			return Times{}, err
		case status.Status == "FINISHED":
			return timesOf(ctx, job, began)
		case status.Status == "FAILED" || status.Status == "RESTARTING":
			failures, _ := Ask[json.RawMessage](ctx, http.MethodGet, job+"/exceptions?maxExceptions=1")
			_, _ = Ask[struct{}](ctx, http.MethodPatch, job) // cancels it, unless it has ended
			return Times{}, fmt.Errorf("the job failed: %s", failures)
		}
	}
}

func timesOf(ctx context.Context, job string, began time.Time) (Times, error) {
	details, err := Ask[struct {
		End      int64 `json:"end-time"`
		Vertices []struct{ ID string }
	}](ctx, http.MethodGet, job)
	if err != nil {
		return Times{}, err
	}
	if details.End <= 0 {
		return Times{}, errors.New("the job has finished, but Flink gives no time for that")
	}
	first := details.End
	for _, vertex := range details.Vertices {
		tasks, err := Ask[struct {
			Subtasks []struct{ Timestamps map[string]int64 }
		}](ctx, http.MethodGet, job+"/vertices/"+vertex.ID+"/subtasktimes")
		if err != nil {
			return Times{}, err
		}
		for _, task := range tasks.Subtasks {
			if running := task.Timestamps["RUNNING"]; running > 0 {
				first = min(first, running)
			}
		}
	}
	return Times{time.UnixMilli(first).Sub(began), time.Duration(details.End-first) * time.Millisecond}, nil
}

// execute waits for a statement, and returns the id of the job that it started, if any.
func execute(ctx context.Context, session, statement string) (string, error) {
	body, err := json.Marshal(map[string]string{"statement": statement})
	if err != nil {
		return "", err
	}
	started, err := send[struct{ OperationHandle string }](ctx, http.MethodPost, session+"/statements", body)
	if err != nil {
		return "", err
	}
	for ; ; time.Sleep(20 * time.Millisecond) {
		result, err := Ask[struct{ ResultType, JobID string }](ctx, http.MethodGet, session+"/operations/"+started.OperationHandle+"/result/0")
		if err != nil || result.ResultType != "NOT_READY" {
			return result.JobID, err
		}
	}
}
