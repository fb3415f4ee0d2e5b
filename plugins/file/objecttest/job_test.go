package objecttest

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tridentctl/executor"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/file"
	"tridentctl/plugins/objectstore/objectstoretest"
	"tridentctl/topology"
)

// job is a state folder, and the service that its topologies use.
type job struct {
	*objectstoretest.Server
	t      *testing.T
	dir    string
	log    strings.Builder // of the last run
	memory int64           // 0 for the default

	following *executor.Engine // of the live run
}

// totals adds up the field n of a spout with the given keys, and answers with the count and the sum.
func totals(keys string) string {
	return `
spouts: {in: {type: file, fields: {n: int}, ` + keys + `}}
states: {totals: {}}
streams:
  add: {from: in, operations: [{persistent_aggregate: {state: totals, aggregate: {rows: count(), sum: sum(n)}}}]}
  ask: {drpc: totals, operations: [{state_query: {state: totals, scan: true}}, {project: [rows, sum]}]}
`
}

// numbers returns a CSV file of the numbers from first to last.
func numbers(first, last int) []byte {
	text := []byte("n\n")
	for n := first; n <= last; n++ {
		text = fmt.Appendf(text, "%d\n", n)
	}
	return text
}

func upTo(n int) string { return fmt.Sprintf("[[%d,%d]]", n, n*(n+1)/2) }

func (j *job) plan(yaml string) (*topology.Plan, error) {
	registry := plugins.NewRegistry(append(aggregate.All(), file.Spout, file.Sink, file.Table)...)
	plan, diagnostics := topology.Load(filepath.Join(j.dir, "t.yaml"), []byte(yaml), topology.Options{Registry: registry})
	if plan == nil {
		return nil, fmt.Errorf("%v", diagnostics)
	}
	return plan, nil
}

func (j *job) open(yaml string, drain bool) (*executor.Engine, error) {
	plan, err := j.plan(yaml)
	if err != nil {
		return nil, err
	}
	j.log.Reset()
	return executor.Open(j.t.Context(), plan, executor.Options{
		StateDir: filepath.Join(j.dir, "state"), Drain: drain, Memory: j.memory, Log: slog.New(slog.NewTextHandler(&j.log, nil)),
	})
}

func (j *job) drain(yaml string) (reply string, err error) {
	j.t.Helper()
	engine, err := j.open(yaml, true)
	if err != nil {
		return "", err
	}
	defer func() { j.must(engine.Close()) }()
	if err := engine.Run(j.t.Context()); err != nil {
		return "", err
	}
	answer, err := engine.Query(j.t.Context(), "totals", "")
	return string(answer), err
}

func (j *job) expect(yaml, want string) {
	j.t.Helper()
	if got, err := j.drain(yaml); got != want || err != nil {
		j.t.Fatalf("got %s and %v, want %s\n%s", got, err, want, &j.log)
	}
}

func (j *job) expectError(yaml, want string) {
	j.t.Helper()
	if _, err := j.drain(yaml); err == nil || !strings.Contains(err.Error(), want) {
		j.t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func (j *job) expectWarning(want string) {
	j.t.Helper()
	if log := j.log.String(); !strings.Contains(log, want) || want == "" && strings.Contains(log, "WARN") {
		j.t.Fatalf("want the warning %q in:\n%s", want, log)
	}
}

// live starts a run, and returns a function that waits for a reply.
func (j *job) live(yaml string) (await func(want string)) {
	engine, err := j.open(yaml, false)
	j.must(err)
	j.following = engine
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- engine.Run(ctx) }()
	j.t.Cleanup(func() {
		stop()
		j.must(<-done)
		j.must(engine.Close())
	})
	return func(want string) {
		j.t.Helper()
		for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
			got, err := engine.Query(ctx, "totals", "")
			if j.must(err); string(got) == want {
				return
			} else if time.Since(start) > time.Minute {
				j.t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}

// awaitUnmatched waits until the live run names these paths as those that match nothing.
func (j *job) awaitUnmatched(want string) {
	j.t.Helper()
	for start := time.Now(); j.following.Status().Spouts[0].Unmatched != want; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			j.t.Fatalf("the unmatched paths never became %q", want)
		}
	}
}

func (j *job) must(err error) {
	j.t.Helper()
	if err != nil {
		j.t.Fatal(err)
	}
}
