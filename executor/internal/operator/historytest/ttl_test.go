package historytest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
)

const (
	counting  = "[{group_by: [k]}, {persistent_aggregate: {state: s, aggregate: {n: count(), all: collect(id)}}}, {sink: out}]"
	upserting = `[{project: [k, id, s]}, {partition_persist: {state: s, key: [k], delete: 's == "s1"'}}]`
)

func withTTL(ttl int64, operations string) string {
	state := "{}"
	if ttl > 0 {
		state = fmt.Sprintf("{ttl: %ds}", ttl)
	}
	return source(0, fmt.Sprintf("states: {s: %s}\nstreams: {x: {from: a, operations: %s}}", state, operations))
}

func (r *rig) expire() { r.store("s", r.states["s"].Expire(r.now)...) }

// dump returns the state's rows, and checks that counting and looking up agree with them.
func (r *rig) dump(keys []event) (lines []string) {
	stored := r.states["s"].At(r.now)
	schema := stored.Layout().Schema()
	r.must(stored.Scan(func(rows *tuple.Chunk) error {
		for row := range rows.Len {
			lines = append(lines, string(rows.FormatObject(nil, schema, row)))
		}
		return nil
	}))
	if stored.Len() != len(lines) {
		r.t.Fatalf("Len is %d, but there are %d rows", stored.Len(), len(lines))
	}
	found, looked := tuple.NewChunk(schema), []string{}
	places, err := new(state.Finder).Find(stored, chunkOf(r.plan.Spouts[0].Node.Schema, keys).Columns[3:4], len(keys), found)
	r.must(err)
	for _, place := range places {
		if place > 0 {
			looked = append(looked, string(found.FormatObject(nil, schema, int(place))))
		}
	}
	wantLines(r.t, "lookups", sorted(looked), sorted(lines))
	return sorted(lines)
}

func TestTTLMatchesReference(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, random *rand.Rand) {
		ttl, operations := pickOne[int64](random, 1, 7, 40, 1000), pickOne(random, counting, upserting)
		r := newRig(t, withTTL(ttl, operations), 1+random.IntN(3))
		list := events(random, 600, pickOne(random, 1, 30, 600), 1, 0)
		written, held := map[string]int64{}, map[string][]event{}
		row := func(k string) string {
			var ids []int64
			for _, e := range held[k] {
				ids = append(ids, e.id)
			}
			if last := held[k][len(ids)-1]; operations == upserting {
				return object("k", orNil(k), "id", last.id, "s", orNil(last.s))
			}
			return object("k", orNil(k), "n", len(ids), "all", ids)
		}
		keys := slices.CompactFunc(slices.SortedFunc(slices.Values(list), func(a, b event) int { return strings.Compare(a.k, b.k) }),
			func(a, b event) bool { return a.k == b.k })
		batches := slices.Collect(slices.Chunk(list, pickOne(random, 4, 20, 200)))
		for _, batch := range batches {
			r.feed(batch...)
			var touched, rows []string
			for _, e := range batch {
				written[e.k], held[e.k] = r.now, append(held[e.k], e)
				if operations == upserting && e.s == "s1" {
					delete(held, e.k)
				}
			}
			for _, e := range batch {
				if operations == counting {
					touched = append(touched, row(e.k))
				}
			}
			wantLines(t, "output", sorted(r.take("out")), slices.Compact(sorted(touched)))
			if r.now += random.Int64N(5) * second; random.IntN(3) == 0 {
				r.expire()
			}
			r.upset(random, len(batches))
			for k := range held {
				if r.now-written[k] >= ttl*second {
					delete(held, k)
				} else {
					rows = append(rows, row(k))
				}
			}
			if len(batches) < 50 || random.IntN(5) == 0 {
				wantLines(t, "state", r.dump(keys), sorted(rows))
			}
		}
	})
}

