package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

func TestOutputIsPendingUntilItArrives(t *testing.T) {
	r := newRig(t)
	out := r.tray("tray")
	out.before = func(_ *tray, rows []string) error {
		return map[bool]error{true: errors.New("disk on fire")}[rows[0] == "[4]"]
	}
	yaml := totalling("{type: sequence, count: 30, batch_size: 2}")
	e := r.open(yaml)
	r.wantError(e.Run(t.Context()), `sink "out": disk on fire`)
	r.must(e.Close())

	_, err := Open(t.Context(), r.plan(strings.NewReplacer("{out:", "{other:", "sink: out", "sink: other").Replace(yaml)), r.options)
	r.wantError(err, `sink "out" has committed output pending`, "state reset")

	out.before = nil
	r.wantState(r.run(yaml).View, "total", "[30,435]")
	r.wantRows(out.rows(), rowsOf(upTo(0, 29)...))
	if out.env.Delivered != 2 || len(out.env.Owed) == 0 {
		t.Errorf("the sink was told of %d deliveries, and %d owed", out.env.Delivered, len(out.env.Owed))
	}
}

func TestASinkThatIsDownStopsTheSpoutsAndNotAnExit(t *testing.T) {
	r := newRig(t)
	out := r.tray("tray")
	var tries atomic.Int64
	out.before = func(*tray, []string) error {
		tries.Add(1)
		return errOutage
	}
	yaml := "batch: {pending: 3}" + totalling("{type: sequence, count: 100, batch_size: 1}")
	e, stop := r.start(yaml)
	r.eventually("retries", func() bool { return tries.Load() > 20 && e.Summary().Batches >= 3 })
	status := e.Status()
	if status.Batches != 3 || status.Sinks[0].OwedDeliveries != 3 || status.Groups[0].WaitingSince.IsZero() || len(status.Errors) != recentErrors {
		t.Errorf("the status is %+v", status)
	}
	r.must(stop())
	if logged := r.logged.take(); !strings.Contains(logged, "the next run delivers the rest") {
		t.Errorf("the log is:\n%s", logged)
	}
	out.before = nil
	r.run(yaml)
	r.wantRows(out.rows(), rowsOf(upTo(0, 99)...))
}

func TestARefusalAfterTheCommitFollowsOnError(t *testing.T) {
	r := newRig(t)
	out, letters := r.tray("tray"), r.tray("letters")
	crashes := 1
	out.before = func(t *tray, rows []string) error {
		if err := t.env.Reject(slices.Index(rows, "[2]"), &plugins.BadRecord{Where: "table t", Cause: errors.New("too even"), Record: "2"}); err != nil {
			return err
		}
		if crashes--; crashes >= 0 {
			return errors.New("crash")
		}
		return nil
	}
	yaml := strings.Replace(totalling("{type: sequence, count: 4}"), "sinks: {", "sinks: {dead: {type: letters}, ", 1)
	for _, attempt := range []struct{ policy, want string }{{"fail", "on_error"}, {"dead", "crash"}} {
		e := r.open("on_error: " + attempt.policy + yaml)
		r.wantError(e.Run(t.Context()), attempt.want)
		r.must(e.Close())
	}
	r.run("on_error: dead" + yaml)
	r.wantRows(letters.rows(), []string{`["too even","sink \"out\", table t","2"]`})
	if len(out.deliveries) != 1 {
		t.Errorf("%d deliveries, want 1", len(out.deliveries))
	}
}

