package historytest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// current ends a stream by counting its current rows in the state "seen". A withdrawal of a
// row that was never added fails the batch.
func current(fields string) string {
	return "{group_by: [" + fields + "]}, {persistent_aggregate: {state: seen, aggregate: {copies: count()}}}"
}

// rowsOf returns a state's rows.
func (r *rig) rowsOf(name string) (lines []string) {
	table := r.states[name].At(r.now)
	r.must(table.Scan(func(rows *tuple.Chunk) error {
		for row := range rows.Len {
			lines = append(lines, string(rows.FormatObject(nil, table.Layout().Schema(), row)))
		}
		return nil
	}))
	return sorted(lines)
}

// once returns the rows of "seen" for a stream whose current rows are these.
func once(rows []string) (lines []string) {
	for _, row := range rows {
		lines = append(lines, strings.TrimSuffix(row, "}")+`,"copies":1}`)
	}
	return sorted(lines)
}

// emittedBy returns how many tuples the first node with a step of this type gave in the last batch.
func emittedBy[Step topology.Step](r *rig) int64 {
	return r.run.NodeCounts(slices.IndexFunc(r.plan.Groups[0].Nodes, func(n *topology.Node) bool {
		_, found := n.Step.(Step)
		return found
	})).Emitted
}

// differing counts the lines that only one of two sorted lists has.
func differing(a, b []string) int64 {
	all := sorted(slices.Concat(a, b))
	return int64(2*len(slices.Compact(all)) - len(a) - len(b))
}

// upsertEvents keeps the last event of each id in the state s. An event with the text s1 deletes its id.
const upsertEvents = `w: {from: a, operations: [{project: [id, k, v, s]}, {partition_persist: {state: s, key: [id], delete: 's == "s1"'}}]}`

func TestChangesFollowTheState(t *testing.T) {
	writers := map[string]string{
		"id, k, v, s": upsertEvents,
		"k, n, mean, mid": `w: {from: a, operations: [{group_by: [k]},
    {persistent_aggregate: {state: s, aggregate: {n: count_distinct(s), mean: avg(float(v) / 7), mid: 'quantile(v, 0.5)'}}}]}`,
	}
	for fields, writer := range writers {
		eachSeed(t, 8, func(t *testing.T, random *rand.Rand) {
			ttl := pickOne(random, "{}", "{ttl: 1s}", "{ttl: 9s}")
			r := newRig(t, source(0, fmt.Sprintf("states: {s: %s, seen: {}}\nstreams:\n  %s\n  x: {changes: s, operations: [%s]}", ttl, writer, current(fields))), 1+random.IntN(3))
			var before []string
			for range 60 {
				batch := events(random, pickOne(random, 0, 1, 8, 150), 40, 1, 0)
				for i := range batch {
					batch[i].id, batch[i].v = random.Int64N(200), batch[i].v%3
				}
				r.now += random.Int64N(4) * second
				wantLines(t, "state between batches", r.rowsOf("s"), before)
				r.feed(batch...)
				after := r.rowsOf("s")
				wantLines(t, "current rows", r.rowsOf("seen"), once(after))
				if got, want := emittedBy[*topology.Changes](r), differing(before, after); got != want {
					t.Fatalf("%d changes, but %d rows differ", got, want)
				}
				r.upset(random, 60)
				before = after
			}
		})
	}
}

