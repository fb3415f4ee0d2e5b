//go:build integration

package http

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"tridentctl/plugins/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// receiver takes each Idempotency-Key once, as a careful service does, and is sometimes busy.
type receiver struct {
	lock     sync.Mutex
	requests int64
	seen     map[string]bool
	taken    []int
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var row struct{ N int }
	if json.NewDecoder(request.Body).Decode(&row) != nil {
		w.WriteHeader(http.StatusServiceUnavailable) // the sender was killed
		return
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.requests++; r.requests%101 == 0 {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	} else if key := request.Header.Get(idempotencyKey); !r.seen[key] {
		r.seen[key], r.taken = true, append(r.taken, row.N)
	}
}

func (r *receiver) progress() int64 {
	r.lock.Lock()
	defer r.lock.Unlock()
	return int64(len(r.taken))
}

func TestKillsAndRestartsGiveEachRowOneKey(t *testing.T) {
	r, address := &receiver{seen: map[string]bool{}}, fmt.Sprint("127.0.0.1:", testserver.FreePort(t))
	var server *http.Server
	serve := func() {
		listener, err := net.Listen("tcp", address)
		testserver.Must(t, err)
		server = &http.Server{Handler: r}
		go func(s *http.Server) { _ = s.Serve(listener) }(server)
	}
	serve()
	defer func() { _ = server.Close() }()
	job := testserver.NewJob(t, `
spouts:
  numbers: {type: sequence, count: "${COUNT}", rate: "${RATE}", batch_size: 50}
sinks:
  hook: {type: http, url: "http://`+address+`/`+secret+`", headers: {Authorization: Bearer `+secret+`}}
streams:
  send: {from: numbers, operations: [sink: hook]}
`)
	output := job.Torture(testserver.Torture{Kills: 30, Progress: r.progress, Outages: 2, Outage: func(run *testserver.Process) {
		testserver.Must(t, server.Close())
		run.AwaitOutput("connection refused")
		serve()
	}}, "run", "topology.yaml", "--set", "COUNT=1000000000", "--set", "RATE=1000")
	count := r.progress() + 2000
	if output += job.Run("run", "topology.yaml", "--set", fmt.Sprint("COUNT=", count), "--set", "RATE=1000000"); strings.Contains(output, secret) {
		t.Errorf("the secret is in:\n%s", output)
	}
	if got := r.progress(); got != count {
		t.Errorf("%d rows arrived, want %d", got, count)
	}
	for i, n := range r.taken {
		if n != i {
			t.Fatalf("row %d arrived in place %d", n, i)
		}
	}
}