func TestChangingTTL(t *testing.T) {
	x, y := event{id: 1, k: "x"}, event{id: 2, k: "y"}
	for _, compacts := range []bool{false, true} {
		r := newRig(t, withTTL(0, counting), 1)
		// after moves the clock, and then starts a run with the given ttl.
		after := func(seconds, ttl int64, want ...string) {
			t.Helper()
			if compacts {
				r.compact()
			}
			r.now, r.text = r.now+seconds*second, withTTL(ttl, counting)
			r.restart()
			wantLines(t, "before the run", r.dump([]event{x, y}), want)
			r.expire()
			wantLines(t, "in the run", r.dump([]event{x, y}), want)
		}
		x1, x2, y1 := `{"k":"x","n":1,"all":[1]}`, `{"k":"x","n":2,"all":[1,1]}`, `{"k":"y","n":1,"all":[2]}`
		r.feed(x)
		after(1000, 10, x1) // the clock starts for a key that has no time
		after(9, 10, x1)    // and not again
		r.feed(y)
		after(1, 10, y1)
		after(20, 100, y1) // a longer ttl does not bring x back
		r.feed(x)
		after(1, 5, x1) // a shorter one counts from the last write
		after(1000, 0, x1)
		r.feed(x)
		after(1000, 0, x2)
		after(1000, 10, x2)
		after(10, 10)
		after(0, 0)
		if size := r.compact(); size > 100 {
			t.Errorf("%d bytes are stored of an empty state", size)
		}
	}
}

func TestReadersGoByTheClock(t *testing.T) {
	r := newRig(t, withTTL(3600, counting), 1)
	r.now = time.Now().Add(-90 * time.Minute).UnixNano()
	r.feed(event{k: "old"})
	r.now += 3000 * second
	r.feed(event{k: "new"})
	if n := r.states["s"].Len(); n != 1 {
		t.Errorf("%d keys, want 1", n)
	}
}

func TestEmptyBatchKeepsNoTotalAlive(t *testing.T) {
	r := newRig(t, withTTL(10, "[{persistent_aggregate: {state: s, aggregate: {n: count()}}}, {sink: out}]"), 1)
	for _, batch := range [][]event{{{}}, nil, {{}}} {
		r.feed(batch...)
		r.now += 6 * second
	}
	wantLines(t, "output", r.take("out"), []string{`{"n":1}`, `{"n":1}`})
}

func TestDedupeMatchesReference(t *testing.T) {
	eachSeed(t, 14, func(t *testing.T, random *rand.Rand) {
		ttl, option := pickOne[int64](random, 0, 1, 7, 60), ""
		if ttl > 0 {
			option = fmt.Sprintf(", ttl: %ds", ttl)
		}
		r := newRig(t, source(0, "streams: {x: {from: a, operations: [{dedupe: {key: [k, s]"+option+"}}, {project: [id]}, {sink: out}]}}"), 1+random.IntN(4))
		size, seen := pickOne(random, 1, 30, 9000), map[[2]string]int64{}
		list := events(random, max(400, 3*size), pickOne(random, 1, 30, 2000), 1, 0)
		for batch := range slices.Chunk(list, size) {
			var want []string
			for _, e := range batch {
				if at, found := seen[[2]string{e.k, e.s}]; !found || ttl > 0 && r.now-at >= ttl*second {
					want = append(want, object("id", e.id))
				}
				seen[[2]string{e.k, e.s}] = r.now
			}
			r.feed(batch...)
			wantLines(t, "output", r.take("out"), want)
			r.now += random.Int64N(5) * second
			r.upset(random, len(list)/size)
		}
	})
}

func TestBatchSeesItsOwnWritesUnderTTL(t *testing.T) {
	r := newRig(t, withTTL(1, "[{group_by: [k]}, {persistent_aggregate: {state: s, aggregate: {n: count()}}}, {project: [k]}, {state_query: s}, {sink: out}]"), 1)
	r.feed(event{k: "x"}) // long ago by the real clock
	wantLines(t, "output", r.take("out"), []string{`{"k":"x","n":1}`})
}
