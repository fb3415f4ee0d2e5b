package historytest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

type joinCase struct {
	kind             string
	low, high, delay int64
}

func (c joinCase) source(operations string) string {
	return source(c.delay, fmt.Sprintf(`streams:
  right: {from: b, operations: [{map: {bid: id, bt: at, k: k, bs: s}}]}
  x:
    join: {streams: [a, right], key: [k], type: %s, within: [%ds, %ds], late: late}
    operations: %s`, c.kind, c.low, c.high, operations))
}

const joinOutput = "[{project: [k, id, s, bid, bs]}, {sink: out}]"

// reference returns what is out once the two watermarks have come this far.
func (c joinCase) reference(a, b *clock) (lines []string) {
	byKey, matched := map[string][]event{}, map[int64]bool{}
	for _, y := range b.inTime {
		byKey[y.k] = append(byKey[y.k], y)
	}
	for _, x := range a.inTime {
		had := len(lines)
		for _, y := range byKey[x.k] {
			if x.k != "" && c.low <= y.at-x.at && y.at-x.at <= c.high {
				lines, matched[y.id] = append(lines, object("k", x.k, "id", x.id, "s", orNil(x.s), "bid", y.id, "bs", orNil(y.s))), true
			}
		}
		if len(lines) == had && x.at+c.high < b.watermark && (c.kind == "left" || c.kind == "outer") {
			lines = append(lines, object("k", orNil(x.k), "id", x.id, "s", orNil(x.s), "bid", nil, "bs", nil))
		}
	}
	for _, y := range b.inTime {
		if !matched[y.id] && y.at-c.low < a.watermark && (c.kind == "right" || c.kind == "outer") {
			lines = append(lines, object("k", orNil(y.k), "id", nil, "s", nil, "bid", y.id, "bs", orNil(y.s)))
		}
	}
	return sorted(lines)
}

// feedBoth runs two lists through a rig at uneven paces, calling after for each batch.
func feedBoth(r *rig, random *rand.Rand, lists [2][]event, size int, endsApart bool, after func(batch [2]input)) {
	batches := 2 * len(lists[0]) / size
	for len(lists[0])+len(lists[1]) > 0 {
		var batch [2]input
		for side, list := range lists {
			n := min(random.IntN(size+1), len(list))
			batch[side], lists[side] = input{list[:n], endsApart && n == len(list)}, list[n:]
		}
		r.must(r.batch(batch[0], batch[1]))
		r.upset(random, batches)
		after(batch)
	}
	r.end()
}

func (c joinCase) check(t *testing.T, random *rand.Rand, lists [2][]event, size int) {
	r, endsApart := newRig(t, c.source(joinOutput), 1+random.IntN(4)), random.IntN(3) == 0
	a, b := newClock(c.delay), newClock(c.delay)
	feedBoth(r, random, lists, size, endsApart, func(batch [2]input) {
		a.take(batch[0].events)
		b.take(batch[1].events)
		if !batch[0].ended && !batch[1].ended && random.IntN(1+len(lists[0])/size/4) == 0 {
			wantLines(t, fmt.Sprintf("%+v, midway", c), sorted(r.written["out"]), c.reference(a, b))
		}
	})
	a.watermark, b.watermark = 1<<40, 1<<40
	wantLines(t, fmt.Sprintf("%+v", c), sorted(r.take("out")), c.reference(a, b))
	for i, id := range b.late {
		b.late[i] = `{"b` + id[2:]
	}
	wantLate(t, r, slices.Concat(a.late, b.late))
	if size := r.compact(); size > 300 {
		t.Errorf("%d bytes are stored after the end of input", size)
	}
}

func randomJoin(random *rand.Rand) joinCase {
	reach := pickOne(random, [2]int64{0, 0}, [2]int64{0, 15}, [2]int64{3, 9}, [2]int64{-6, 6}, [2]int64{-20, -2}, [2]int64{0, 100})
	return joinCase{pickOne(random, "inner", "left", "right", "outer"), reach[0], reach[1], pickOne[int64](random, 0, 4, 30)}
}

