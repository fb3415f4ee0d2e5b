package executor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/stdio"
	"tridentctl/plugins/tuple"
)

func (r *rig) tryRebuild(yaml string, states ...string) error {
	r.t.Helper()
	_, err := Rebuild(r.t.Context(), r.plan(yaml), r.options, RebuildOptions{States: states})
	return err
}

func (r *rig) rebuild(yaml string, states ...string) {
	r.t.Helper()
	r.must(r.tryRebuild(yaml, states...))
}

// wantKept checks a state without running the topology.
func (r *rig) wantKept(yaml, name, want string) {
	r.t.Helper()
	e := r.open(yaml)
	r.wantState(e.View, name, want)
	r.must(e.Close())
}

func (r *rig) wantLogged(parts ...string) {
	r.t.Helper()
	logged := r.logged.take()
	for _, part := range parts {
		if !strings.Contains(logged, part) {
			r.t.Errorf("want %q in the log:\n%s", part, logged)
		}
	}
}

// remainders counts a sequence by its remainder, for a keyed sink and for a state of the state's changes.
func remainders(count, divisor int) string {
	return fmt.Sprintf(`
spouts: {in: {type: sequence, count: %d}}
states: {counts: {}, keys: {}}
sinks: {keyed: {type: keyed, key: [k]}, moves: {type: moves}}
streams:
  add: {from: in, operations: [{each: {k: n %% %d}}, {group_by: [k]}, {persistent_aggregate: {state: counts, aggregate: {n: count()}}}, {sink: keyed}]}
  follow: {changes: counts, operations: [{sink: moves}, {persistent_aggregate: {state: keys, aggregate: {keys: count()}}}]}
`, count, divisor)
}

func TestARebuildIsWholeOrNothingAtEveryOperation(t *testing.T) {
	t.Parallel()
	outcomes := map[string]int{}
	for changes, finished := 0, false; !finished; changes++ {
		r := &jobRig{rig: newRig(t), disk: simfs.New()}
		keyed, moves := r.ledger("keyed"), r.ledger("moves")
		r.options.fs = r.disk
		r.run(remainders(6, 3))
		finished = r.cutPower(changes, simfs.Loss{Share: float64(changes%3) / 2, Seed: uint64(changes)}, func(options Options) error {
			_, err := Rebuild(t.Context(), r.plan(remainders(6, 2)), options, RebuildOptions{States: []string{"counts"}})
			return err
		})
		r.options.fs = r.disk
		e := r.open(remainders(6, 2))
		r.must(e.Run(t.Context()))
		outcomes[fmt.Sprint(r.state(e.View, "counts"), r.state(e.View, "keys"), keyed.current(), moves.net())]++
		r.must(e.Close())
	}
	const before, after = "[0,2][1,2][2,2][3][[0,2] [1,2] [2,2]] [[0,2 × 1 [1,2 × 1 [2,2 × 1]", "[0,3][1,3][2][[0,3] [1,3]] [[0,3 × 1 [1,3 × 1]"
	if len(outcomes) != 2 || outcomes[before] == 0 || outcomes[after] < 2 {
		t.Errorf("the outcomes are %v", outcomes)
	}
}

func TestARebuildOfStateOnDiskBringsSinksInLineInParts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	keyed, moves := r.ledger("keyed"), r.ledger("moves")
	r.options.Memory = 512 << 10
	r.run(remainders(12_000, 12_000))
	before := keyed.delivered
	r.rebuild(remainders(12_000, 10_000), "counts")
	r.wantKept(remainders(12_000, 10_000), "keys", "[10000]")
	if len(keyed.byKey) != 10_000 || len(moves.net()) != 10_000 || keyed.byKey["[7"] != "[7,2]" || keyed.delivered < before+2 {
		t.Errorf("the sinks have %d and %d rows, %s among them, after %d deliveries", len(keyed.byKey), len(moves.net()), keyed.byKey["[7"], keyed.delivered-before)
	}
}

func windowed(window, before string) string {
	return `
spouts: {in: {type: file, path: in.csv, fields: {at: {type: time, format: unix}}, watermark: {field: at` + before + `}}}
states: {closed: {}}
streams:
  cut: {from: in, operations: [{window: {tumbling: ` + window + `, time: at, aggregate: {n: count()}}}, {persistent_aggregate: {state: closed, aggregate: {rows: sum(n)}}}]}
`
}

