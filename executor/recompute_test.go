package executor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// following keeps the numbers below count in the state "rows", and has the given streams too.
func following(count int, streams string) string {
	return fmt.Sprintf(`
spouts: {in: {type: sequence, count: %d}}
states: {rows: {}, total: {}}
sinks: {out: {type: tray}, dead: {type: letters}}
streams:
  keep: {from: in, operations: [partition_persist: {state: rows, key: [n]}]}
  %s
`, count, streams)
}

func summingChanges(operations, aggregate string) string {
	return "x: {changes: rows, operations: [" + operations + ", sink: out, persistent_aggregate: {state: total, aggregate: {" + aggregate + "}}]}"
}

func newRecomputeRig(t *testing.T) (r *rig, out, letters *tray) {
	r = newRig(t)
	r.options.segmentBytes = 1
	return r, r.tray("tray"), r.tray("letters")
}

func (r *rig) wantStored(yaml, name, want string) {
	r.t.Helper()
	stored, err := Inspect(r.t.Context(), r.plan(yaml), r.options.StateDir)
	r.must(err)
	r.wantState(stored, name, want)
}

func TestAnEditedUpdatingStreamIsWorkedOutAgain(t *testing.T) {
	r, out, _ := newRecomputeRig(t)
	r.run(following(4, summingChanges("filter: n < 2", "sum: sum(n)")))
	edited := following(4, summingChanges("filter: n > 0 && n != 2", "most: max(n), count: count()"))
	_, err := Inspect(t.Context(), r.plan(edited), r.options.StateDir)
	r.wantError(err, "run the topology, which works it out again")
	for range 2 {
		r.wantState(r.run(edited).View, "total", "[3,2]")
		r.wantStored(edited, "total", "[3,2]")
	}
	r.wantRows(out.deliveries[1], []string{"[0,-1]", "[3,1]"})
	if logged := r.logged.take(); len(out.deliveries) != 2 || logged != "" {
		t.Errorf("the deliveries are %v, and the log is:\n%s", out.deliveries, logged)
	}
}

func TestRecomputingGivesNoSecondDeadLetter(t *testing.T) {
	r, _, letters := newRecomputeRig(t)
	r.run("on_error: dead" + following(4, summingChanges("filter: 6 % n >= 0", "sum: sum(n)")))
	e := r.run("on_error: dead" + following(4, summingChanges("filter: 6 % n >= 0, filter: 6 % (n - 2) >= 0", "sum: sum(n)")))
	r.wantState(e.View, "total", "[4]")
	if rows := letters.rows(); len(rows) != 2 || !strings.Contains(rows[1], `\"n\":2`) {
		t.Errorf("the dead letters are %v", rows)
	}
}

func TestARecomputationThatFailsLeavesTheStoreAsItWas(t *testing.T) {
	r, out, _ := newRecomputeRig(t)
	before := summingChanges("filter: n > 0", "sum: sum(n)")
	r.run(following(4, before))
	e := r.open(following(5, summingChanges("filter: 6 % n > 0", "count: count()")))
	_, _, err := e.Rows("total")
	r.wantError(err, "not yet been worked out")
	r.wantError(e.Run(t.Context()), "by zero")
	r.must(errors.Join(e.log.Store().AwaitCompaction(), e.Close()))
	r.wantStored(following(4, before), "total", "[6]")
	r.wantState(r.run(following(5, before)).View, "total", "[10]")
	r.wantRows(out.deliveries[1], []string{"[4,1]"})
}

func TestAQueryWaitsForTheRecomputation(t *testing.T) {
	r, _, _ := newRecomputeRig(t)
	const ask = "\n  ask: {drpc: ask, operations: [state_query: total, project: [sum]]}"
	r.run(following(4, summingChanges("filter: n < 2", "sum: sum(n)")+ask))
	e := r.open(following(4, summingChanges("filter: n < 3", "sum: sum(n)")+ask))
	ran := make(chan error, 1)
	go func() { ran <- e.Run(t.Context()) }()
	reply, err := e.Query(t.Context(), "ask", "")
	if r.must(errors.Join(err, <-ran)); string(reply) != "[[3]]" {
		t.Errorf("the reply is %s", reply)
	}
}