func TestAReportShowsTheCommittedRowsInKeyOrder(t *testing.T) {
	r, source := newRig(t), newShelf(map[string][]int64{"a": {5, 4, 3}})
	source.endless = true
	r.spout("shelf", source)
	const yaml = `
spouts: {in: {type: shelf}}
sinks: {report: {type: file, path: report.csv, key: [rest], delete: n < 0}}
streams:
  s: {from: in, operations: [{each: {rest: abs(n) % 3}}, {sink: report}]}
`
	shows := func(want string) func() bool {
		return func() bool {
			got, _ := os.ReadFile(r.dir + "/report.csv")
			return string(got) == want
		}
	}
	_, stop := r.start(yaml)
	r.eventually("the first report", shows("n,rest\n3,0\n4,1\n5,2\n"))
	source.add("a", 7, -3)
	r.eventually("the second report", shows("n,rest\n7,1\n5,2\n"))
	r.must(stop())

	r.must(os.Remove(r.dir + "/report.csv"))
	r.options.Drain = true
	if r.run(yaml); !shows("n,rest\n7,1\n5,2\n")() {
		t.Error("a run with no input did not write the report again")
	}
}

func TestSkippedRowsAreCountedAndOneIsShown(t *testing.T) {
	r := newRig(t)
	r.tray("tray")
	e := r.run("on_error: skip" + strings.Replace(totalling("{type: sequence, count: 9, batch_size: 2}"), "sum(n)", "sum(6 % (n % 3))", 1))
	if logged := r.logged.take(); e.Summary().Skipped != 3 || strings.Count(logged, "by zero") != 1 {
		t.Errorf("skipped %d, and logged:\n%s", e.Summary().Skipped, logged)
	}
}

func TestAFailedRunDoesNotWaitForASinkThatIsDown(t *testing.T) {
	r := newRig(t)
	r.tray("tray").before = func(*tray, []string) error { return errOutage }
	e := r.open(strings.Replace(totalling("{type: sequence, count: 9, batch_size: 2}"), "sum(n)", "sum(6 % (n - 3))", 1))
	r.wantError(e.Run(t.Context()), "by zero")
}

// stagingTray keeps payloads by their stand-ins.
type stagingTray struct {
	tray
	kept   sync.Map
	refuse uint64 // the delivery that it cannot keep
}

func (t *stagingTray) Open(context.Context, plugins.SinkEnv) (plugins.SinkWriter, error) {
	return t, nil
}

func (t *stagingTray) Stage(d plugins.Delivery) ([]byte, func() error) {
	standIn := fmt.Sprint("kept ", d.Number)
	return []byte(standIn), func() error {
		if d.Number == t.refuse {
			return errors.New("no room")
		}
		t.kept.Store(standIn, slices.Concat(d.Payload...))
		return nil
	}
}

func (t *stagingTray) Deliver(ctx context.Context, d plugins.Delivery) ([]byte, error) {
	if payload, isStandIn := t.kept.Load(string(d.Payload[0])); isStandIn {
		d.Payload = [][]byte{payload.([]byte)}
	}
	if int(d.Number) <= len(t.deliveries) {
		return nil, nil
	}
	return t.tray.Deliver(ctx, d)
}

func TestABatchCommitsOnlyOnceItsOutputIsStaged(t *testing.T) {
	r, out := newRig(t), &stagingTray{refuse: 5}
	r.plugins = append(r.plugins, plugins.SinkType{
		Declaration: plugins.Declaration{Name: "tray"}, Configure: func(config.Value) plugins.Sink { return out },
	})
	yaml := totalling("{type: sequence, count: 30, batch_size: 2}")
	e := r.open(yaml)
	r.wantError(e.Run(t.Context()), `sink "out": no room`)
	_ = e.Close() // It gives the same failure.

	out.refuse, out.before = 0, func(*tray, []string) error { return errors.New("disk on fire") }
	e = r.open(yaml)
	r.wantState(e.View, "total", "[8,28]")
	r.wantError(e.Run(t.Context()), "disk on fire")
	r.must(e.Close())
	if pending := e.log.Sink("out").Pending; !strings.HasPrefix(string(pending[0].Payload[0]), "kept") {
		t.Errorf("the log has %q", pending[0].Payload)
	}

	out.before = nil
	r.wantState(r.run(yaml).View, "total", "[30,435]")
	r.wantRows(out.rows(), rowsOf(upTo(0, 29)...))
}
