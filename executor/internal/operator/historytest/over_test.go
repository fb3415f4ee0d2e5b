package historytest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const overCalls = `{n: count(), total: sum(v), mean: avg(v), least: min(s), prev: last(s), oldest: first(v), best: 'max_by(id, v)',
  kinds: count_distinct(s), about: approx_distinct(v), all: 'collect(id % 9 == 0 ? s : nil)', median: 'quantile(v, 0.5)'}`

// aggregates returns the line for a tuple with the given frame. Quantiles are left
// out unless they are exact.
func aggregates(e event, frame []event, exact bool) string {
	var values []int64
	var texts []string
	var total, greatest int64
	var mean, least, prev, oldest, best, median any
	all := []string{}
	for _, f := range frame {
		if f.v != 0 {
			if len(values) == 0 || f.v > greatest {
				greatest, best = f.v, f.id
			}
			values, total = append(values, f.v), total+f.v
		}
		if f.s != "" {
			if texts = append(texts, f.s); f.id%9 == 0 {
				all = append(all, f.s)
			}
		}
	}
	if n := len(values); n > 0 {
		oldest, mean = values[0], float64(total)/float64(n)
		if slices.Sort(values); exact {
			median = values[(n-1)/2]
		}
	}
	if len(texts) > 0 {
		least, prev = slices.Min(texts), texts[len(texts)-1]
	}
	return object("id", e.id, "n", len(frame), "total", total, "mean", mean, "least", least, "prev", prev, "oldest", oldest, "best", best,
		"kinds", len(slices.Compact(sorted(texts))), "about", len(slices.Compact(values)), "all", all, "median", median)
}

type overCase struct {
	grouped, inclusive, timed bool
	within                    int64 // or -1
	delay                     int64
}

func (c overCase) source() string {
	group, options, median := "", fmt.Sprint("inclusive: ", c.inclusive), "'true ? nil : median'"
	if c.grouped {
		group = "{group_by: [k]}, "
	}
	if c.timed {
		options += ", time: at, late: late"
	}
	if c.within >= 0 {
		options, median = options+fmt.Sprintf(", within: %ds", c.within), "median"
	}
	return source(c.delay, fmt.Sprintf(`streams: {x: {from: a, operations: [%s{over: {%s, aggregate: %s}}, {each: {median: %s}},
  {project: [id, n, total, mean, least, prev, oldest, best, kinds, about, all, median]}, {sink: out}]}}`, group, options, overCalls, median))
}

// reference returns the lines for tuples that are in the order in which they count.
func (c overCase) reference(list []event) (lines []string) {
	groups := map[string][]event{}
	for _, e := range list {
		key := ""
		if c.grouped {
			key = e.k
		}
		groups[key] = append(groups[key], e)
		frame := groups[key]
		for c.within >= 0 && frame[0].at < e.at-c.within {
			frame = frame[1:]
		}
		if groups[key] = frame; !c.inclusive {
			frame = frame[:len(frame)-1]
		}
		lines = append(lines, aggregates(e, frame, c.within >= 0))
	}
	return lines
}

func byTime(list []event) []event {
	return slices.SortedStableFunc(slices.Values(list), func(a, b event) int { return cmp.Compare(a.at, b.at) })
}

// clock is the reference for a spout's watermark.
type clock struct {
	delay, watermark int64
	inTime           []event
	late             []string
}

func newClock(delay int64) *clock { return &clock{delay: delay, watermark: math.MinInt32} }

func (c *clock) take(batch []event) {
	before := c.watermark
	for _, e := range batch {
		if c.watermark = max(c.watermark, e.at-c.delay); e.at < before {
			c.late = append(c.late, fmt.Sprintf(`{"id":%d`, e.id))
		} else {
			c.inTime = append(c.inTime, e)
		}
	}
}

func wantLate(t *testing.T, r *rig, want []string) {
	t.Helper()
	var got []string
	for _, line := range r.take("late") {
		id, _, _ := strings.Cut(line, ",")
		got = append(got, id)
	}
	if wantLines(t, "late tuples", sorted(got), sorted(want)); r.late != int64(len(want)) {
		t.Errorf("%d tuples counted as late, want %d", r.late, len(want))
	}
}