func TestAnEditThatNeedsRowsWhichAreNotStoredIsRefused(t *testing.T) {
	const top = "x: {from: in, operations: [top: {n: 2, sort_by: [n]}, sink: out]}"
	const joined = "r: {from: in, operations: [each: {m: n}]}\n  l: {changes: rows}\n  " +
		"x: {join: {streams: [l, r], key: [n], within: forever}, operations: [sink: out]}"
	for _, c := range []struct{ before, after, want string }{
		{"", top, `stream "x", top is new or edited`},
		{top, strings.Replace(top, "n: 2", "n: 3", 1), `earlier tuples of spout "in"`},
		{joined, strings.Replace(joined, "m: n", "m: n + 1", 1), `stream "x", join is new or edited`},
		{top, strings.Replace(top, "sink:", "each: {m: n}, sink:", 1), "give it an empty destination"},
		{joined, strings.Replace(joined, "{changes: rows}", "{changes: rows, operations: [filter: n > 0]}", 1), ""},
	} {
		r, out, _ := newRecomputeRig(t)
		r.run(following(3, c.before))
		if c.want == "" { // The append-only side is as it was, and keeps its rows.
			r.run(following(3, c.after))
			r.wantRows(out.deliveries[1], []string{"[0,0,-1]"})
			continue
		}
		_, err := Open(t.Context(), r.plan(following(3, c.after)), r.options)
		r.wantError(err, c.want, "undo the")
		r.run(following(3, c.before))
	}
}

// sharedTable is a table of one row, which is loaded again when its number of fields changes.
type sharedTable struct{ fields int }

func (s sharedTable) Schema() tuple.Schema {
	return tuple.Schema{{Name: "n", Type: tuple.Int}, {Name: "m", Type: tuple.Int}}[:s.fields]
}

func (sharedTable) Source() string     { return "the database" }
func (sharedTable) EmitsChanges() bool { return true }
func (sharedTable) Ack(uint64)         {}
func (sharedTable) Close() error       { return nil }
func (sharedTable) Size() int          { return 1 }
func (sharedTable) Release()           {}

func (s sharedTable) OpenShared(context.Context, plugins.SharedEnv) (plugins.SharedSource, error) {
	return s, nil
}

func (s sharedTable) Emit(_ context.Context, _ uint64, from []plugins.Position, _ plugins.Limit) ([]plugins.Emission, error) {
	emission := plugins.Emission{To: plugins.Position(fmt.Sprint(s.fields)), Progress: plugins.Finished}
	if offsetOf(from[0]) != s.fields {
		emission.Pieces = []plugins.Piece{s}
	}
	return []plugins.Emission{emission}, nil
}

func (s sharedTable) Decode(out plugins.Collector) error {
	changes := &plugins.Changes{Rows: tuple.NewChunk(s.Schema()), Keys: tuple.NewVector(tuple.String)}
	changes.Rows.Len = 1
	for _, column := range changes.Rows.Columns {
		column.AppendInt(7)
	}
	changes.Keys.AppendText([]byte("7"))
	return out.(plugins.ChangeCollector).EmitChanges(changes)
}

func TestATableThatIsLoadedAgainIsNeverSeenEmpty(t *testing.T) {
	r, out, _ := newRecomputeRig(t)
	table := new(sharedTable)
	r.plugins = append(r.plugins, plugins.SpoutType{
		Declaration: plugins.Declaration{Name: "shared"}, Configure: func(config.Value) plugins.Spout { return *table },
	})
	const yaml = `
spouts: {in: {type: shared}}
states: {total: {}}
sinks: {out: {type: tray}}
streams: {x: {from: in, operations: [project: [n], sink: out, persistent_aggregate: {state: total, aggregate: {sum: sum(n)}}]}}
`
	for _, table.fields = range []int{1, 2, 2} {
		r.wantState(r.run(yaml).View, "total", "[7]")
	}
	r.wantRows(out.rows(), []string{"[7,1]"})
}
