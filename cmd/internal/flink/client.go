// Package flink runs jobs on a Flink cluster. It submits them through the SQL gateway,
// and asks the job manager how they are doing.
package flink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	gatewayPort    = "8083"
	requestTimeout = time.Minute
	maxAnswerBytes = 16 << 20
)

// Client talks to one cluster.
type Client struct {
	Log *slog.Logger
	// Poll is the time between two questions about a job.
	Poll time.Duration
	// Results is set if the job has tables of results.
	Results Results

	jobManager, gateway server
	secrets             []string
	withdraws           bool // as flink.Job says
}

type server struct {
	url  *url.URL
	role string // what it is, and the flag that names it
}

// NewClient checks the URLs. Without a gateway's, it takes Flink's default port on the cluster's host.
func NewClient(cluster, gateway string, log *slog.Logger) (*Client, error) {
	jobManager, err := parseURL(cluster)
	if err != nil {
		return nil, fmt.Errorf("--cluster: %w", err)
	}
	front := &url.URL{Scheme: jobManager.Scheme, User: jobManager.User, Host: net.JoinHostPort(jobManager.Hostname(), gatewayPort)}
	if gateway != "" {
		if front, err = parseURL(gateway); err != nil {
			return nil, fmt.Errorf("--gateway: %w", err)
		}
	}
	return &Client{
		Log: log, Poll: 250 * time.Millisecond,
		jobManager: server{jobManager, "job manager (--cluster)"}, gateway: server{front, "SQL gateway (--gateway)"},
	}, nil
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("give a URL such as http://flink.example.com:8081") // the text may hold a password
	}
	u.Fragment, u.RawQuery = "", "" // as in an address copied from Flink's web page
	return u, nil
}

// refusal is an error that Flink itself gave.
type refusal struct {
	status int
	trace  string // Java's
	cause  string
}

func (r *refusal) Error() string { return r.cause }

func isNotFound(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == http.StatusNotFound
}

// call sends a request, whose body may be nil, and decodes the answer.
func call[Answer any](ctx context.Context, c *Client, to server, method, path string, body map[string]any) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var sent []byte
	if body != nil {
		if sent, err = json.Marshal(body); err != nil {
			return answer, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, to.url.JoinPath(path).String(), bytes.NewReader(sent))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, fmt.Errorf("cannot reach Flink's %s at %s: %w", to.role, to.url.Redacted(), errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	received, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return answer, fmt.Errorf("reading from Flink's %s: %w", to.role, err)
	}
	var failed struct{ Errors []string }
	switch {
	case json.Unmarshal(received, &failed) == nil && len(failed.Errors) > 0:
		trace := strings.Join(failed.Errors, "\n")
		return answer, &refusal{response.StatusCode, trace, c.rootCause(trace)}
	case response.StatusCode >= http.StatusMultipleChoices || json.Unmarshal(received, &answer) != nil:
		return answer, fmt.Errorf("%s does not answer as Flink's %s would: %s", to.url.Redacted(), to.role, response.Status)
	}
	return answer, nil
}

var (
	frames = regexp.MustCompile(`(?s)\n\s+(at |\.\.\. \d+).*`)
	// raised finds the message of an error that the job's own SQL raised, by casting it to a number.
	raised     = regexp.MustCompile(`(?s)^java\.lang\.NumberFormatException: For input string: '(\pL+ .*)'\. Invalid character found\.$`)
	overflowed = regexp.MustCompile(`^java\.lang\.NumberFormatException: For input string: '(-?\d+)'\. Overflow\.$`)
)

// rootCause returns the innermost exception of a Java stack trace, without its frames.
func (c *Client) rootCause(trace string) string {
	const marker = "\nCaused by: "
	if at := strings.LastIndex(trace, marker); at >= 0 {
		trace = trace[at+len(marker):]
	}
	for _, secret := range c.secrets {
		if secret != "" {
			trace = strings.ReplaceAll(trace, secret, "****")
		}
	}
	cause := raised.ReplaceAllString(strings.TrimSpace(frames.ReplaceAllString(trace, "")), "$1")
	return overflowed.ReplaceAllString(cause, "integer overflow: $1 does not fit 64 bits")
}

func (c *Client) pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
