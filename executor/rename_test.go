package executor

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
	"tridentctl/plugins/stdio"
)

// named is a topology whose names all end in a suffix. They had another before, unless was is empty.
func named(count int, suffix, was string) string {
	yaml := fmt.Sprintf(`
spouts: {in@: {type: sequence, count: %d, batch_size: 2 <in>}}
states: {sums@: {type: file <sums>}, total@: {type: file <total>}}
sinks: {out@: {type: tray <out>}}
streams:
  unique@: {from: in@, operations: [each: {k: n %% 7}, dedupe: {key: [k]}] <unique>}
  add@: {from: unique@, operations: [dedupe: {key: [n]}, each: {k: n %% 2}, group_by: [k], persistent_aggregate: {state: sums@, aggregate: {sum: sum(n)}}] <add>}
  live@: {changes: sums@, operations: [top: {n: 1, sort_by: [sum desc]}, persistent_aggregate: {state: total@, aggregate: {best: sum(sum)}}] <live>}
  copy@: {from: in@, operations: [sink: out@] <copy>}`, count)
	key := ""
	if was != "" {
		key = ", was: ${1}" + was
	}
	return strings.ReplaceAll(regexp.MustCompile(` <(\w+)>`).ReplaceAllString(yaml, key), "@", suffix)
}

func TestRenamesKeepEverything(t *testing.T) {
	inBothBudgets(t, func(t *testing.T, memory int64) {
		r := newRig(t)
		r.options.Memory = memory
		out := r.tray("tray")
		for i, step := range []struct {
			suffix, was string
			status      ChangeStatus
			sums, best  string
		}{
			{"A", "Z", New, "[0,2][1,1]", "[2]"},
			{"B", "A", Renamed, "[0,2][1,4]", "[4]"},
			{"B", "A", Kept, "[0,6][1,4]", "[6]"},
			{"C", "B", Renamed, "[0,6][1,9]", "[9]"},
			{"A", "", Renamed, "[0,12][1,9]", "[12]"}, // the first file again
			{"D", "B", Renamed, "[0,12][1,9]", "[12]"},
			{"D", "", Kept, "[0,12][1,9]", "[12]"},
		} {
			yaml := named(i+3, step.suffix, step.was)
			for _, change := range r.diff(yaml) {
				if change.Status != step.status || change.Edited && change.Kind != "spout" || change.Recomputed || change.Warnings != nil {
					t.Errorf("step %d: %+v", i, change)
				}
			}
			r.run(yaml)
			view, err := Inspect(t.Context(), r.plan(named(0, "Next", step.suffix)), r.options.StateDir)
			r.must(err)
			r.wantState(view, "sumsNext", step.sums)
			r.wantState(view, "totalNext", step.best)
			r.must(view.Close())
			r.wantRows(out.rows(), rowsOf(upTo(0, int64(i+2))...))
			if logged := r.logged.take(); out.env.Name != "outA" || strings.Contains(logged, "WARN") {
				t.Errorf("step %d: the sink's marker has the name %q, and the log is:\n%s", i, out.env.Name, logged)
			}
		}
	})
}

func withStates(count int, states ...string) string {
	yaml, streams := fmt.Sprintf("spouts: {in: {type: sequence, count: %d}}\nstates:\n", count), "streams:\n"
	for _, state := range states {
		name, _, _ := strings.Cut(state, ":")
		yaml += "  " + state + "\n"
		streams += fmt.Sprintf("  %s: {from: in, operations: [persistent_aggregate: {state: %[1]s, aggregate: {n: count()}}]}\n", name)
	}
	return yaml + streams
}

func TestANameIsFreeOnceItsRenameHasRun(t *testing.T) {
	r := newRig(t)
	r.run(withStates(1, "a: {}"))
	r.run(withStates(2, "b: {was: a}"))
	r.run(withStates(3, "b: {}", "a: {}"))
	r.run(withStates(4, "spare: {was: a}", "b: {}"))
	r.run(withStates(5, "spare: {}", "a: {was: b}"))
	for count := 6; count <= 7; count++ {
		e := r.run(withStates(count, "b: {was: spare}", "a: {}"))
		r.wantState(e.View, "a", fmt.Sprintf("[%d]", count))
		r.wantState(e.View, "b", fmt.Sprintf("[%d]", count-2))
	}
}

func TestALateWasIsRefusedOnceBothNamesHoldSomething(t *testing.T) {
	r := newRig(t)
	r.run(withStates(2, "a: {}"))
	r.must(r.open(withStates(3, "b: {}")).Close())
	r.wantState(r.run(withStates(3, "b: {was: a}")).View, "b", "[3]")

	r.run(withStates(4, "c: {}"))
	_, opening := Open(t.Context(), r.plan(withStates(4, "c: {was: b}")), r.options)
	_, inspecting := Inspect(t.Context(), r.plan(withStates(4, "c: {was: b}")), r.options.StateDir)
	for _, err := range []error{opening, inspecting} {
		r.wantError(err, `state "c" cannot take over from "b"`, "third name")
	}
	r.wantState(r.run(withStates(5, "d: {was: b}")).View, "d", "[4]")
}

func TestPendingOutputFollowsARenamedSink(t *testing.T) {
	r := newRig(t)
	out := r.tray("tray")
	out.before = func(*tray, []string) error { return errors.New("broken") }
	e := r.open(named(2, "A", ""))
	r.wantError(errors.Join(e.Run(t.Context()), e.Close()), "broken")
	_, err := Open(t.Context(), r.plan(named(2, "B", "")), r.options)
	r.wantError(err, "`was: outA`")
	out.before = nil
	r.run(named(3, "B", "A"))
	r.wantRows(out.rows(), rowsOf(0, 1, 2))
}

