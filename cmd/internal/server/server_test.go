package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"tridentctl/cmd/internal/monitor"
	"tridentctl/executor"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// echoEngine replies with what it was asked, or fails as the function's name says.
type echoEngine struct{ ingest http.HandlerFunc }

func (echoEngine) Call(_ context.Context, function, args string) (executor.Reply, error) {
	if function == "panics" {
		panic("a fault in a plugin")
	}
	reply := executor.Reply{Tuples: []byte(function + "|" + args)}
	if function == "skips" {
		reply.Skipped, reply.BadRows = 2, []executor.BadRow{{Where: "here", Cause: args}}
	}
	return reply, map[string]error{
		"unknown": fmt.Errorf("wrapped: %w", executor.ErrUnknownFunction),
		"bad":     &plugins.BadRecord{Where: "here", Cause: errors.New("division by zero")},
		"slow":    context.DeadlineExceeded,
		"broken":  errors.New("the disk is gone"),
	}[function]
}

func (echoEngine) Get(_ context.Context, state string, key []string) (tuple.Schema, *tuple.Chunk, error) {
	schema := tuple.Schema{{Name: state, Type: tuple.String}}
	row := tuple.NewChunk(schema)
	row.Len = 1
	row.Columns[0].AppendText(fmt.Append(nil, len(key), ":", strings.Join(key, "|")))
	return schema, row, map[string]error{"absent": executor.ErrNoRow, "bad": executor.ErrBadKey, "unknown": executor.ErrUnknownState}[state]
}

func (e echoEngine) Ingest(spout string) (http.Handler, bool) { return e.ingest, spout == "events" }

