package historytest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/storetest"
)

// diskRig is a rig whose operators keep their state in real stores.
type diskRig struct {
	*rig
	stores  map[string]*storetest.Table
	tables  map[string]state.DiskTable
	spilled int // batches that began with a table on the disk
}

func newDiskRig(t *testing.T, text string, workers int) *diskRig {
	r := &diskRig{rig: newRig(t, text, workers), stores: map[string]*storetest.Table{}, tables: map[string]state.DiskTable{}}
	for _, d := range r.program.Descriptors() {
		r.stores[d.Name] = storetest.New(t, state.OnDisk(d.New(), d.New).Merger())
	}
	r.reopen()
	return r
}

func (r *diskRig) reopen() {
	r.restart()
	for _, d := range r.program.Descriptors() {
		r.stores[d.Name].Reopen()
		r.tables[d.Name] = state.OnDisk(r.operatorStates[d.Name], d.New)
		r.must(r.tables[d.Name].Restore(r.stores[d.Name].Disk))
	}
}

func (r *diskRig) commitBatch(a, b input) {
	for _, table := range r.tables {
		if !table.Resident() {
			r.spilled++
			break
		}
	}
	r.must(r.batch(a, b))
	for name, store := range r.stores {
		store.Commit(r.stored[name]...)
		delete(r.stored, name)
	}
}

func (r *diskRig) evict() {
	for _, table := range r.tables {
		r.must(table.Evict(0))
	}
}

// disturb sometimes does one of the things that the engine does between batches.
func (r *diskRig) disturb(random *rand.Rand) {
	if random.IntN(12) == 0 {
		r.reopen()
	}
	for _, d := range r.program.Descriptors() {
		table, store := r.tables[d.Name], r.stores[d.Name]
		warmer, warms := table.(state.Warmer)
		switch choice := random.IntN(16); {
		case choice < 5:
			r.must(table.Evict(0))
		case choice < 8:
			store.Fold()
		case choice < 10 && table.Resident():
			store.FoldWhole(table.Snapshot())
		case choice == 10 && warms:
			r.must(warmer.Warm(memory.Unbounded))
		}
	}
}

// compareWithMemory gives the same batches to a rig in memory and to one on the disk.
func compareWithMemory(t *testing.T, random *rand.Rand, text func(delay int64) string, inOrder bool) {
	delay := pickOne[int64](random, 0, 5, 100)
	want, got := newRig(t, text(delay), 1), newDiskRig(t, text(delay), 1+random.IntN(3))
	keys, rate, disorder := pickOne(random, 1, 8, 200), pickOne(random, 0.3, 3, 20), pickOne[int64](random, 0, 5, 25)
	lists := [2][]event{events(random, 500, keys, rate, disorder), events(random, 500, keys, rate, disorder)}
	size, lines := pickOne(random, 25, 120), 0
	for len(lists[0])+len(lists[1]) > 0 {
		var batch [2]input
		ends := random.IntN(25) == 0
		for side, list := range lists {
			n := min(random.IntN(size), len(list))
			batch[side], lists[side] = input{list[:n], ends || n == len(list)}, list[n:]
		}
		want.now += random.Int64N(3 * second)
		got.now = want.now
		want.must(want.batch(batch[0], batch[1]))
		got.commitBatch(batch[0], batch[1])
		what := fmt.Sprintf("%s\n%d tuples from the end", text(delay), len(lists[0]))
		for _, sink := range []string{"out", "late"} {
			a, b := got.take(sink), want.take(sink)
			if !inOrder {
				a, b = sorted(a), sorted(b)
			}
			wantLines(t, what, a, b)
			lines += len(b)
		}
		for name := range want.states {
			wantLines(t, what, got.rowsOf(name), want.rowsOf(name))
			lines += want.states[name].Len()
		}
		if got.spilled == 0 {
			got.evict()
		} else {
			got.disturb(random)
		}
	}
	if got.late != want.late || lines == 0 || got.spilled == 0 {
		t.Errorf("%d late tuples, want %d; %d lines; %d batches on the disk", got.late, want.late, lines, got.spilled)
	}
}

const windowCalls = "aggregate: {n: count(), total: sum(v), kinds: count_distinct(s), newest: last(id), least: min(s)}"

func TestWindowsOnDiskMatchThoseInMemory(t *testing.T) {
	const timed, then = ", time: at, late: late", "}}, {window: {aggregate: {m: count(), n: sum(n)}, "
	for _, options := range []string{
		"tumbling: 10s" + timed, "sliding: {size: 12s, every: 3s}" + timed, "sliding: {size: 7s, every: 3s}" + timed, "session: 4s" + timed,
		"sliding: {size: 1m, every: 30s}, zone: Asia/Kathmandu" + timed, "tumbling: 3", "sliding: {size: 5, every: 2}",
		"tumbling: 5s, time: processing", "session: 2s, time: processing",
		"session: 3s" + timed + then + "tumbling: 20s, time: window_start", "tumbling: 4s" + timed + then + "session: 9s, time: window_end",
	} {
		eachSeed(t, 3, func(t *testing.T, random *rand.Rand) {
			compareWithMemory(t, random, func(delay int64) string {
				return source(delay, fmt.Sprintf("streams: {x: {from: a, operations: [{group_by: [k]}, {window: {%s, %s}}, {sink: out}]}}", windowCalls, options))
			}, true)
		})
	}
}

