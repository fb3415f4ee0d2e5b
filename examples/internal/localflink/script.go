package localflink

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// RunScript runs a script that `tridentctl export` wrote, and returns how long its job took.
func (c *Cluster) RunScript(ctx context.Context, script string) (time.Duration, error) {
	session, err := send[struct{ SessionHandle string }](ctx, http.MethodPost, c.GatewayURL+"/v2/sessions", []byte("{}"))
	if err != nil {
		return 0, err
	}
	definitions, inserts, _ := strings.Cut(script, ";\n\nEXECUTE")
	var id string
	for _, statement := range append(strings.Split(definitions, ";\n"), "EXECUTE"+inserts) {
		if id, err = execute(ctx, c.GatewayURL+"/v2/sessions/"+session.SessionHandle, statement); err != nil {
			return 0, err
		}
	}
	for ; ; time.Sleep(250 * time.Millisecond) {
		job, err := Ask[struct {
			State    string
			Duration int64
		}](ctx, http.MethodGet, c.URL+"/jobs/"+id)
		switch {
		case err != nil || job.State == "FINISHED":
			return time.Duration(job.Duration) * time.Millisecond, err
		case job.State == "FAILED" || job.State == "RESTARTING":
			failures, _ := Ask[json.RawMessage](ctx, http.MethodGet, c.URL+"/jobs/"+id+"/exceptions?maxExceptions=1")
			return 0, fmt.Errorf("the job failed: %s", failures)
		}
	}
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
