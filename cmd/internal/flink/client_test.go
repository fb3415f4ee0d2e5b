package flink

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tridentctl/topology/flink"
)

const trace = "org.apache.flink.runtime.JobException: Recovery is suppressed\n\tat a.B.c(B.java:1)\nCaused by: java.io.IOException: outer\n\tat a.B.c(B.java:2)\n" +
	"Caused by: org.postgresql.util.PSQLException: no login with sesame\n  Hint: ask\n\tat a.B.c(B.java:3)\n\t... 7 more\n"

// mock answers as a job manager and a SQL gateway do.
type mock struct {
	sync.Mutex
	jobs       []listedJob
	forgotten  []string // ids that it refuses, and no longer lists
	states     []string // that a job goes through, one for each question
	checkpoint string
	refuses    string // a statement
	losesReply bool
	flawless   bool // no job has met a failure
	elsewhere  bool // the gateway is another cluster's

	settings   map[string]string // of the last session
	statements []string
	pending    bool
	sessions   int // that are open
}

type object = map[string]any

func (m *mock) answer(r *http.Request) (int, object) {
	var body struct {
		Properties map[string]string
		Statement  string
	}
	_ = json.NewDecoder(r.Body).Decode(&body) // most requests have none
	switch route := r.Method + " " + r.URL.Path; {
	case route == "GET /jobs/overview":
		return 200, object{"jobs": append([]listedJob{}, m.jobs...)}
	case route == "POST /v2/sessions":
		m.settings, m.sessions = body.Properties, m.sessions+1
		return 200, object{"sessionHandle": "s"}
	case route == "GET /v2/sessions/s":
		return 200, object{"properties": object{"interval": "1min", "zone": "CET"}}
	case route == "DELETE /v2/sessions/s":
		m.sessions--
		return 200, object{"status": "CLOSED"}
	case route == "POST /v2/sessions/s/statements":
		m.statements, m.pending = append(m.statements, body.Statement), true
		return 200, object{"operationHandle": "o"}
	case route == "GET /v2/sessions/s/operations/o/result/0":
		return m.result(m.statements[len(m.statements)-1])
	case strings.HasSuffix(route, "/status"):
		state := m.states[0]
		if m.states = m.states[min(1, len(m.states)-1):]; state == "down" {
			return 503, object{"errors": []string{"leader election"}}
		}
		return 200, object{"status": state}
	case strings.HasSuffix(route, "/exceptions") && m.flawless:
		return 200, object{}
	case strings.HasSuffix(route, "/exceptions"):
		return 200, object{"exceptionHistory": object{"entries": []object{{"stacktrace": trace, "timestamp": 1}}}}
	case strings.HasSuffix(route, "/checkpoints"):
		return 200, object{"latest": object{"completed": object{"id": 3, "external_path": m.checkpoint}, "savepoint": nil}}
	}
	return 404, object{"errors": []string{"Not found"}}
}

func (m *mock) result(statement string) (int, object) {
	id := m.settings["$internal.pipeline.job-id"]
	switch {
	case m.pending:
		m.pending = false
		return 200, object{"resultType": "NOT_READY"}
	case statement == m.refuses:
		return 500, object{"errors": []string{"Internal server error.", trace}}
	case statement != "EXECUTE" || m.elsewhere:
	case slices.Contains(m.forgotten, id):
		return 500, object{"errors": []string{"x\nCaused by: DuplicateJobSubmissionException: Job has already been submitted."}}
	default:
		if m.jobs = append(m.jobs, listedJob{id, m.settings["pipeline.name"], "RUNNING"}); m.losesReply {
			return 502, nil
		}
	}
	return 200, object{"resultType": "PAYLOAD"}
}