func TestEarlyWindowsOnDiskMatchThoseInMemory(t *testing.T) {
	for _, kind := range []string{"tumbling: 10s", "sliding: {size: 7s, every: 3s}", "session: 4s"} {
		eachSeed(t, 3, func(t *testing.T, random *rand.Rand) {
			compareWithMemory(t, random, func(delay int64) string {
				return source(delay, fmt.Sprintf("states: {seen: {}}\nstreams: {x: {from: a, operations: [{group_by: [k]}, {window: {%s, time: at, early: true, %s}}, %s]}}",
					kind, windowCalls, current("k, window_start, window_end, n, total, kinds, newest")))
			}, true)
		})
	}
}

func TestJoinsOnDiskMatchThoseInMemory(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, random *rand.Rand) {
		c := randomJoin(random)
		c.high = min(c.high, 15)
		compareWithMemory(t, random, func(delay int64) string {
			c.delay = delay
			return c.source(joinOutput)
		}, false)
	})
}

func TestOverOnDiskMatchesThatInMemory(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, random *rand.Rand) {
		c := overCase{grouped: random.IntN(4) > 0, inclusive: random.IntN(2) == 0, timed: true, within: pickOne[int64](random, -1, 0, 7, 60)}
		compareWithMemory(t, random, func(delay int64) string {
			c.delay = delay
			return c.source()
		}, true)
	})
}

func TestOverOnDiskEndsInSeveralBatches(t *testing.T) {
	text := source(1e6, `streams: {x: {from: a, operations: [{group_by: [k]}, {over: {time: at, within: 5s, aggregate: {n: count()}}},
  {window: {tumbling: 1m, time: at, late: late, aggregate: {tuples: count(), n: sum(n)}}}, {sink: out}]}}`)
	list := events(rand.New(rand.NewPCG(1, 0)), 3000, 5, 10, 30)
	for i := range list {
		list[i].s = strings.Repeat(fmt.Sprint(1000+i), 1000)
	}
	want, got := newRig(t, text, 1), newDiskRig(t, text, 2)
	want.feed(list...)
	want.end()
	for batch := range slices.Chunk(list, 1000) {
		got.commitBatch(input{events: batch}, input{})
	}
	batches := 0
	for ; batches == 0 || got.tables[`stream "x", over`].Due() != 0; batches++ {
		got.evict()
		got.commitBatch(input{ended: true}, input{})
		got.reopen()
	}
	if wantLines(t, "windows", got.take("out"), want.take("out")); batches < 2 || got.late > 0 {
		t.Errorf("the end took %d batches, and made %d tuples late", batches, got.late)
	}
}

// With a small budget, a batch has room for only a few windows.
func newSmallRig(t *testing.T, text string) *diskRig {
	r := newDiskRig(t, text, 2)
	r.budget = memory.NewBudget(32 << 10)
	r.reopen()
	return r
}

func TestWindowsOnDiskCloseOverSeveralBatches(t *testing.T) {
	const next = "{window: {tumbling: 1m, time: window_start, late: late, aggregate: {windows: count(), n: sum(n)}}}, "
	for _, kind := range []string{"tumbling: 100s", "sliding: {size: 100s, every: 40s}", "session: 20s"} {
		eachSeed(t, 3, func(t *testing.T, random *rand.Rand) {
			text := source(150, fmt.Sprintf(`streams:
  x: {from: a, operations: [{group_by: [k]}, {window: {%s, time: at, late: late, aggregate: {n: count(), newest: last(id)}}}]}
  y: {from: x, operations: [{sink: out}]}
  z: {from: x, operations: [%s{sink: late}]}`, kind, next))
			want, got, backlogs := newRig(t, text, 1), newSmallRig(t, text), 0
			feed := func(in input) (hasBacklog bool) {
				want.must(want.batch(in, input{}))
				got.evict()
				got.commitBatch(in, input{})
				got.disturb(random)
				if hasBacklog = got.tables[`stream "x", window`].Due() != 0; hasBacklog {
					backlogs++
				}
				return hasBacklog
			}
			for from := int64(0); from < 1000; from += 250 {
				feed(input{events: eventsBetween(random, 100, from, from+150)})
				feed(input{events: eventsBetween(random, 1, from+300, from+380)})
				for range random.IntN(8) { // some of these are late, or miss some of their windows
					feed(input{events: eventsBetween(random, 2, from+pickOne[int64](random, 100, 230), from+380)})
				}
			}
			for feed(input{ended: true}) {
			}
			wantLines(t, kind, got.take("out"), want.take("out"))
			if wantLines(t, kind, sorted(got.take("late")), sorted(want.take("late"))); backlogs < 2 || got.late != want.late {
				t.Errorf("%s: %d batches had a backlog; %d late tuples, want %d", kind, backlogs, got.late, want.late)
			}
		})
	}
}