func TestExpiryOfAStateWithChangesNeedsABatch(t *testing.T) {
	text := func(ttl string) string {
		return source(0, "states: {s: {"+ttl+"}, seen: {}}\nstreams:\n  "+upsertEvents+"\n  x: {changes: s, operations: ["+current("id")+"]}")
	}
	r := newRig(t, text(""), 1)
	r.feed(event{id: 1})
	r.text = text("ttl: 10s")
	r.restart()
	wantDue := func(want int64) {
		t.Helper()
		if due, _ := r.program.Timers(r); due != want {
			t.Fatalf("a batch is due at %d, want %d", due, want)
		}
	}
	wantDue(1) // to start the clock of the stored key
	r.feed()
	wantDue(r.now + 10*second)
	r.now += 4 * second
	r.feed(event{id: 2})
	r.now += 6 * second
	r.expire()
	wantLines(t, "before the batch", r.rowsOf("seen"), once([]string{`{"id":1}`, `{"id":2}`}))
	r.feed()
	r.restart()
	wantLines(t, "after it", r.rowsOf("seen"), once([]string{`{"id":2}`}))
	wantDue(r.now + 4*second)
	r.now += 4 * second
	r.feed()
	wantDue(0)
	wantLines(t, "at last", r.rowsOf("s"), nil)
}

func TestAggregatesOfUpdatingStreamsMatchTheCurrentRows(t *testing.T) {
	// The each fails where v is 2, and the merge brings in append-only rows.
	text := source(0, `on_error: late
states: {s: {}, groups: {}, all: {}, seen: {}}
streams:
  `+upsertEvents+`
  rows: {changes: s, operations: [{each: {z: 1 % (v - 2)}}, {filter: id % 10 != 0}, {explode: {copy: "[1, 2]"}}, {project: [k, v]}]}
  fixed: {from: b, operations: [{project: [k, v]}]}
  both: {merge: [rows, fixed]}
  total: {from: both, operations: [{persistent_aggregate: {state: all, aggregate: {n: count(), top: max(v)}}}]}
  x: {from: both, operations: [{group_by: [k]}, {persistent_aggregate: {state: groups, aggregate: {n: count(), total: sum(v), top: max(v)}}}, `+current("k, n, total, top")+"]}")
	eachSeed(t, 10, func(t *testing.T, random *rand.Rand) {
		r, ids := newRig(t, text, 1+random.IntN(3)), pickOne[int64](random, 3, 40, 500)
		stored, appended := map[int64]event{}, []event{}
		for range 50 {
			batch, extra := events(random, pickOne(random, 0, 1, 8, 300), 12, 1, 0), events(random, random.IntN(12)/11, 12, 1, 0)
			previous := maps.Clone(stored)
			for i := range batch {
				batch[i].id = random.Int64N(ids)
				if stored[batch[i].id] = batch[i]; batch[i].s == "s1" {
					delete(stored, batch[i].id)
				}
			}
			r.must(r.batch(input{events: batch}, input{events: extra}))
			appended = append(appended, extra...)
			rows, letters := slices.Clone(appended), 0
			for id, e := range stored {
				if old, had := previous[id]; e.v == 2 && (!had || old.v != e.v || old.k != e.k || old.s != e.s) {
					letters++
				}
				if e.v != 2 && id%10 != 0 {
					rows = append(rows, e, e)
				}
			}
			if got := r.take("late"); len(got) != letters {
				t.Fatalf("%d dead letters, want one for each of %d added rows", len(got), letters)
			}
			r.upset(random, 50)
			groups, all := summarise(rows)
			wantLines(t, "groups", r.rowsOf("groups"), groups)
			wantLines(t, "output", r.rowsOf("seen"), once(groups))
			wantLines(t, "ungrouped", r.rowsOf("all"), all)
		}
	})
}

func summarise(rows []event) (groups, all []string) {
	byKey := map[string][]event{}
	for _, e := range rows {
		byKey[e.k] = append(byKey[e.k], e)
	}
	fold := func(rows []event) (total int64, top any) {
		for _, e := range rows {
			if total += e.v; e.v != 0 && (top == nil || e.v > top.(int64)) {
				top = e.v
			}
		}
		return total, top
	}
	for k, rows := range byKey {
		total, top := fold(rows)
		groups = append(groups, object("k", orNil(k), "n", len(rows), "total", total, "top", top))
	}
	_, top := fold(rows)
	return sorted(groups), []string{object("n", len(rows), "top", top)}
}

