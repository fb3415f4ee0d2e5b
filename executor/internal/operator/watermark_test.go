package operator

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/operator/read"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/topology"
)

const countByTen = "window: {tumbling: 10s, time: at, aggregate: {n: count()}}"

func eventAt(partition string, seconds int64) timedEvent {
	return timedEvent{partition: partition, key: "k", at: seconds * sec}
}

func (r *windowRig) wantWatermark(seconds int64) {
	r.t.Helper()
	if got, has := r.run.Watermarks()[r.plan.Spouts[0]]; has != (seconds != eventtime.Min) || has && got != seconds*sec {
		r.t.Fatalf("the watermark is %v (%t), want %ds", time.Duration(got), has, seconds)
	}
}

// wantDue moves the clock to the next batch that a table asks for.
func (r *windowRig) wantDue(secondsAhead int64) {
	r.t.Helper()
	if got := r.due(); got != r.now+secondsAhead*sec {
		r.t.Fatalf("a batch is due in %v, want %ds", time.Duration(got-r.now), secondsAhead)
	}
	r.now = r.due()
}

func (r *windowRig) wantLines(got map[string][]string, want ...string) {
	r.t.Helper()
	if !slices.Equal(got["stdout"], want) {
		r.t.Fatalf("got  %v\nwant %v", got["stdout"], want)
	}
}

// wantWarning checks the warnings since the last check. No parts means none.
func (r *windowRig) wantWarning(parts ...string) {
	r.t.Helper()
	warned := r.warned()
	if (warned == "") != (len(parts) == 0) || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(warned, part) }) {
		r.t.Fatalf("warned %q, want %q", warned, parts)
	}
}

func withProgress(source pipeline.Source, partition int, progress plugins.Progress) pipeline.Source {
	source.Partitions[partition].Progress = progress
	return source
}

func TestWatermarkIsTheLeastOfUnfinishedPartitions(t *testing.T) {
	r := newWindowRig(t, rigTopology("delay: 2s", countByTen), 1)
	r.feed(withProgress(caughtUp("a", "b"), 1, plugins.Ready), eventAt("a", 50))
	r.wantWatermark(eventtime.Min)
	r.restart()
	r.feed(caughtUp("a", "b"), eventAt("b", 20), eventAt("b", 15))
	r.wantWatermark(18)
	r.feed(withProgress(caughtUp("a", "b"), 1, plugins.Finished))
	r.wantWatermark(48)
	r.compact()
	r.restart()
	r.feed(caughtUp("a", "new"), eventAt("a", 90), eventAt("new", 45))
	r.wantWatermark(48)
	r.feed(pipeline.Source{}) // all finished, but the run drains
	r.wantWatermark(88)
	if held := read.Watermarks(r.program, r)[r.plan.Spouts[0]].Partitions; len(held) > 0 {
		t.Errorf("%d finished partitions are still held", len(held))
	}
}

func TestIdlePartitionsStopCountingAndThenFollowTheClock(t *testing.T) {
	r := newWindowRig(t, rigTopology("delay: 1s, idle: 3s", countByTen, "project: [n]"), 1)
	r.feed(caughtUp("a", "b"), eventAt("a", 1), eventAt("b", 2))
	r.now += 2 * sec
	r.feed(caughtUp("a", "b"), eventAt("b", 13))
	r.wantDue(1)
	r.wantLines(r.feed(caughtUp("a", "b")), `{"n":2}`)
	r.wantWatermark(12)
	r.wantDue(2)
	r.wantLines(r.feed(caughtUp("a", "b")))
	r.now += 3 * sec
	r.restart()
	if r.due() == 0 || r.due() > r.now {
		t.Fatal("after a restart nothing sets the timer again")
	}
	r.feed(caughtUp("a", "b"))
	r.wantWatermark(15)
	r.wantDue(5)
	r.wantLines(r.feed(caughtUp("a", "b")), `{"n":1}`)
	if r.due() != 0 {
		t.Error("with no open window, a batch is still due")
	}
	r.wantWarning()
}