func TestARebuildLeavesWindowsOpenOrClosedAsTheyWere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.appendTo(r.dir+"/in.csv", "at", "1", "12", "21", "22")
	r.options.Drain = true
	r.run(windowed("10s", ""))
	r.rebuild(windowed("10s", ""), "closed")
	r.wantKept(windowed("10s", ""), "closed", "[2]")
	r.wantError(func() error { _, err := Open(t.Context(), r.plan(windowed("15s", "")), r.options); return err }(), `state "closed"`, "state rebuild")
	r.rebuild(windowed("15s", ""), "closed")
	r.wantKept(windowed("15s", ""), "closed", "[2]")

	r.options.Drain = false
	r.run(windowed("15s", ""))
	r.rebuild(windowed("30s", ""), "closed")
	r.wantKept(windowed("30s", ""), "closed", "[4]")

	// What the end of input has closed stays so, though the watermark is short of it.
	r.appendTo(r.dir+"/in.csv", "31")
	r.options.Drain = true
	r.run(windowed("30s", ", delay: 5s"))
	for range 2 {
		r.rebuild(windowed("30s", ", delay: 5s"), "closed")
		r.wantKept(windowed("30s", ", delay: 5s"), "closed", "[4]")
	}
}

func TestARebuildUndoesAWrongDateInTheWatermark(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.Drain = true
	r.appendTo(r.dir+"/in.csv", "at", "1", "8000000000")
	r.run(windowed("10s", ""))
	r.appendTo(r.dir+"/in.csv", "2", "11")
	r.run(windowed("10s", ""))
	r.wantKept(windowed("10s", ""), "closed", "[1]")
	mended := "on_error: skip" + windowed("10s", ", max_ahead: 1h")
	r.rebuild(mended, "closed")
	r.appendTo(r.dir+"/in.csv", "21")
	r.run(mended)
	r.wantKept(mended, "closed", "[3]")
}

func TestARebuildKeepsWindowsClosedThatIdlenessClosed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	yaml := strings.Replace(windowed("20ms", ", idle: 1ms"), "path:", "follow: true, path:", 1)
	r.appendTo(r.dir+"/in.csv", "at", "1")
	e, stop := r.start(yaml)
	r.eventually("the window closes", func() bool { return r.state(e.View, "closed") == "[1]" })
	r.must(stop())
	r.rebuild(yaml, "closed")
	r.wantKept(yaml, "closed", "[1]")
}

func TestARebuildLooksIntoAnotherGroupsStateAsItIsStored(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.spout("shelf", newShelf(map[string][]int64{"a": {1, 2}}))
	yaml := func(factor int) string {
		return fmt.Sprintf(`
spouts: {known: {type: shelf}, in: {type: fixed, fields: {n: int}, rows: [[1], [2], [3]], batch_size: 2}}
states: {prices: {}, total: {}}
streams:
  learn: {from: known, operations: [{each: {price: n * 10}}, {partition_persist: {state: prices, key: [n]}}]}
  add: {from: in, operations: [{state_query: prices}, {persistent_aggregate: {state: total, aggregate: {sum: sum(price * %d), at: max(now() == nil)}}}]}
`, factor)
	}
	r.run(yaml(1))
	r.rebuild(yaml(2), "total")
	r.wantLogged("as it is now", "now() gives the time of the rebuild")
	r.wantKept(yaml(2), "total", "[60,false]")

	err := r.tryRebuild(yaml(2), "prices")
	r.wantError(err, `spout "known": its type of spout cannot give its input again`, "--partial")
	if !errors.Is(err, ErrInputGone) {
		t.Errorf("%v is no ErrInputGone", err)
	}
	r.wantKept(yaml(2), "prices", "[1,10][2,20]")
	_, err = Rebuild(t.Context(), r.plan(yaml(2)), r.options, RebuildOptions{States: []string{"prices"}, Partial: true})
	r.must(err)
	r.wantLogged("without some input", `keeps what it got by looking into state \"prices\"`)
	r.wantKept(yaml(2), "prices", "")
	r.wantKept(yaml(2), "total", "[60,false]")
}

