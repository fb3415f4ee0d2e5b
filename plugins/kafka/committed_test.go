package kafka

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/executor"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/topology"
)

// sumJob is a job that adds up an expression of a topic's numbers.
type sumJob struct {
	*topic
	options executor.Options
	start   string
}

func (tp *topic) summing(start string) sumJob {
	return sumJob{tp, executor.Options{StateDir: filepath.Join(tp.t.TempDir(), "state"), Drain: true}, start}
}

func (s sumJob) plan(expression string) *topology.Plan {
	plan, diagnostics := topology.Load("t.yaml", fmt.Appendf(nil, `
spouts: {in: {type: kafka, brokers: %q, topics: %s, start: %s, format: lines, batch_size: 2}}
states: {total: {}}
streams: {add: {from: in, operations: [{each: {n: int(line)}}, {persistent_aggregate: {state: total, aggregate: {sum: sum(%s)}}}]}}
`, s.broker, s.name, s.start, expression), topology.Options{Registry: plugins.NewRegistry(append(aggregate.All(), Spout)...), ToRun: true})
	if plan == nil {
		s.t.Fatal(diagnostics)
	}
	return plan
}

func (s sumJob) run(expression string) {
	engine, err := executor.Open(s.t.Context(), s.plan(expression), s.options)
	must(s.t, err)
	must(s.t, engine.Run(s.t.Context()))
	must(s.t, engine.Close())
}

func (s sumJob) rebuild(expression string, partial bool) error {
	_, err := executor.Rebuild(s.t.Context(), s.plan(expression), s.options, executor.RebuildOptions{States: []string{"total"}, Partial: partial})
	return err
}

func (s sumJob) expect(expression, want string) {
	s.t.Helper()
	view, err := executor.Inspect(s.t.Context(), s.plan(expression), s.options.StateDir)
	must(s.t, err)
	_, rows, err := view.Rows("total")
	must(s.t, err)
	expect(s.t, []string{string(rows.FormatArray(nil, 0))}, want)
	must(s.t, view.Close())
}

var rebuildScenarios = scenarios{
	"up to the committed offsets": func(t *testing.T, tp *topic) {
		job := tp.create(3).summing("earliest")
		tp.produce(0, "1", "2", "3")
		tp.begin("1000")(kgo.TryAbort)
		tp.produce(1, "4")
		job.run("n")
		tp.produce(0, "5")
		must(t, job.rebuild("n * 10", false))
		job.expect("n * 10", "[100]")
		job.run("n * 10")
		job.expect("n * 10", "[150]")

		tp.deleteBefore(1)
		if err := job.rebuild("n", false); err == nil || !strings.Contains(err.Error(), "partition 0 no longer has all the 4 records") {
			t.Fatalf("got %v", err)
		}
		must(t, job.rebuild("n", true))
		job.expect("n", "[14]")
	},
	"from where latest began": func(t *testing.T, tp *topic) {
		job := tp.create(1).summing("latest")
		tp.produce(0, "100", "200", "300")
		job.run("n")
		tp.produce(0, "1")
		tp.begin("1000", "1000", "1000")(kgo.TryAbort)
		tp.begin("2", "3")(kgo.TryCommit)
		job.run("n")
		tp.deleteBefore(1)
		must(t, job.rebuild("n * 10", false))
		job.expect("n * 10", "[60]")
	},
}

func TestRebuild(t *testing.T) { rebuildScenarios.run(t, fakeBroker) }
