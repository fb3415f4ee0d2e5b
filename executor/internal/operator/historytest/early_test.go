package historytest

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/state/windows"
	"tridentctl/topology"
)

// An early window's current rows must be those that a plain window would have given if the
// input had ended there.
func TestEarlyWindowsHoldTheResultSoFar(t *testing.T) {
	const calls = "n: count(), total: sum(v), kinds: count_distinct(s), newest: last(id)"
	for _, kind := range []string{"tumbling: 10s", "sliding: {size: 12s, every: 3s}", "sliding: {size: 7s, every: 3s}", "session: 4s", "sliding: {size: 1m, every: 30s}, zone: Asia/Kathmandu"} {
		eachSeed(t, 4, func(t *testing.T, random *rand.Rand) {
			delay := pickOne[int64](random, 0, 5, 100)
			early := newRig(t, source(delay, fmt.Sprintf(`states: {seen: {}, floats: {}}
streams:
  x: {from: a, operations: [{group_by: [k]}, {window: {%s, time: at, early: true, aggregate: {%s, f: sum(float(v) / 7), q: 'quantile(v, 0.5)'}}}]}
  y: {from: x, operations: [%s]}
  z: {from: x, operations: [%s]}`, kind, calls, current("k, window_start, window_end, n, total, kinds, newest"),
				strings.Replace(current("f, q"), "seen", "floats", 1))), 1+random.IntN(3))
			plain := newRig(t, source(delay, fmt.Sprintf("streams: {x: {from: a, operations: [{group_by: [k]}, {window: {%s, time: at, aggregate: {%s}}}, {sink: out}]}}", kind, calls)), 1)
			list := events(random, 400, pickOne(random, 1, 6), pickOne(random, 0.3, 3), pickOne[int64](random, 0, 15))
			var closed []string
			for batch := range slices.Chunk(list, pickOne(random, 13, 100)) {
				early.must(early.batch(input{batch, random.IntN(4) == 0}, input{}))
				early.upset(random, 8)
				plain.feed(batch...)
				closed = append(closed, plain.take("out")...)
				plain.compact()
				saved := maps.Clone(plain.stored)
				plain.end()
				wantLines(t, kind, early.rowsOf("seen"), once(slices.Concat(closed, plain.take("out"))))
				plain.stored = saved
				plain.restart()
			}
			early.feed()
			if n := emittedBy[*topology.Window](early); n != 0 {
				t.Errorf("%s: a batch without tuples gave %d changes", kind, n)
			}
		})
	}
}

func earlyByKey(options string) string {
	return source(0, "on_error: late\nstates: {seen: {}}\nstreams: {x: {from: a, operations: [{group_by: [k]}, {window: {"+
		options+", early: true, aggregate: {total: sum(v)}}}, "+current("k, total")+"]}}")
}

func TestEarlyWindowInProcessingTimeOutlastsARun(t *testing.T) {
	r := newRig(t, earlyByKey("tumbling: 10s, time: processing"), 1)
	r.must(r.batch(input{[]event{{k: "x", v: 1}}, true}, input{}))
	r.restart()
	r.now += second
	r.feed(event{k: "x", v: 2})
	r.now += 10 * second
	r.feed(event{k: "x", v: 5})
	wantLines(t, "windows", r.rowsOf("seen"), once([]string{`{"k":"x","total":3}`, `{"k":"x","total":5}`}))
}

func TestEarlyWindowHasNoRowWhileItOverflows(t *testing.T) {
	r := newRig(t, earlyByKey("tumbling: 10s, time: at"), 1)
	r.feed(event{k: "x", v: math.MaxInt64}, event{k: "y", v: 1})
	r.feed(event{k: "x", v: 1})
	wantLines(t, "out of range", r.rowsOf("seen"), once([]string{`{"k":"y","total":1}`}))
	r.feed(event{k: "x", v: -math.MaxInt64})
	wantLines(t, "back in range", r.rowsOf("seen"), once([]string{`{"k":"x","total":1}`, `{"k":"y","total":1}`}))
	if letters := r.take("late"); len(letters) != 1 || !strings.Contains(letters[0], "overflows") {
		t.Errorf("dead letters: %q", letters)
	}
}

func TestEarlyWindowCanBeRecomputedUntilOneCloses(t *testing.T) {
	for _, kind := range []string{"tumbling: 10s", "session: 10s"} {
		r := newRig(t, earlyByKey(kind+", time: at"), 1)
		hasClosed := func() bool { return r.operatorStates[`stream "x", window`].(*windows.Table).HasClosed() }
		r.feed(event{k: "x", v: 1, at: 1}, event{k: "y", v: 2, at: 9})
		recompute[*topology.Window](r)
		wantLines(t, kind, r.rowsOf("seen"), once([]string{`{"k":"x","total":1}`, `{"k":"y","total":2}`}))
		before := hasClosed()
		r.feed(event{k: "x", v: 1, at: 11})
		r.restart()
		afterRestart := hasClosed()
		r.compact()
		r.restart()
		if before || !afterRestart || !hasClosed() {
			t.Errorf("%s: HasClosed gave %t, %t and %t", kind, before, afterRestart, hasClosed())
		}
	}
}
