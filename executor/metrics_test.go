package executor

import (
	"context"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// sleeper is a function that takes a second for each chunk.
type sleeper struct{}

func (sleeper) Schema() tuple.Schema { return nil }

func (sleeper) Apply(in *tuple.Chunk, out plugins.Results) error {
	time.Sleep(time.Second)
	for row := range in.Len {
		out.Add(row)
	}
	return nil
}

// The clock of a synctest moves only while everything sleeps, so all other work takes no time.
func TestTimeIsChargedToWhatTakesItAndNotToWhatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.options.StateDir, r.options.Timed = "", true
		r.plugins = append(r.plugins, plugins.FunctionType{
			Declaration: plugins.Declaration{Name: "sleeper"}, Configure: func(config.Value, tuple.Schema) plugins.Function { return sleeper{} },
		})
		r.tray("tray").before = func(*tray, []string) error { time.Sleep(time.Minute); return nil }
		e := r.run(`
spouts: {in: {type: sequence, count: 3, batch_size: 1}}
states: {total: {}}
sinks: {out: {type: tray}}
streams:
  early:
    from: in
    operations:
      - function: {type: sleeper}
      - sink: out
      - persistent_aggregate: {state: total, aggregate: {sum: sum(n)}}
      - function: {type: sleeper}
      - filter: sum > 0
`)
		status, got := e.Status(), map[string]time.Duration{}
		for node, busy := range status.Busy {
			if busy != 0 {
				got[node.Where] += busy
			}
		}
		want := map[string]time.Duration{`stream "early", function (t.yaml:9)`: 3 * time.Second, `stream "early", function (t.yaml:12)`: 3 * time.Second}
		if !maps.Equal(got, want) || status.SinkBusy[e.plan.Sinks[0]] != 3*time.Minute {
			t.Errorf("the nodes took %v, and the sink %v", got, status.SinkBusy)
		}
	})
}

// stalledShelf is a shelf that retries by itself while it is down.
type stalledShelf struct {
	*shelf
	down *atomic.Bool
}

func (s stalledShelf) OpenPartitions(ctx context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	_, err := s.shelf.OpenPartitions(ctx, env)
	return s, err
}

func (stalledShelf) Backlog() plugins.Backlog { return plugins.Backlog{} }

func (s stalledShelf) Stall() plugins.Stall { return plugins.Stall{Retrying: outageIf(s.down)} }

func outageIf(down *atomic.Bool) error {
	if down.Load() {
		return errOutage
	}
	return nil
}

func TestAnOutageLastsUntilItsWorkSucceeds(t *testing.T) {
	r := newRig(t)
	var batchDown, sinkDown, spoutDown atomic.Bool
	source := stalledShelf{endlessShelf(map[string][]int64{"a": {}}), &spoutDown}
	source.decoding = func([]int64) error { return outageIf(&batchDown) }
	r.spout("shelf", source)
	r.tray("tray").before = func(*tray, []string) error { return outageIf(&sinkDown) }
	e, _ := r.start(totalling("{type: shelf}"))
	for _, c := range []struct {
		what string
		down *atomic.Bool
	}{{"batch 1 of bg0", &batchDown}, {`sink "out"`, &sinkDown}, {`spout "in"`, &spoutDown}} {
		c.down.Store(true)
		source.add("a", 1)
		r.eventually("the outage of "+c.what, func() bool {
			outages := e.Status().Outages
			return len(outages) == 1 && outages[0].What == c.what && strings.Contains(outages[0].Cause, errOutage.Error())
		})
		c.down.Store(false)
		r.eventually("its end", func() bool { return len(e.Status().Outages) == 0 })
	}
}

func TestARichSpoutsOutageEndsOnceItKeepsRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var down atomic.Bool
		down.Store(true)
		r.options.StateDir, r.options.backoff = "", supervise.DefaultBackoff
		r.spout("pusher", &pusher{run: func(ctx context.Context) error {
			if down.Load() {
				return errOutage
			}
			return untilStopped(ctx)
		}})
		r.tray("tray")
		e, stop := r.start(totalling("{type: pusher}"))
		time.Sleep(time.Minute)
		if outages := e.Status().Outages; len(outages) != 1 || time.Since(outages[0].Since) != time.Minute {
			t.Errorf("while it is down: %v", outages)
		}
		down.Store(false)
		time.Sleep(time.Minute)
		if outages := e.Status().Outages; len(outages) > 0 {
			t.Errorf("while it runs: %v", outages)
		}
		r.must(stop())
	})
}
