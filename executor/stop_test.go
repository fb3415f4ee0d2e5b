package executor

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

// watchedShelf is a shelf whose test acts each time that it is listed.
type watchedShelf struct {
	*shelf
	listed func()
}

func (w watchedShelf) OpenPartitions(ctx context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	_, err := w.shelf.OpenPartitions(ctx, env)
	return w, err
}

func (w watchedShelf) Partitions(ctx context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	w.listed()
	return w.shelf.Partitions(ctx, positions)
}

func endlessShelf(partitions map[string][]int64) *shelf {
	s := newShelf(partitions)
	s.endless = true
	return s
}

func TestAStopCommitsAMessageThatCameAfterTheLastLook(t *testing.T) {
	r, p := newRig(t), &pusher{run: untilStopped}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	outcome := make(chan error, 1)
	r.spout("pusher", p)
	r.spout("shelf", watchedShelf{endlessShelf(nil), func() {
		p.inbox.Offer(message(7, nil, outcome))
		stop()
	}})
	e := r.open(`
spouts: {a: {type: pusher}, b: {type: shelf}}
states: {total: {}}
streams:
  s: {merge: [a, b], operations: [{persistent_aggregate: {state: total, aggregate: {sum: sum(n)}}}]}
`)
	r.must(errors.Join(e.Run(ctx), <-outcome))
	r.wantState(e.View, "total", "[7]")
}

func TestAStopThatLosesInputIsAFailure(t *testing.T) {
	r, p := newRig(t), &pusher{run: untilStopped}
	r.spout("pusher", p)
	r.tray("tray")
	e, stop := r.start(totalling("{type: pusher}"))
	nobodyWaits := plugins.Message{Pieces: []plugins.Piece{numbersPiece{[]int64{1}, func([]int64) error { return errOutage }}}}
	r.must(p.inbox.Put(t.Context(), nobodyWaits))
	r.eventually("a retry", func() bool { return e.Summary().Retries > 0 })
	r.wantError(stop(), `spout "in"`, "is lost")
}

func TestAStopThatLosesOutputIsAFailure(t *testing.T) {
	r := newRig(t)
	r.options.StateDir = ""
	r.tray("tray").before = func(*tray, []string) error { return errOutage }
	e, stop := r.start(totalling("{type: sequence, count: 3}"))
	r.eventually("a retry", func() bool { return e.Summary().Retries > 0 })
	r.wantError(stop(), `sink "out"`, "is lost")
}

// board is a report that shows its rows as JSON arrays.
type board struct {
	down  atomic.Bool
	shown atomic.Pointer[string]
}

func (r *rig) board(name string) *board {
	b := new(board)
	r.plugins = append(r.plugins, plugins.SinkType{
		Declaration: plugins.Declaration{Name: name, Options: []config.Field{{Name: "key", Shape: config.ListOf(config.String)}}},
		Configure: func(config.Value) plugins.Sink {
			return struct {
				plugins.Sink
				*board
			}{new(tray), b}
		},
	})
	return b
}

func (b *board) Replace(_ context.Context, parts iter.Seq[[]byte]) error {
	if b.down.Load() {
		return errOutage
	}
	var text string
	for part := range parts {
		text += string(part)
	}
	b.shown.Store(&text)
	return nil
}

func (b *board) shows(want string) func() bool {
	return func() bool { return b.shown.Load() != nil && *b.shown.Load() == want }
}

func TestAReportThatAStopLeftBehindIsWarnedOfAndCaughtUp(t *testing.T) {
	r, source := newRig(t), endlessShelf(map[string][]int64{"a": {1}})
	r.spout("shelf", source)
	report := r.board("board")
	const yaml = `
spouts: {in: {type: shelf}}
sinks: {report: {type: board, key: [k], delete: n < 0}}
streams:
  s: {from: in, operations: [{each: {k: abs(n)}}, {sink: report}]}
`
	e, stop := r.start(yaml)
	r.eventually("the first report", report.shows("[1,1]\n"))
	report.down.Store(true)
	source.add("a", -1)
	r.eventually("a retry", func() bool { return e.Summary().Retries > 0 })
	r.must(stop())
	if logged := r.logged.take(); !strings.Contains(logged, `sink \"report\" did not take all its output`) {
		t.Error("nothing says that the report is out of date")
	}
	report.down.Store(false)
	r.start(yaml)
	r.eventually("the empty report", report.shows(""))
}

// A spout that sits a batch out must not pass for one that has no partitions.
func TestAStopKeepsHowFarEachPartitionHasCome(t *testing.T) {
	r, p, source := newRig(t), &pusher{run: untilStopped}, endlessShelf(map[string][]int64{"a": {25}, "b": {5}})
	r.spout("pusher", p)
	r.spout("shelf", timedShelf{source})
	out := r.tray("tray")
	const yaml = `
spouts: {in: {type: shelf, watermark: {field: at}}, pushed: {type: pusher}}
sinks: {out: {type: tray}}
streams:
  joins_the_groups: {merge: [numbers, pushed]}
  numbers: {from: in, operations: [{project: [n]}]}
  s: {from: in, operations: [{window: {tumbling: 10s, time: at, aggregate: {sum: sum(n)}}}, {project: [sum]}, {sink: out}]}
`
	e, stop := r.start(yaml)
	r.eventually("the first batch", func() bool { return e.Summary().Rows == 2 })
	r.must(stop())

	e = r.open(yaml)
	r.must(p.inbox.Put(t.Context(), message(1, nil, make(chan error, 1))))
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	r.must(errors.Join(e.Run(stopped), e.Close()))

	source.add("b", 21)
	p.run, r.options.Drain = func(context.Context) error { return nil }, true
	r.run(yaml)
	r.wantRows(out.rows(), rowsOf(5))
}

func TestADrainEndsThoughInputKeepsComing(t *testing.T) {
	r, source := newRig(t), endlessShelf(map[string][]int64{"a": {}})
	var last int64
	r.spout("shelf", watchedShelf{source, func() {
		if last < 20 {
			last++
			source.add("a", last)
		}
	}})
	out := r.tray("tray")
	r.options.Drain = true
	for run := int64(1); run <= 3; run++ {
		r.run(totalling("{type: shelf}"))
		r.wantRows(out.rows(), rowsOf(upTo(1, run)...))
	}
}

func TestADrainThatNeverCatchesUpStopsExactly(t *testing.T) {
	r, source := newRig(t), endlessShelf(map[string][]int64{"a": {1}})
	last := int64(1)
	r.spout("shelf", watchedShelf{source, func() {
		source.add("a", last+1, last+2)
		last += 2
	}})
	out := r.tray("tray")
	r.options.Drain = true
	for range 3 {
		e, stop := r.start(totalling("{type: shelf, batch_size: 1}"))
		r.eventually("some batches", func() bool { return e.Summary().Batches >= 5 })
		r.must(stop())
		n := int64(len(out.rows()))
		r.wantRows(out.rows(), rowsOf(upTo(1, n)...))
		r.wantState(e.View, "total", fmt.Sprintf("[%d,%d]", n, n*(n+1)/2))
	}
}

func TestAFailureIsNotHiddenByWhatFollowsFromIt(t *testing.T) {
	r := newRig(t)
	r.options.StateDir = ""
	r.tray("tray").before = func(*tray, []string) error { return errOutage }
	e := r.open(strings.Replace(totalling("{type: sequence, count: 9, batch_size: 2}"), "sum(n)", "sum(6 % (n - 3))", 1))
	r.wantError(e.Run(t.Context()), "by zero")
}