func TestUnmatchedTuplesOnDiskComeOutOverSeveralBatches(t *testing.T) {
	for _, kind := range []string{"left", "right"} {
		eachSeed(t, 3, func(t *testing.T, random *rand.Rand) {
			field := map[string]string{"left": "at", "right": "bt"}[kind]
			text := joinCase{kind, -20, 30, 150}.source(joinOutput) +
				fmt.Sprintf("\n  y: {from: x, operations: [{project: [id, bid, %s]}, {over: {time: %[1]s, aggregate: {n: count()}}}]}", field)
			text = strings.Replace(text, "project: [k, id, s, bid, bs]", "project: [k, id, at, bid, bt]", 1)
			want, got, backlogs := newRig(t, text, 1), newSmallRig(t, text), 0
			feed := func(n int, from, to int64, ended bool) (hasBacklog bool) {
				a, b := input{eventsBetween(random, n, from, to), ended}, input{eventsBetween(random, n, from, to), ended}
				want.must(want.batch(a, b))
				got.commitBatch(a, b)
				got.evict()
				got.disturb(random)
				if hasBacklog = got.operatorStates[`stream "x", join`].Due() != 0; hasBacklog {
					backlogs++
				}
				return hasBacklog
			}
			for from := int64(0); from < 1000; from += 250 {
				feed(80, from, from+150, false)
				for range 1 + random.IntN(8) {
					feed(2, from+pickOne[int64](random, 100, 300), from+380, false)
				}
			}
			for feed(0, 0, 1, true) {
			}
			if wantLines(t, kind, sorted(got.take("out")), sorted(want.take("out"))); backlogs < 2 || got.late != want.late {
				t.Errorf("%s: %d batches had a backlog; %d late tuples, want %d", kind, backlogs, got.late, want.late)
			}
		})
	}
}

func eventsBetween(random *rand.Rand, n int, from, to int64) (list []event) {
	for range n {
		list = append(list, event{id: random.Int64N(1e9), at: from + random.Int64N(to-from), k: fmt.Sprint(random.IntN(60))})
	}
	return list
}

func TestFirstNGetsAllOfAWindowOnDiskInOneBatch(t *testing.T) {
	r := newSmallRig(t, source(300, `streams: {x: {from: a, operations: [{group_by: [k]}, {window: {tumbling: 100s, time: at, aggregate: {n: count()}}},
  {group_by: [window_end]}, {first_n: {n: 1, sort_by: n, descending: true}}, {project: [k]}, {sink: out}]}}`))
	list := append(eventsBetween(rand.New(rand.NewPCG(1, 0)), 100, 0, 100), slices.Repeat([]event{{k: "most"}}, 50)...)
	r.commitBatch(input{events: list}, input{})
	r.evict()
	r.commitBatch(input{ended: true}, input{})
	wantLines(t, "output", r.take("out"), []string{`{"k":"most"}`})
}

// A store drops the runs that Expired counts without reading them.
func TestRunsExpireOnceAllTheirTuplesHave(t *testing.T) {
	after := func(operation string) string {
		return source(0, "streams: {x: {from: a, operations: [{group_by: [k]}, "+operation+", {sink: out}]}}")
	}
	for _, text := range []string{
		after("{window: {tumbling: 1m, time: at, aggregate: {n: count()}}}"), after("{window: {sliding: {size: 1m, every: 20s}, time: at, aggregate: {n: count()}}}"),
		after("{over: {time: at, within: 1m, aggregate: {n: count()}}}"), joinCase{"inner", -60, 60, 0}.source(joinOutput),
	} {
		r, random := newDiskRig(t, text, 1), rand.New(rand.NewPCG(1, 0))
		name := r.program.Descriptors()[len(r.program.Descriptors())-1].Name
		// Each batch's runs are kept here, whatever the store goes on to do with them.
		var runs []*sstable.Run
		for i, from := range []int64{0, 20, 1000, 2000} {
			r.commitBatch(input{events: eventsBetween(random, 30, from, from+20)}, input{events: eventsBetween(random, 30, from, from+20)})
			r.stores[name].Fold()
			snapshot := r.stores[name].Disk.Runs()
			runs = append(runs, snapshot.Runs(0)[len(snapshot.Runs(0))-1])
			snapshot.Close()
			if expired := r.tables[name].Merger().Expired(0, runs); i == 1 && expired > 0 || i == 3 && expired == 0 {
				t.Errorf("%s\n%d of %d runs have expired", text, expired, len(runs))
			}
		}
	}
}