func TestTimeOutOfReachIsNoSilence(t *testing.T) {
	r := newWindowRig(t, rigTopology("idle: 3s", countByTen), 1)
	r.feed(caughtUp("a"), eventAt("a", 1))
	r.now += sec
	r.feed(withProgress(caughtUp("a"), 0, plugins.Ready))
	r.now += 1000 * sec
	r.feed(caughtUp("a"))
	r.wantWatermark(1)
	r.wantDue(2)

	r.plan.Spouts[0].Kind = topology.RichSpout
	r.restart()
	r.now += 1000 * sec
	r.feed(caughtUp("a"))
	r.wantWatermark(1)
	r.wantDue(3)
}

func TestQuietPartitionIsNamedOnce(t *testing.T) {
	r := newWindowRig(t, rigTopology("delay: 0s", countByTen), 1)
	source := caughtUp("1", "2")
	source.Partitions[0].Name = "logs/a.log"
	r.feed(source, eventAt("1", 1), eventAt("2", 25))
	r.wantWarning()
	r.wantDue(5)
	r.feed(source)
	r.wantWarning("quiet partition logs/a.log holds back", "idle: 1m")
	if r.due() != 0 {
		t.Error("with nothing more to say, a batch is still due")
	}
	// With all quiet, the wait is reported once the clock would have ended it.
	r.now += 100 * sec
	r.feed(source, eventAt("1", 22), eventAt("2", 26))
	r.wantDue(4 + 5)
	r.feed(source)
	r.wantWarning("quiet partitions 2, logs/a.log hold back")
}