func TestJoinMatchesReference(t *testing.T) {
	eachSeed(t, 40, func(t *testing.T, random *rand.Rand) {
		c := randomJoin(random)
		keys, rate, disorder := pickOne(random, 2, 20, 200), pickOne(random, 0.2, 1, 4), c.delay+pickOne[int64](random, 0, 0, 3)
		lists := [2][]event{events(random, 200, keys, rate, disorder), events(random, pickOne(random, 60, 200), keys, rate, disorder)}
		c.check(t, random, lists, pickOne(random, 1, 9, 60, 400))
	})
}

func TestJoinOnManyWorkers(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		lists := [2][]event{events(random, 10_000, 3000, 200, 4), events(random, 10_000, 3000, 200, 4)}
		joinCase{"outer", 0, 15, 4}.check(t, random, lists, 12_000)
	})
}

// An over that follows finds a tuple late if the join's watermark ran ahead of its output.
func TestJoinKeepsItsWatermarksBehindItsTuples(t *testing.T) {
	eachSeed(t, 16, func(t *testing.T, random *rand.Rand) {
		c, field := randomJoin(random), pickOne(random, "at", "bt")
		r := newRig(t, c.source(fmt.Sprintf("[{filter: %s != nil}, {over: {time: %[1]s, aggregate: {n: count()}}}, {sink: out}]", field)), 1)
		lists, early := [2][]event{events(random, 300, 5, 0.5, c.delay), events(random, 300, 5, 0.5, c.delay)}, 0
		feedBoth(r, random, lists, 20, random.IntN(2) == 0, func([2]input) { early = len(r.written["out"]) })
		if all := len(r.written["out"]); r.late > 0 || early < all/3 {
			t.Errorf("%+v: %d tuples were late, and %d of %d came before the end", c, r.late, early, all)
		}
	})
}

func TestEndRaisesJoinOnlyAsFarAsNeeded(t *testing.T) {
	r := newRig(t, joinCase{"left", 0, 15, 60}.source("[{project: [id, bid]}, {sink: out}]"), 1)
	r.feed(event{id: 1, k: "x", at: 100})
	endAfterRestart(r, `stream "x", join`)
	r.restart()
	r.must(r.batch(input{events: []event{{id: 2, k: "x", at: 105}}}, input{events: []event{{id: 3, k: "x", at: 115}, {id: 4, k: "x", at: 116}}}))
	wantLines(t, "output", r.take("out"), []string{`{"id":1,"bid":null}`, `{"id":2,"bid":4}`})
	wantLate(t, r, []string{`{"bid":3`})
}

func TestJoinWithinEitherWay(t *testing.T) {
	r := newRig(t, source(60, `streams:
  right: {from: b, operations: [{map: {bid: id, bt: at, k: k}}]}
  x: {join: {streams: [a, right], key: [k], within: 5s}, operations: [{project: [bid]}, {sink: out}]}`), 1)
	r.feed(event{k: "x", at: 10})
	r.must(r.batch(input{}, input{events: []event{{id: 4, k: "x", at: 4}, {id: 5, k: "x", at: 5}, {id: 15, k: "x", at: 15}, {id: 16, k: "x", at: 16}}}))
	wantLines(t, "output", r.take("out"), []string{`{"bid":5}`, `{"bid":15}`})
}

func TestTuplesLeaveFromTheirKeysTask(t *testing.T) {
	const perTask = "{parallelism: 3}, {partition_aggregate: {ids: count_distinct(id), least: min(id)}}, {sink: out}]"
	list := events(rand.New(rand.NewPCG(1, 0)), 200, 30, 1, 0)
	run := func(text string) []string {
		r := newRig(t, text, 2)
		r.must(r.batch(input{list, true}, input{list, true}))
		return sorted(r.take("out"))
	}
	after := func(operations string) string {
		return source(0, "streams: {x: {from: a, operations: ["+operations+", "+perTask+"}}")
	}
	want := run(after("{partition_by: [k]}, {filter: 'true'}"))
	if len(slices.Compact(slices.Clone(want))) != 3 {
		t.Fatalf("the tasks cannot be told apart: %q", want)
	}
	wantLines(t, "join", run(joinCase{"left", 0, 5, 0}.source("["+perTask)), want)
	wantLines(t, "over", run(after("{group_by: [k]}, {over: {aggregate: {n: count()}}}")), want)
	wantLines(t, "over in time", run(after("{group_by: [k]}, {over: {time: at, aggregate: {n: count()}}}")), want)
}