// A batch that fails is read again, from a cycle of rows and from two readers of one stored state.
func TestARebuildRetriesABatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	check := failing(0, 0)
	flaky := plugins.Pure(nil, func(in *tuple.Chunk, out plugins.Results) error {
		for row := range in.Len {
			out.Add(row)
		}
		return check(in.Columns[0].Ints[:in.Len])
	})
	r.plugins = append(r.plugins, plugins.FunctionType{
		Declaration: plugins.Declaration{Name: "flaky"}, Configure: func(config.Value, tuple.Schema) plugins.Function { return flaky },
	})
	const yaml = `
batch: {max_bytes: 1KiB}
spouts: {in: {type: sequence, count: 3000}, ring: {type: fixed, fields: {n: int}, rows: [[1], [2], [2500]], cycle: true, batch_size: 2}}
states: {all: {}, twice: {}, rounds: {}}
streams:
  keep: {from: in, operations: [{partition_persist: {state: all, key: [n]}}]}
  one: {changes: all}
  two: {changes: all}
  add: {merge: [one, two], operations: [{function: {type: flaky, input: [n]}}, {persistent_aggregate: {state: twice, aggregate: {sum: sum(n)}}}]}
  go_round: {from: ring, operations: [{function: {type: flaky, input: [n]}}, {persistent_aggregate: {state: rounds, aggregate: {sum: sum(n)}}}]}
`
	r.options.Drain = true
	r.run(yaml)
	r.run(yaml)
	for state, want := range map[string]string{"twice": "[8997000]", "rounds": "[5006]"} {
		check = failing(2500, 2)
		done, err := Rebuild(t.Context(), r.plan(yaml), r.options, RebuildOptions{States: []string{state}})
		if r.must(err); done.Retries == 0 {
			t.Errorf("no batch of %s was retried", state)
		}
		r.wantKept(yaml, state, want)
	}
}

func TestARebuildKnowsOfPartitionsThatWereForgotten(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.tray("tray")
	in := newShelf(map[string][]int64{"old": {1}, "new": {2}})
	r.spout("shelf", in)
	r.run(totalling("{type: shelf}"))
	clear(in.partitions)
	r.run(totalling("{type: shelf}"))
	r.rebuild(totalling("{type: shelf}")) // which only writes a snapshot
	r.wantError(r.tryRebuild(totalling("{type: shelf}"), "total"), "no longer has the positions of 2 partitions")
}

func TestARebuildChangesNothingInTheKeptStores(t *testing.T) {
	t.Parallel()
	stores, _ := filepath.Glob("../testdata/stores/v*")
	for _, kept := range stores {
		r := newRig(t)
		r.plugins = append(r.plugins, stdio.Sink)
		r.must(os.CopyFS(r.dir, os.DirFS(kept)))
		yaml := r.read("topology.yaml")
		var states []string
		for _, s := range r.plan(yaml).States {
			states = append(states, s.Name)
		}
		_, err := Rebuild(t.Context(), r.plan(yaml), r.options, RebuildOptions{States: states})
		r.must(err)
		r.addLastInput()
		e := r.open(yaml)
		r.must(e.Run(t.Context()))
		r.wantRows(r.allStates(e.View), rounded(r.read("expected/continued.txt")))
		r.must(e.Close())
		r.wantRows(slices.Sorted(strings.Lines(r.read("out.jsonl"))), linesOf(r.read("expected/out.jsonl")))
	}
}

func TestDropKeepsASinksPendingOutput(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.tray("tray").before = func(*tray, []string) error { return errors.New("down") }
	e := r.open(totalling("{type: sequence, count: 1}"))
	r.wantError(errors.Join(e.Run(t.Context()), e.Close()), "down")
	without := "spouts: {in: {type: sequence, count: 1}}\nstreams: {look: {from: in, operations: [{peek: all}]}}"
	_, err := Drop(t.Context(), r.plan(without), r.options, "total", "out")
	r.wantError(err, `sink "out" has committed output pending`)
	r.wantKept(totalling("{type: sequence, count: 1}"), "total", "[1,0]")
}