// recompute empties the state "seen", and runs a batch in which nodes with a step of this
// type give out all their rows.
func recompute[Step topology.Step](r *rig) {
	delete(r.stored, "seen")
	r.restart()
	r.edit = func(b *pipeline.Batch) {
		b.Stale, b.Recomputed = map[*topology.Node]bool{}, map[*topology.Node]bool{}
		for _, n := range r.plan.Groups[0].Nodes {
			_, hasStep := n.Step.(Step)
			b.Stale[n] = n.Stored != nil && n.Stored.ID.Name == "seen"
			b.Recomputed[n] = hasStep && !b.Stale[n]
		}
	}
	r.feed()
	r.edit = nil
}

func TestRecomputingGivesAllCurrentRowsAndChangesNone(t *testing.T) {
	both := once([]string{`{"k":"x"}`, `{"k":"y"}`})
	for operations, run := range map[string]func(*rig){
		"": recompute[*topology.Changes],
		"{group_by: [k]}, {persistent_aggregate: {state: groups, aggregate: {n: count()}}},": recompute[*topology.PersistentAggregate],
	} {
		r := newRig(t, source(0, "states: {s: {ttl: 10s}, groups: {}, seen: {}}\nstreams:\n  "+upsertEvents+"\n  x: {changes: s, operations: ["+operations+current("k")+"]}"), 2)
		r.feed(event{id: 1, k: "x"}, event{id: 2, k: "y"})
		r.now += 20 * second
		run(r)
		wantLines(t, "recomputed", r.rowsOf("seen"), both)
		r.feed()
		wantLines(t, "expired", r.rowsOf("seen"), nil)
	}
}

// Straight after a top, partition_persist trusts that keys are unique. After an each, it checks them.
func TestRankedRowsArePersistedAlikeWithoutChecks(t *testing.T) {
	for _, c := range []struct{ operations, key string }{
		{"{top: {n: 1, sort_by: [v desc]}}, {project: [v, k]}", "[k]"},
		{"{top: {n: 1, sort_by: [v desc]}}, {filter: v % 3 != 0}", "[s, k]"},
		{"{top: {n: 3, sort_by: [v], rank: place}}, {project: [place, k, s]}", "[k, place]"},
	} {
		text := source(0, fmt.Sprintf(`states: {trusted: {}, checked: {}}
streams:
  best: {from: a, operations: [{group_by: [k]}, %s]}
  x: {from: best, operations: [{partition_persist: {state: trusted, key: %[2]s}}]}
  y: {from: best, operations: [{each: {k: k}}, {partition_persist: {state: checked, key: %[2]s}}]}`, c.operations, c.key))
		eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
			r := newRig(t, text, 1+random.IntN(3))
			for range 20 {
				r.feed(events(random, pickOne(random, 1, 8, 150), 40, 1, 0)...)
				wantLines(t, "state", r.rowsOf("trusted"), r.rowsOf("checked"))
				r.upset(random, 20)
			}
		})
	}
}

func TestRankedRowsThatShareAKeyAreRefused(t *testing.T) {
	for _, operations := range []string{
		"{group_by: [k]}, {top: {n: 2, sort_by: [v]}}, {partition_persist: {state: s, key: [k]}}",
		"{group_by: [k]}, {top: {n: 2, sort_by: [v], rank: place}}, {partition_persist: {state: s, key: [k]}}",
		"{group_by: [id]}, {top: {n: 1, sort_by: [v]}}, {project: [k, id]}, {partition_persist: {state: s, key: [k]}}",
	} {
		r := newRig(t, source(0, "states: {s: {}}\nstreams: {x: {from: a, operations: ["+operations+"]}}"), 1)
		err := r.batch(input{events: []event{{id: 1, k: "k", v: 1}, {id: 2, k: "k", v: 2}}}, input{})
		if err == nil || !strings.Contains(err.Error(), "two current rows") {
			t.Errorf("%s: got %v", operations, err)
		}
	}
}