func TestOverInInputOrder(t *testing.T) {
	eachSeed(t, 16, func(t *testing.T, random *rand.Rand) {
		c := overCase{grouped: random.IntN(4) > 0, inclusive: random.IntN(2) == 0, within: -1}
		r, size := newRig(t, c.source(), 1+random.IntN(4)), pickOne(random, 1, 17, 500)
		list := events(random, 500, pickOne(random, 1, 10, 300), 1, 5)
		for batch := range slices.Chunk(list, size) {
			r.feed(batch...)
			r.upset(random, len(list)/size)
		}
		wantLines(t, "output", r.take("out"), c.reference(list))
	})
}

func (c overCase) check(t *testing.T, random *rand.Rand, list []event, size int) {
	r, watermark := newRig(t, c.source(), 1+random.IntN(4)), newClock(c.delay)
	for batch := range slices.Chunk(list, size) {
		r.feed(batch...)
		r.upset(random, len(list)/size)
		watermark.take(batch)
		released := 0
		for _, e := range watermark.inTime {
			if e.at < watermark.watermark {
				released++
			}
		}
		if len(r.written["out"]) != released {
			t.Fatalf("%+v: %d tuples are out, but the watermark has passed %d", c, len(r.written["out"]), released)
		}
	}
	r.end()
	wantLines(t, fmt.Sprintf("%+v", c), r.take("out"), c.reference(byTime(watermark.inTime)))
	wantLate(t, r, watermark.late)
}

func TestOverInEventOrder(t *testing.T) {
	eachSeed(t, 24, func(t *testing.T, random *rand.Rand) {
		c := overCase{
			grouped: random.IntN(4) > 0, inclusive: random.IntN(2) == 0, timed: true,
			within: pickOne[int64](random, -1, 0, 1, 7, 60), delay: pickOne[int64](random, 0, 4, 30),
		}
		list := events(random, 400, pickOne(random, 1, 10, 300), pickOne(random, 0.2, 1, 8), c.delay+pickOne[int64](random, 0, 0, 3))
		c.check(t, random, list, pickOne(random, 1, 17, 90, 400))
	})
}

func TestOverOnManyWorkers(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, random *rand.Rand) {
		for _, within := range []int64{-1, 5} {
			overCase{grouped: true, timed: true, within: within, delay: 3}.check(t, random, events(random, 12_000, 2000, 1000, 3), 6000)
		}
	})
}

func TestOverOnAHotKey(t *testing.T) {
	r := newRig(t, source(0, `streams: {x: {from: a, operations: [{over: {time: at, within: 3s,
  aggregate: {n: count(), kinds: count_distinct(id), low: 'quantile(id, 0)', oldest: min(id)}}}, {project: [n, kinds, low, oldest]}, {sink: out}]}}`), 1)
	const perSecond = 2000
	var want []string
	for at := range int64(12) {
		var batch []event
		for id := at * perSecond; id < (at+1)*perSecond; id++ {
			oldest := max(0, at-3) * perSecond
			batch, want = append(batch, event{id: id, at: at}), append(want, object("n", id-oldest, "kinds", id-oldest, "low", oldest, "oldest", oldest))
		}
		if r.feed(batch...); at == 7 {
			r.restart()
		}
	}
	r.end()
	wantLines(t, "output", r.take("out")[1:], want[1:])
}

func TestOverReplacesAField(t *testing.T) {
	r := newRig(t, source(0, "streams: {x: {from: a, operations: [{over: {inclusive: true, aggregate: {s: last(s), v: first(s)}}}, {project: [s, v]}, {sink: out}]}}"), 1)
	r.feed(event{s: "x"}, event{}, event{s: "y"})
	wantLines(t, "output", r.take("out"), []string{`{"s":"x","v":"x"}`, `{"s":"x","v":"x"}`, `{"s":"y","v":"x"}`})
}

func TestOverRefusesOverflow(t *testing.T) {
	for _, options := range []string{"", "time: at,", "time: at, within: 1s,"} {
		r := newRig(t, source(0, "streams: {x: {from: a, operations: [{group_by: [k]}, {over: {"+options+" aggregate: {total: sum(v)}}}]}}"), 1)
		err := r.batch(input{events: []event{{k: "x", v: math.MaxInt64}, {k: "x", v: 1}, {k: "x", v: -5}}, ended: true}, input{})
		if want := `"total" overflows a 64-bit int for the key {"k":"x"}`; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", options, err, want)
		}
	}
}