func connect(t *testing.T, m *mock) (*Client, *strings.Builder) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.Lock()
		defer m.Unlock()
		status, body := m.answer(r)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}))
	t.Cleanup(server.Close)
	log := &strings.Builder{}
	c, err := NewClient(server.URL+"/#/overview", server.URL, slog.New(slog.NewTextHandler(log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	c.Poll, c.secrets = time.Microsecond, job.Secrets
	return c, log
}

var job = &flink.Job{
	Name: "tridentctl t", Secrets: []string{"sesame"},
	Settings: []flink.Setting{
		{Key: "pipeline.name", Value: "tridentctl t"}, {Key: "zone", Value: "UTC"},
		{Key: "interval", Value: "10s", IsDefault: true}, {Key: "reuse", Value: "true", IsDefault: true},
	},
	Definitions: []flink.Statement{{SQL: "CREATE TABLE `t` (\n)"}}, Execute: flink.Statement{SQL: "EXECUTE"},
}

func TestSubmit(t *testing.T) {
	first, second := jobID(job.Script(), 0), jobID(job.Script(), 1)
	ours := func(state string) []listedJob { return []listedJob{{first, job.Name, state}} }
	const cause = "org.postgresql.util.PSQLException: no login with ****\n  Hint: ask"
	for name, c := range map[string]struct {
		cluster   *mock
		again     bool
		id, error string
		starts    int
		from      string
	}{
		"new":                     {cluster: &mock{jobs: []listedJob{{"1", "other", "RUNNING"}, {"2", job.Name, cancelled}}}, id: first, starts: 1},
		"running":                 {cluster: &mock{jobs: ours("RESTARTING")}, again: true, id: first},
		"finished":                {cluster: &mock{jobs: ours(finished)}, id: first},
		"failed":                  {cluster: &mock{jobs: ours(failed)}, error: "failed: " + cause + "\nIt was not started"},
		"cancelled":               {cluster: &mock{jobs: ours(cancelled)}, error: "was cancelled"},
		"another version":         {cluster: &mock{jobs: []listedJob{{"1", job.Name, "RUNNING"}}}, error: "job 1 is running another version"},
		"finished, again":         {cluster: &mock{jobs: ours(finished), checkpoint: "file:/c"}, again: true, id: second, starts: 1},
		"failed, again":           {cluster: &mock{jobs: ours(failed), checkpoint: "file:/c"}, again: true, id: second, starts: 1, from: "file:/c"},
		"no checkpoint kept":      {cluster: &mock{jobs: ours(failed), checkpoint: "<checkpoint-not-externally-addressable>"}, again: true, id: second, starts: 1},
		"forgotten":               {cluster: &mock{forgotten: []string{first}}, error: "has already run"},
		"forgotten, again":        {cluster: &mock{forgotten: []string{first}}, again: true, id: second, starts: 1},
		"the answer is lost":      {cluster: &mock{losesReply: true}, id: first, starts: 1},
		"a table is refused":      {cluster: &mock{refuses: job.Definitions[0].SQL}, error: "refused CREATE TABLE `t`: " + cause},
		"another cluster's front": {cluster: &mock{elsewhere: true}, error: "must belong together"},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := connect(t, c.cluster)
			before := len(c.cluster.jobs)
			id, err := client.Submit(t.Context(), job, c.again)
			if id != c.id || (err == nil) != (c.error == "") || err != nil && !strings.Contains(err.Error(), c.error) {
				t.Errorf("got %q and %v, want %q and %q", id, err, c.id, c.error)
			}
			if starts, from := len(c.cluster.jobs)-before, c.cluster.settings["execution.state-recovery.path"]; starts != c.starts || from != c.from {
				t.Errorf("%d jobs started from %q, want %d from %q", starts, from, c.starts, c.from)
			}
			if c.cluster.sessions != 0 {
				t.Errorf("%d sessions are left open", c.cluster.sessions)
			}
		})
	}
}

func TestAClusterKeepsItsOwnDefaults(t *testing.T) {
	m := &mock{}
	client, _ := connect(t, m)
	if _, err := client.Submit(t.Context(), job, false); err != nil {
		t.Fatal(err)
	}
	if m.settings["zone"] != "UTC" || m.settings["interval"] != "" || m.settings["reuse"] != "true" {
		t.Errorf("the session has %v", m.settings)
	}
}

func TestFollow(t *testing.T) {
	for states, want := range map[string]string{
		"RUNNING down RESTARTING RUNNING FINISHED": "",
		"RUNNING FAILING FAILED":                   "job j failed: org.postgresql.util.PSQLException: no login with ****\n  Hint: ask",
		"RUNNING CANCELED":                         "job j was cancelled",
		"RUNNING down":                             "lost sight of job j, which may still be running: leader election",
	} {
		client, log := connect(t, &mock{states: strings.Fields(states)})
		if err := client.Follow(t.Context(), "j"); (err == nil) != (want == "") || err != nil && err.Error() != want {
			t.Errorf("%s: got %v, want %q", states, err, want)
		}
		if strings.Count(log.String(), "met a failure") != 1 || strings.Contains(log.String(), "sesame") {
			t.Errorf("%s: logged\n%s", states, log)
		}
	}
}

func TestASignalEndsOnlyTheFollowing(t *testing.T) {
	client, _ := connect(t, &mock{states: []string{"RUNNING"}})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := client.Follow(ctx, "j"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatIsNotFlink(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	address := strings.Replace(server.URL, "//", "//ann:sesame@", 1)
	client, err := NewClient(address, address, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"does not answer as Flink's job manager (--cluster) would: 404", "cannot reach Flink's job manager"} {
		if _, err := client.Submit(t.Context(), job, false); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
		server.Close()
	}
}

func TestTheGatewayIsBesideTheJobManager(t *testing.T) {
	client, err := NewClient("https://flink.example:8081/", "", nil)
	if err != nil || client.gateway.url.String() != "https://flink.example:8083" {
		t.Errorf("got %v and %v", client, err)
	}
}