func accept(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

type idleEngine struct{}

func (idleEngine) Status() executor.Status { return executor.Status{} }

func (idleEngine) Select(context.Context, string, executor.Selection) (*executor.SelectedRows, error) {
	return nil, executor.ErrUnknownState
}

func idleMonitor() *monitor.Monitor {
	m := monitor.New(&topology.Plan{Name: "idle"}, time.Minute)
	m.Watch(idleEngine{})
	return m
}

var noLog = slog.New(slog.DiscardHandler)

func answer(t *testing.T, listen, token string, r *http.Request) *httptest.ResponseRecorder {
	t.Helper()
	address, err := ParseAddress(listen, token)
	if err != nil {
		t.Fatal(err)
	}
	recorder := httptest.NewRecorder()
	(&routes{address, echoEngine{accept}, idleMonitor(), noLog}).ServeHTTP(recorder, r)
	return recorder
}

func TestRoutes(t *testing.T) {
	for _, c := range []struct {
		method, path, body string
		status             int
		answer             string
	}{
		{"GET", "/state/s", "", 200, `{"s":"0:"}` + "\n"},
		{"GET", "/state/s/", "", 200, `{"s":"1:"}` + "\n"},
		{"GET", "/state/a%2Fb/%2Fx%20y/../7", "", 200, `{"a/b":"3:/x y|..|7"}` + "\n"},
		{"GET", "/state/s?key=..&key=a%2Fb", "", 200, `{"s":"2:..|a/b"}` + "\n"},
		{"GET", "/state/absent/k", "", 404, "FAILED_REQUEST"},
		{"GET", "/state/unknown/k", "", 404, "FAILED_REQUEST"},
		{"GET", "/state/bad/a/b", "", 400, "%2F"},
		{"POST", "/state/s/k", "", 405, "GET"},
		{"GET", "/drpc/f", "", 200, "f|"},
		{"GET", "/drpc/f/", "", 200, "f|"},
		{"GET", "/drpc/f/cat%20dog+man", "", 200, "f|cat dog+man"},
		{"GET", "/drpc/f/a//b/../c/./", "", 200, "f|a//b/../c/./"},
		{"GET", "/drpc/f//x%2Fy%2520%3F?ignored", "", 200, "f|/x/y%20?"},
		{"GET", "/drpc/a%2Fb/%C3%A9", "", 200, "a/b|é"},
		{"POST", "/drpc/f", "a=b%20c\n", 200, "f|a=b%20c\n"},
		{"POST", "/drpc/f/args", "", 405, "FAILED_REQUEST"},
		{"DELETE", "/drpc/f", "", 405, "GET, HEAD, POST"},
		{"GET", "/drpc/f/%FF", "", 400, "not UTF-8"},
		{"GET", "/drpc/unknown", "", 404, "FAILED_REQUEST"},
		{"GET", "/drpc/bad", "", 400, `{"error":"FAILED_REQUEST","errorMessage":"here: division by zero"}`},
		{"GET", "/drpc/slow", "", 504, "SERVER_TIMEOUT"},
		{"GET", "/drpc/broken", "", 500, "INTERNAL_ERROR"},
		{"GET", "/drpc/panics", "", 500, "INTERNAL_ERROR"},
		{"GET", "/drpc/", "", 404, "the routes are"},
		{"POST", "/ingest/events", "{}", 204, ""},
		{"GET", "/ingest/events", "", 405, "POST"},
		{"POST", "/ingest/other", "{}", 404, "no http spout"},
		{"GET", "/healthz", "", 200, "ok\n"},
		{"POST", "/metrics", "", 405, "GET, HEAD"},
		{"GET", "/status/state?name=a&offset=-1&limit=1", "", 400, "give name, offset"},
		{"GET", "/status/state?name=a&offset=0&limit=1", "", 404, "no state"},
	} {
		got := answer(t, ":0", "", httptest.NewRequest(c.method, "http://localhost"+c.path, strings.NewReader(c.body)))
		if body := got.Body.String(); got.Code != c.status || !strings.Contains(body, c.answer) || c.status == 200 && body != c.answer {
			t.Errorf("%s %s: %d %s, want %d %s", c.method, c.path, got.Code, body, c.status, c.answer)
		}
	}
}

func TestAReplyTellsOfSkippedTuplesInItsHeaders(t *testing.T) {
	for function, want := range map[string]string{"skips": "2 here:%20%C3%A9%0D%0Ax", "f": " "} {
		got := answer(t, ":0", "", httptest.NewRequest("POST", "http://localhost/drpc/"+function, strings.NewReader("é\r\nx"))).Header()
		if told := got.Get("Tridentctl-Skipped") + " " + got.Get("Tridentctl-Skipped-Cause"); told != want {
			t.Errorf("%s: got %q, want %q", function, told, want)
		}
	}
}

// These requests are handed straight to the routes: nothing is bound or dialled.
func TestGuards(t *testing.T) {
	for _, c := range []struct {
		listen, token, host, header string
		status                      int
	}{
		{":1", "", "127.0.0.1:1", "", 200},
		{":1", "", "LocalHost:9", "", 200},
		{":1", "", "[::1]:1", "", 200},
		{":1", "", "other.test:1", "", 403},
		{":1", "", "localhost.other.test", "", 403},
		{":1", "", "localhost:1", "Origin: http://localhost:1", 200},
		{":1", "", "localhost:1", "Origin: http://localhost:2", 403},
		{":1", "", "localhost:1", "Origin: null", 403},
		{":1", "", "localhost:1", "Sec-Fetch-Site: none", 200},
		{":1", "", "localhost:1", "Sec-Fetch-Site: cross-site", 403},
		{":1", "", "localhost:1", "Sec-Fetch-Site: same-site", 403},
		{":1", "secret", "localhost:1", "", 401},
		{":1", "secret", "localhost:1", "Authorization: Bearer secre", 401},
		{":1", "secret", "localhost:1", "Authorization: Basic secret", 401},
		{":1", "secret", "localhost:1", "Authorization: bearer secret", 200},
		{"mine.test:1", "secret", "mine.test:1", "Authorization: Bearer secret", 200},
		{"mine.test:1", "secret", "other.test:1", "Authorization: Bearer secret", 403},
		{"0.0.0.0:1", "secret", "mine.test:1", "Authorization: Bearer secret", 200},
	} {
		r := httptest.NewRequest("GET", "/drpc/f", nil)
		r.Host = c.host
		if name, value, found := strings.Cut(c.header, ": "); found {
			r.Header.Set(name, value)
		}
		if got := answer(t, c.listen, c.token, r).Code; got != c.status {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestTheTokenGuardsAllButHealth(t *testing.T) {
	for _, path := range []string{"/", "/metrics", "/status", "/status/state?name=a&offset=0&limit=1", "/healthz"} {
		got := answer(t, ":0", "secret", httptest.NewRequest("GET", "http://localhost"+path, nil))
		if (got.Code == http.StatusUnauthorized) == (path == "/healthz") || strings.Contains(got.Body.String(), "idle") {
			t.Errorf("%s: %d %s", path, got.Code, got.Body)
		}
	}
}

func TestParseAddressRefuses(t *testing.T) {
	for _, text := range []string{"3774", "localhost", ":http", ":65536", "0.0.0.0:1", "[::]:1", "mine.test:1"} {
		if _, err := ParseAddress(text, ""); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestBodyLimit(t *testing.T) {
	declared := httptest.NewRequest("POST", "http://localhost/drpc/f", iotest.ErrReader(errors.New("the body was read")))
	declared.ContentLength = maxBodyBytes + 1
	chunked := httptest.NewRequest("POST", "http://localhost/drpc/f", strings.NewReader(strings.Repeat("x", maxBodyBytes+1)))
	chunked.ContentLength = -1
	for _, r := range []*http.Request{declared, chunked} {
		if got := answer(t, ":0", "", r); got.Code != http.StatusRequestEntityTooLarge {
			t.Errorf("length %d: %d %s", r.ContentLength, got.Code, got.Body)
		}
	}
}

func TestShutdownAnswersAWaitingIngest(t *testing.T) {
	waiting, committed := make(chan struct{}), make(chan struct{})
	server, err := Listen(Address{host: "127.0.0.1", port: "0"}, echoEngine{func(w http.ResponseWriter, r *http.Request) {
		close(waiting)
		<-committed
		accept(w, r)
	}}, idleMonitor(), noLog)
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error, 2)
	go func() {
		stopped <- server.Serve()
		close(committed) // only now, when the listener is already closed
	}()
	go func() {
		<-waiting
		stopped <- server.Shutdown()
	}()
	response, err := http.Post(server.URL()+"/ingest/events", "", http.NoBody)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(response.Body.Close(), <-stopped, <-stopped); err != nil || response.StatusCode != http.StatusNoContent {
		t.Errorf("status %d, error %v", response.StatusCode, err)
	}
}