func TestOverRejectsBadTuples(t *testing.T) {
	const streams = "streams: {x: {from: a, operations: [{over: {time: at, aggregate: {n: count(10 % id)}}}, {project: [id, n]}, {sink: out}]}}"
	list := []event{{id: 1}, {id: 2, at: noTime}, {id: 0}, {id: 3}}
	if err := newRig(t, source(0, streams), 1).batch(input{events: list}, input{}); err == nil || !strings.Contains(err.Error(), `the event time "at" is nil`) {
		t.Errorf("got %v", err)
	}
	r := newRig(t, source(0, streams+"\non_error: late"), 1)
	r.feed(list...)
	r.end()
	wantLines(t, "output", r.take("out"), []string{`{"id":1,"n":0}`, `{"id":3,"n":1}`})
	if letters := r.take("late"); len(letters) != 2 {
		t.Errorf("dead letters: %q", letters)
	}
}

// endAfterRestart ends the input, which the engine makes a batch for only if a table waits.
func endAfterRestart(r *rig, held string) {
	r.t.Helper()
	r.restart()
	waited := r.operatorStates[held].Waiting()
	if r.end(); !waited || r.operatorStates[held].Waiting() {
		r.t.Errorf("%s must wait until the end, and no longer", held)
	}
}

func TestEndRaisesOverOnlyAsFarAsNeeded(t *testing.T) {
	r := newRig(t, source(60, "streams: {x: {from: a, operations: [{over: {time: at, late: late, aggregate: {n: count()}}}, {project: [id, n]}, {sink: out}]}}"), 1)
	r.feed(event{id: 1, at: 100})
	endAfterRestart(r, `stream "x", over`)
	r.restart()
	r.feed(event{id: 2, at: 99}, event{id: 3, at: 100})
	r.end()
	wantLines(t, "output", r.take("out"), []string{`{"id":1,"n":0}`, `{"id":3,"n":1}`})
	wantLate(t, r, []string{`{"id":2`})
}

// Whatever feeds an over, tuples of equal time must count in one order.
func TestTiesDoNotDependOnBatches(t *testing.T) {
	const ending = "{over: {time: at, aggregate: {before: last(id), n: count()}}}, {sink: out}]"
	merged := func(operations string) string {
		return source(4, "streams: {x: {merge: [b, a], operations: ["+operations+ending+"}}")
	}
	for name, text := range map[string]string{
		"merge":  merged(""),
		"dedupe": merged("{dedupe: {key: [id]}}, "),
		"over":   merged("{group_by: [k]}, {over: {time: at, aggregate: {m: count()}}}, "),
		"query": source(4, `states: {s: {}}
streams:
  w: {from: a, operations: [{map: {key: "1", value: "2"}}, {partition_persist: {state: s, key: [key]}}]}
  x: {merge: [b, a], operations: [{state_query: {state: s, key: ["0"]}}, `+ending+"}"),
		"join": joinCase{"left", 0, 5, 4}.source("[" + ending),
	} {
		random := rand.New(rand.NewPCG(1, 0))
		lists := [2][]event{events(random, 300, 5, 4, 4), events(random, 300, 5, 4, 4)}
		for i := range lists[1] {
			lists[1][i].id += 1000
		}
		var want []string
		for _, size := range []int{1000, 40, 3} {
			r := newRig(t, text, 1+random.IntN(3))
			if feedBoth(r, random, lists, size, false, func([2]input) {}); want == nil {
				want = r.written["out"]
			}
			if wantLines(t, name, r.take("out"), want); len(want) < 600 {
				t.Fatalf("%s: only %d tuples", name, len(want))
			}
		}
		for i, e := range byTime(slices.Concat(lists[0], lists[1])) {
			if name != "join" && !strings.HasPrefix(want[i], fmt.Sprintf(`{"id":%d,`, e.id)) {
				t.Fatalf("%s: line %d is %s, want id %d", name, i, want[i], e.id)
			}
		}
	}
}
