package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

func TestAQuerySeesWholeDurableBatches(t *testing.T) {
	r := newRig(t)
	const yaml = `
spouts: {in: {type: sequence, count: 60000, batch_size: 500}}
states: {counts: {}}
streams:
  count:
    from: in
    operations:
      - each: {k: n % 500}
      - group_by: [k]
      - persistent_aggregate: {state: counts, aggregate: {count: count()}}
  spread:
    drpc: spread
    operations:
      - state_query: {state: counts, scan: true}
      - aggregate: {least: min(count), most: max(count)}
`
	e, stop := r.start(yaml)
	ask := func(v *View) (least, most int) {
		reply, err := v.Query(t.Context(), "spread", "")
		r.must(err)
		if _, err := fmt.Sscanf(strings.ReplaceAll(string(reply), "null", "0"), "[[%d,%d]]", &least, &most); err != nil || least != most {
			t.Fatalf("the reply is %s", reply)
		}
		return least, most
	}
	for seen := 0; seen < 120; {
		seen, _ = ask(e.View)
		stored, err := Inspect(t.Context(), r.plan(yaml), r.options.StateDir)
		r.must(err)
		if onDisk, _ := ask(stored); onDisk < seen {
			t.Fatalf("a query saw batch %d when the store had %d", seen, onDisk)
		}
	}
	if _, err := e.Query(t.Context(), "nope", ""); !errors.Is(err, ErrUnknownFunction) || !strings.Contains(err.Error(), "the topology has: ") {
		t.Errorf("an unknown function gave %v", err)
	}
	r.must(stop())
}

func TestAGroupWaitsForTheStateThatItQueries(t *testing.T) {
	for _, endless := range []bool{false, true} {
		r, source := newRig(t), newShelf(map[string][]int64{"a": upTo(1, 50)})
		source.endless = endless
		r.spout("shelf", source)
		out := r.tray("tray")
		r.start(`
spouts:
  asks: {type: fixed, fields: {k: int}, rows: [0]}
  in: {type: shelf, batch_size: 1}
states: {counts: {}}
sinks: {out: {type: tray}}
streams:
  ask: {from: asks, operations: [{state_query: counts}, {sink: out}]}
  count:
    from: in
    operations:
      - each: {k: n * 0}
      - group_by: [k]
      - persistent_aggregate: {state: counts, aggregate: {count: count()}}
`)
		r.eventually("the answer", func() bool { return len(out.rows()) > 0 })
		r.wantRows(out.rows(), []string{"[0,50]"})
	}
}

func TestATableIsReloadedWhenItChanges(t *testing.T) {
	r := newRig(t)
	write := func(text string) { r.must(os.WriteFile(r.dir+"/names.csv", []byte(text), 0o644)) }
	write("name,id\nAnn,1\n")
	e := r.open(`
states: {names: {type: table, path: names.csv, key: [id], fields: {name: string, id: int}}}
streams:
  name: {drpc: name, operations: [{map: {id: int(args)}}, {state_query: names}]}
`)
	want := func(want string) {
		t.Helper()
		if reply, err := e.Query(t.Context(), "name", "1"); err != nil || string(reply) != want {
			t.Errorf("got %s, %v; want %s", reply, err, want)
		}
	}
	want(`[[1,"Ann"]]`)
	write("name,id\nBeatrix,1\n")
	want(`[[1,"Beatrix"]]`)
	write("name,id\nCy,one\n")
	want(`[[1,"Beatrix"]]`)
	want(`[[1,"Beatrix"]]`)
	if logged := r.logged.take(); strings.Count(logged, "keeps its earlier rows") != 1 || !strings.Contains(logged, "names.csv:2") {
		t.Errorf("the log is:\n%s", logged)
	}
	write("name,id\nDot,1\nAl,0\n")
	r.wantState(e.View, "names", `[0,"Al"][1,"Dot"]`)
}

// flakyFunction fails every third call, and otherwise gives each tuple once.
type flakyFunction struct{ calls atomic.Int64 }

func (*flakyFunction) Schema() tuple.Schema { return nil }
func (*flakyFunction) Close() error         { return nil }

func (f *flakyFunction) OpenTask(context.Context, plugins.FunctionEnv) (plugins.FunctionTask, error) {
	return f, nil
}

func (f *flakyFunction) Apply(_ context.Context, in *tuple.Chunk, out plugins.Results) error {
	if f.calls.Add(1)%3 == 0 {
		return errOutage
	}
	for row := range in.Len {
		out.Add(row)
	}
	return nil
}

func TestAFailureAfterAChangeIsUndone(t *testing.T) {
	for _, ephemeral := range []bool{false, true} {
		r := newRig(t)
		if r.options.segmentBytes = 1; ephemeral {
			r.options.StateDir = ""
		}
		r.plugins = append(r.plugins, plugins.FunctionType{
			Declaration: plugins.Declaration{Name: "flaky"},
			Configure:   func(config.Value, tuple.Schema) plugins.Function { return new(flakyFunction) },
		})
		r.tray("tray")
		e := r.run(totalling("{type: sequence, count: 40, batch_size: 2}") + "      - function: {type: flaky}\n")
		r.wantState(e.View, "total", "[40,780]")
		if e.Summary().Retries == 0 {
			t.Error("nothing was retried")
		}
	}
}

func TestAClosedViewReadsStateThatIsOnDisk(t *testing.T) {
	r := newRig(t)
	r.options.Memory = 1
	const yaml = `
spouts: {in: {type: sequence, count: 3000, batch_size: 1000}}
states: {counts: {}}
streams:
  count: {from: in, operations: [group_by: [n], persistent_aggregate: {state: counts, aggregate: {count: count()}}]}
  one: {drpc: one, operations: [state_query: {state: counts, key: [int(args)]}, project: [count]]}
`
	e := r.run(yaml)
	stored, err := InspectWithin(t.Context(), r.plan(yaml), r.options.StateDir, 1)
	r.must(err)
	r.must(stored.Close())
	for _, v := range []*View{e.View, stored} {
		_, rows, err := v.Rows("counts")
		r.must(err)
		reply, err := v.Query(t.Context(), "one", "7")
		r.must(err)
		if info := v.States()[0]; rows.Len != 3000 || info.Keys != 3000 || string(reply) != "[[1]]" {
			t.Errorf("%d rows, the reply %s, and %+v", rows.Len, reply, info)
		}
	}
}