func TestATxidIsReplayedAfterARename(t *testing.T) {
	r, out := failFirstBatch(t, totalling("{type: shelf}"))
	r.run(strings.NewReplacer("{in:", "{new:", "from: in", "from: new").Replace(totalling("{type: shelf, was: in}")))
	if got := fmt.Sprint(out.deliveries); got != "[[[1]] [[2]]]" {
		t.Errorf("the batches are %s", got)
	}
}

func TestAWatermarkKnowsThePartitionsOfARenamedSpout(t *testing.T) {
	const yaml = `
spouts: {%s: {type: shelf%s}}
sinks: {out: {type: tray}}
streams:
  s: {from: %[1]s, operations: [each: {at: "date('2026-01-01') + duration('1s') * n"}, watermark: {field: at}, window: {tumbling: 10s, time: at, aggregate: {n: count()}}, project: [n], sink: out]}`
	r, source := newRig(t), newShelf(map[string][]int64{"a": {5, 25}, "b": {6}})
	source.endless, r.options.Drain = true, true
	r.spout("shelf", source)
	out := r.tray("tray")
	r.run(fmt.Sprintf(yaml, "old", ""))
	source.add("b", 15)
	r.run(fmt.Sprintf(yaml, "new", ", was: old"))
	r.wantRows(out.rows(), rowsOf(2))
}

func TestAnEditIsWholeAfterACrash(t *testing.T) {
	inBothBudgets(t, func(t *testing.T, memory int64) {
		const before = `
spouts: {in: {type: sequence, count: 4}}
states: {st: {ttl: 1d}}
streams: {s: {from: in, operations: [dedupe: {key: [n]}, persistent_aggregate: {state: st, aggregate: {a: sum(n), b: max(n), c: count()}}]}}`
		const after = `
spouts: {in2: {type: sequence, count: 6, was: in}}
states: {st2: {ttl: 1d, was: st}}
streams: {s2: {was: s, from: in2, operations: [dedupe: {key: [n]}, persistent_aggregate: {state: st2, aggregate: {c: count(), d: min(n), a: sum(n)}}]}}`
		r, disk := newRig(t), simfs.New()
		r.options.StateDir, r.options.fs, r.options.Memory = "state", disk, memory
		r.run(before)
		moments, err := crashMoments(disk, newCrashWorld(), crashNowhere, func(fs *simfs.FS) error {
			r.options.fs = fs
			r.run(after)
			return nil
		})
		r.must(err)
		for i, m := range moments {
			for _, r.options.fs = range []*simfs.FS{m.disk.Kill(), m.disk.Crash(simfs.LoseAll), m.disk.Crash(simfs.Loss{Share: 0.5, Seed: uint64(i)})} {
				e := r.open(after)
				r.must(e.Run(t.Context()))
				if got := r.state(e.View, "st2"); got != "[6,4,15]" {
					t.Fatalf("after a crash at %s the state is %s", m.name, got)
				}
				r.must(e.Close())
			}
		}
	})
}

func TestAStoreOfVersion1TakesEdits(t *testing.T) {
	r := newRig(t)
	r.plugins = append(r.plugins, stdio.Sink)
	r.must(os.CopyFS(r.dir, os.DirFS("../testdata/stores/v1")))
	yaml := strings.NewReplacer(
		"  events:\n", "  clicks:\n    was: events\n", "from: events", "from: clicks", "[events,", "[clicks,",
		"  unique:\n", "  once:\n    was: unique\n", "from: unique", "from: once", "[unique,", "[once,",
		"  out: {", "  lines: {was: out, ", "sink: out", "sink: lines",
		"totals: {}", "sums: {was: totals}", "state: totals", "state: sums",
		"            median: quantile(n, 0.5)\n", "", "            rows: count()\n", "", "all: collect(n)", "all: collect(n)\n            rows: count()",
	).Replace(r.read("topology.yaml"))
	// The expected rows are edited alike.
	edited := func(name string) []string {
		text := regexp.MustCompile(`(?m)^totals (.*?),("rows":\d+)(.*),"median":[^,]*(.*)}$`).ReplaceAllString(r.read(name), "sums $1$3$4,$2}")
		return rounded(text)
	}
	stored, err := Inspect(t.Context(), r.plan(yaml), r.options.StateDir)
	r.must(err)
	r.wantRows(r.allStates(stored), edited("expected/stored.txt"))
	r.must(stored.Close())
	for _, change := range r.diff(yaml) {
		if isRenamed := slices.Contains([]string{"clicks", "once", "lines", "sums"}, change.Name); (change.Status == Renamed) != isRenamed || !isRenamed && change.Status != Kept {
			t.Errorf("%+v", change)
		}
	}
	r.addLastInput()
	e := r.open(yaml)
	r.must(e.Run(t.Context()))
	r.wantRows(r.allStates(e.View), edited("expected/continued.txt"))
	r.must(e.Close())
	r.wantRows(linesOf(r.read("report.csv")), linesOf(r.read("expected/report.csv")))
	r.wantRows(slices.Sorted(strings.Lines(r.read("out.jsonl"))), linesOf(r.read("expected/out.jsonl")))
}