func TestTimesThatFitNoWindowAreBadRecords(t *testing.T) {
	source := rigTopology("max_ahead: 1h", countByTen, "project: [n]")
	for want, at := range map[string]int64{
		`spout "events", a: field "at": 2030-01-01T01:00:01Z is in the future by more than max_ahead: 1h`: rigEpoch + 3601*sec,
		`field "at" is nil`:       eventtime.Min,
		`near the limits of time`: eventtime.Min + 1,
	} {
		events := []timedEvent{eventAt("a", 5), {partition: "a", at: at}}
		if _, err := newWindowRig(t, source, 1).tryEvents(caughtUp("a"), events...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		r := newWindowRig(t, source+"on_error: late", 1)
		if letters := r.feed(caughtUp("a"), events...)["late"]; len(letters) == 0 || r.run.Counts().Rejected != 1 {
			t.Errorf("%s: no dead letter", want)
		}
		r.wantWatermark(5)
		r.wantLines(r.feed(pipeline.Source{Ended: true}), `{"n":1}`)
	}
}

func TestMergeWaitsForItsSlowestUnendedInput(t *testing.T) {
	r := newWindowRig(t, `
spouts:
  left: &spout {type: fixed, rows: [], fields: {k: string, at: time, v: int}, watermark: {field: at}}
  right: *spout
streams:
  both:
    merge: [left, right]
    operations: [{map: {when: at}}, {window: {tumbling: 10s, time: when, aggregate: {n: count()}}}, {project: [n]}, {sink: stdout}]
`, 1)
	left, right := r.plan.Spouts[0], r.plan.Spouts[1]
	feed := func(leftSource pipeline.Source, input map[*topology.Spout][]pipeline.Piece) map[string][]string {
		lines, err := r.try(input, map[*topology.Spout]pipeline.Source{left: leftSource, right: caughtUp("")})
		if err != nil {
			t.Fatal(err)
		}
		return lines
	}
	r.wantLines(feed(caughtUp(""), map[*topology.Spout][]pipeline.Piece{
		left:  eventPieces([]timedEvent{eventAt("", 1)}, 9),
		right: eventPieces([]timedEvent{eventAt("", 2), eventAt("", 31)}, 9),
	}))
	r.wantDue(14)
	feed(caughtUp(""), nil)
	if warned := r.warned(); !strings.Contains(warned, `left\": quiet input holds back`) || strings.Contains(warned, "right") {
		t.Errorf("warned %q", warned)
	}
	r.wantLines(feed(pipeline.Source{Ended: true}, nil), `{"n":2}`)
}

// newSilentSideRig has an input that never gives a tuple. Its feed gives the other one's.
func newSilentSideRig(t *testing.T, watermark, stream string, silent pipeline.Source) (r *windowRig, feed func(...timedEvent) map[string][]string) {
	r = newWindowRig(t, `
spouts:
  silent: {type: fixed, rows: [], fields: {k: string, at: time, v: int}, watermark: {field: at, `+watermark+`}}
  busy: {type: fixed, rows: [], fields: {k: string, at: time, v: int}, watermark: {field: at, delay: 1s}}
streams:
  renamed: {from: silent, operations: [{map: {k: k, then: at}}]}
  s: {`+stream+`, operations: [{project: [k, at]}, {`+countByTen+`}, {project: [n]}, {sink: stdout}]}
`, 1)
	return r, func(events ...timedEvent) map[string][]string {
		t.Helper()
		quiet, busy := r.plan.Spouts[0], r.plan.Spouts[1]
		lines, err := r.try(map[*topology.Spout][]pipeline.Piece{busy: eventPieces(events, 9)}, map[*topology.Spout]pipeline.Source{quiet: silent, busy: caughtUp("")})
		if err != nil {
			t.Fatal(err)
		}
		return lines
	}
}

func TestSpoutThatNeverGaveATuple(t *testing.T) {
	for _, stream := range []string{"merge: [silent, busy]", "join: {streams: [busy, renamed], key: [k], type: left, within: 0s}"} {
		for _, silent := range []pipeline.Source{caughtUp("empty"), {Endless: true}} {
			r, feed := newSilentSideRig(t, "delay: 2s, idle: 3s", stream, silent)
			r.wantLines(feed(eventAt("", 1), eventAt("", 25)))
			r.wantDue(3)
			r.restart()
			r.wantLines(feed(), `{"n":1}`)
			r.wantWatermark(23)
			r.wantLines(feed(eventAt("", 500)), `{"n":1}`)
			r.wantWarning()

			r, feed = newSilentSideRig(t, "delay: 2s", stream, silent)
			feed(eventAt("", 1), eventAt("", 25))
			r.wantDue(5)
			r.wantLines(feed())
			r.wantWarning(`silent\": quiet `, "add idle")
		}
	}
}

func TestIdleSpoutWhosePartitionsAreGoneFollowsTheClock(t *testing.T) {
	r := newWindowRig(t, rigTopology("idle: 3s", countByTen, "project: [n]"), 1)
	r.feed(caughtUp("a"), eventAt("a", 1))
	r.feed(pipeline.Source{Endless: true})
	r.wantDue(3)
	r.feed(pipeline.Source{Endless: true})
	r.wantDue(9)
	r.wantLines(r.feed(pipeline.Source{Endless: true}), `{"n":1}`)
}

func TestLateWarningNamesADelayThatKeepsTheRows(t *testing.T) {
	for _, c := range []struct{ window, warning, delay string }{
		{"tumbling: 10s", "1 late row dropped", "91s"},
		{"sliding: {size: 20s, every: 5s}", "1 late row dropped", "91s"},
		{"sliding: {size: 200s, every: 10s}", "1 partly late row counted", "91s"},
		{"session: 10s", "1 late row", "84s"},
	} {
		run := func(delay string) *windowRig {
			r := newWindowRig(t, rigTopology("delay: "+delay, "window: {"+c.window+", time: at, aggregate: {n: count()}}"), 1)
			r.feed(caughtUp(""), eventAt("", 100))
			r.feed(caughtUp(""), eventAt("", 7))
			return r
		}
		delay, _ := time.ParseDuration(c.delay)
		run("2s").wantWarning(c.warning, "delay: "+eventtime.FormatDuration(delay)+" would have kept")
		run(c.delay).wantWarning()
		run((delay - time.Second).String()).wantWarning("late row")
	}
}

func TestLateWarningsAreSpacedAndAddUp(t *testing.T) {
	r := newWindowRig(t, rigTopology("delay: 0s", countByTen), 1)
	r.feed(caughtUp(""), eventAt("", 100))
	r.feed(caughtUp(""), eventAt("", 7))
	r.wantWarning("1 late row")
	r.feed(caughtUp(""), eventAt("", 8), eventAt("", 50))
	r.wantWarning()
	r.feed(pipeline.Source{Ended: true}, eventAt("", 9))
	r.wantWarning("3 late rows")
	r.restart()
	r.wantLines(r.feed(pipeline.Source{Ended: true}, eventAt("", 109), eventAt("", 110)),
		`{"window_start":"1970-01-01T00:01:50Z","window_end":"1970-01-01T00:02:00Z","n":1}`)
	r.wantWarning("1 late row", "--drain")
}
