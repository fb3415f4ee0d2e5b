package flink

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"tridentctl/topology/flink"
)

// session is a session of the SQL gateway, which holds a job's tables and views until it is submitted.
type session struct {
	*Client
	path string
}

// execute submits a job under an id, with more settings.
func (c *Client) execute(ctx context.Context, job *flink.Job, settings map[string]string) error {
	own, err := c.gatewaySettings(ctx)
	if err != nil {
		return err
	}
	for _, s := range job.Settings {
		if _, isSet := own[s.Key]; !isSet || !s.IsDefault {
			settings[s.Key] = s.Value
		}
	}
	s, err := c.openSession(ctx, settings)
	if err != nil {
		return err
	}
	defer s.close(ctx)
	for _, statement := range job.Definitions {
		if err := s.run(ctx, statement.SQL); err != nil {
			head, _, _ := strings.Cut(statement.SQL, "\n")
			return fmt.Errorf("the cluster refused %s: %w", strings.TrimRight(strings.TrimSuffix(head, " AS"), " ("), err)
		}
	}
	if err := s.run(ctx, job.Execute.SQL); err != nil {
		return fmt.Errorf("submitting the job: %w", err)
	}
	return nil
}

// gatewaySettings returns what the cluster's own configuration sets.
func (c *Client) gatewaySettings(ctx context.Context) (map[string]string, error) {
	s, err := c.openSession(ctx, map[string]string{})
	if err != nil {
		return nil, err
	}
	defer s.close(ctx)
	answer, err := call[struct{ Properties map[string]string }](ctx, c, c.gateway, http.MethodGet, s.path, nil)
	return answer.Properties, err
}

func (c *Client) openSession(ctx context.Context, settings map[string]string) (*session, error) {
	answer, err := call[struct{ SessionHandle string }](ctx, c, c.gateway, http.MethodPost, "v2/sessions", map[string]any{"properties": settings})
	if isNotFound(err) {
		err = fmt.Errorf("%s is not Flink's %s", c.gateway.url.Redacted(), c.gateway.role)
	}
	return &session{c, "v2/sessions/" + answer.SessionHandle}, err
}

// close may fail, since the gateway also drops a session that stays idle.
func (s *session) close(ctx context.Context) {
	_, _ = call[struct{}](context.WithoutCancel(ctx), s.Client, s.gateway, http.MethodDelete, s.path, nil)
}

// run waits for a statement's first result. That of a job comes once the cluster has taken it.
func (s *session) run(ctx context.Context, sql string) error {
	started, err := call[struct{ OperationHandle string }](ctx, s.Client, s.gateway, http.MethodPost, s.path+"/statements", map[string]any{"statement": sql})
	for wait := s.Poll / 32; err == nil; wait = min(2*wait, s.Poll) {
		if err = s.pause(ctx, wait); err != nil {
			break
		}
		var result struct{ ResultType string }
		result, err = call[struct{ ResultType string }](ctx, s.Client, s.gateway, http.MethodGet, s.path+"/operations/"+started.OperationHandle+"/result/0", nil)
		if result.ResultType != "NOT_READY" {
			break
		}
	}
	return err
}
