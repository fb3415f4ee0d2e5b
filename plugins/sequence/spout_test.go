package sequence

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
)

// run drives a source as the engine would.
type run struct {
	t      *testing.T
	source plugins.TridentSource
	at     plugins.Position
}

func open(t *testing.T, yaml string, env plugins.SpoutEnv) *run {
	t.Helper()
	source, err := plugintest.Spout(t, Spout, yaml).(plugins.TridentSpout).OpenTransactions(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Close() })
	return &run{t: t, source: source}
}

func (r *run) batch(limit plugins.Limit, tasks int) (rows []string, progress plugins.Progress) {
	r.t.Helper()
	to, progress, err := r.source.Begin(r.t.Context(), 1, r.at, limit)
	if err != nil {
		r.t.Fatal(err)
	}
	for task := range tasks {
		pieces, err := r.source.Emit(r.t.Context(), r.at, to, task, tasks)
		if err != nil {
			r.t.Fatal(err)
		}
		rows = append(rows, plugintest.Rows(r.t, pieces)...)
	}
	r.at = to
	return rows, progress
}

func (r *run) expect(limit plugins.Limit, tasks int, first, count int64, progress plugins.Progress) {
	r.t.Helper()
	var want []string
	for i := range count {
		want = append(want, fmt.Sprintf("[%d]", first+i))
	}
	if got, gotProgress := r.batch(limit, tasks); !slices.Equal(got, want) || gotProgress != progress {
		r.t.Errorf("got %d rows %v… and progress %d, want %d from %d and progress %d",
			len(got), got[:min(len(got), 3)], gotProgress, count, first, progress)
	}
}

var roomy, five = plugins.Limit{Bytes: 16 << 20}, plugins.Limit{Bytes: 1 << 20, Rows: 5}

func TestTasksEmitEachNumberOnce(t *testing.T) {
	for _, tasks := range []int{1, 2, 7} {
		r := open(t, "{start: -3, count: 70008}", plugins.SpoutEnv{})
		r.expect(five, tasks, -3, 5, plugins.Ready)
		r.expect(plugins.Limit{Bytes: 1}, tasks, 2, 1, plugins.Ready)
		r.expect(roomy, tasks, 3, 70002, plugins.Finished)
		r.expect(roomy, tasks, 0, 0, plugins.Finished)
	}
}

func TestTheEndsOfTheRange(t *testing.T) {
	open(t, "start: -9223372036854775808", plugins.SpoutEnv{}).expect(five, 2, math.MinInt64, 5, plugins.Ready)
	open(t, "start: 9223372036854775805", plugins.SpoutEnv{}).expect(five, 2, math.MaxInt64-2, 2, plugins.Finished)
	open(t, "count: 0", plugins.SpoutEnv{}).expect(five, 2, 0, 0, plugins.Finished)
}

func TestALaterRunRepeatsNothing(t *testing.T) {
	earlier := open(t, "{start: 10, count: 3}", plugins.SpoutEnv{})
	earlier.expect(roomy, 1, 10, 3, plugins.Finished)
	later := open(t, "{start: 0, count: 15}", plugins.SpoutEnv{})
	later.at = earlier.at
	later.expect(roomy, 1, 13, 2, plugins.Finished)
}

func TestDrainEndsOnlyAnEndlessSequenceEarly(t *testing.T) {
	endless := open(t, "{}", plugins.SpoutEnv{Drain: true})
	endless.expect(five, 1, 0, 5, plugins.CaughtUp)
	endless.expect(five, 1, 0, 0, plugins.CaughtUp)
	open(t, "count: 6", plugins.SpoutEnv{Drain: true}).expect(five, 1, 0, 5, plugins.Ready)
}

func TestRateWakesTheEngineWhenANumberIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		woken, began := make(chan struct{}, 100), time.Now()
		r := open(t, "rate: 4", plugins.SpoutEnv{Wake: func() { woken <- struct{}{} }})
		for n := range int64(8) {
			r.expect(five, 1, n, 1, plugins.CaughtUp)
			r.expect(five, 1, 0, 0, plugins.CaughtUp)
			<-woken
		}
		if elapsed := time.Since(began); elapsed != 2*time.Second || len(woken) > 0 {
			t.Errorf("8 numbers took %s, with %d needless wakes", elapsed, len(woken))
		}
		time.Sleep(1500 * time.Millisecond)
		r.expect(five, 1, 8, 5, plugins.Ready)
		r.expect(five, 1, 13, 2, plugins.CaughtUp)
	})
}

func TestMistakes(t *testing.T) {
	plugintest.Refuses(t, Spout, map[string]string{
		"rate: 0":                                "1:7: rate must be above 0",
		"rate: fast":                             `1:7: "rate" must be a number`,
		"count: -1":                              `1:8: "count" must be a whole number of at least 0`,
		"{start: 9223372036854775807, count: 1}": "1:37: start + count must not be above",
	})
}

func TestBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for yaml, want := range map[string]int64{"{start: -5, count: 100}": 99, "{rate: 10}": 19, "{}": 0} {
			r := open(t, yaml, plugins.SpoutEnv{Wake: func() {}})
			r.batch(plugins.Limit{Rows: 1}, 1)
			time.Sleep(2 * time.Second)
			if got := r.source.(plugins.Backlogged).Backlog(); got != (plugins.Backlog{Records: want}) {
				t.Errorf("%s: the backlog is %+v, want %d records", yaml, got, want)
			}
		}
	})
}
