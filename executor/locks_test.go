package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// gate is a remote state and a function, whose calls wait until the test gives their outcome.
type gate struct {
	*directory
	entered chan struct{}
	outcome chan error
}

func (g *gate) pass(ctx context.Context) error {
	select {
	case g.entered <- struct{}{}:
		return <-g.outcome
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) NewReader() (plugins.StateReader, error) { return g, nil }

func (g *gate) Lookup(ctx context.Context, _ *tuple.Chunk) (plugins.Answer, error) {
	return plugins.Answer{Values: tuple.NewChunk(directorySchema[:1])}, g.pass(ctx)
}

type gateFunction struct{ gate *gate }

func (gateFunction) Schema() tuple.Schema { return nil }

func (f gateFunction) Apply(in *tuple.Chunk, out plugins.Results) error {
	for row := range in.Len {
		out.Add(row)
	}
	return f.gate.pass(context.Background())
}

// lockRig runs two batch groups, whose spouts are a and b.
type lockRig struct {
	*rig
	engine *Engine
	yaml   string
	stop   func() error
	a, b   *shelf
	gate   *gate
}

const (
	sumOfA   = "persistent_aggregate: {state: sa, aggregate: {sum: sum(n)}}"
	lookUp   = "state_query: {state: far, key: [1]}"
	callUser = "function: {type: gate}"
)

// startLockRig takes the operations of a's stream, and those of the DRPC function "slow".
func startLockRig(t *testing.T, operations, slow string) *lockRig {
	r := &lockRig{rig: newRig(t), a: endlessShelf(map[string][]int64{"p": {}}), b: endlessShelf(map[string][]int64{"p": {}})}
	r.addGate()
	r.options.segmentBytes = 1
	r.spout("a", r.a)
	r.spout("b", r.b)
	r.yaml = `
batch: {interval: 0s}
spouts: {a: {type: a}, b: {type: b}}
states: {far: {type: far}, sa: {}, sb: {}}
streams:
  sa: {from: a, operations: [` + operations + `]}
  sb: {from: b, operations: [dedupe: {key: [n]}, persistent_aggregate: {state: sb, aggregate: {total: sum(n)}}]}
  both: {drpc: both, operations: [state_query: sa, state_query: sb, project: [sum, total]]}
  slow: {drpc: slow, operations: [` + slow + `]}
`
	r.engine, r.stop = r.start(r.yaml)
	t.Cleanup(func() { close(r.gate.outcome) })
	return r
}

func (r *lockRig) addGate() {
	r.gate = &gate{new(directory), make(chan struct{}), make(chan error)}
	r.plugins = append(r.plugins,
		plugins.StateType{Declaration: plugins.Declaration{Name: "far"}, Configure: func(config.Value) plugins.State { return r.gate }},
		plugins.FunctionType{Declaration: plugins.Declaration{Name: "gate"}, Configure: func(config.Value, tuple.Schema) plugins.Function { return gateFunction{r.gate} }},
	)
}

func (r *lockRig) awaitSums(want string) {
	r.t.Helper()
	r.eventually("the reply "+want, func() bool {
		reply, err := r.engine.Query(r.t.Context(), "both", "")
		r.must(err)
		return string(reply) == want
	})
}

func (r *lockRig) answerCall(outcome error) {
	<-r.gate.entered
	r.gate.outcome <- outcome
}

func (r *lockRig) query(ctx context.Context, args string) <-chan string {
	replies := make(chan string, 1)
	go func() {
		reply, err := r.engine.Query(ctx, "slow", args)
		replies <- fmt.Sprint(string(reply), err)
	}()
	return replies
}

func TestACallThatHangsInABatchHoldsUpNobodyElse(t *testing.T) {
	for _, operations := range []string{
		"dedupe: {key: [n]}, " + lookUp + ", " + sumOfA,
		"dedupe: {key: [n]}, " + sumOfA + ", " + lookUp,
		sumOfA + ", " + callUser,
		"state_query: sb, " + lookUp + ", " + sumOfA,
	} {
		t.Run(operations, func(t *testing.T) {
			r := startLockRig(t, operations, "state_query: sa")
			r.a.add("p", 1)
			r.answerCall(nil)
			r.awaitSums("[[1,null]]")

			r.a.add("p", 10)
			<-r.gate.entered
			for n := range int64(30) {
				r.b.add("p", n+1)
				r.awaitSums(fmt.Sprintf("[[1,%d]]", (n+1)*(n+2)/2))
			}
			r.wantState(r.engine.View, "sa", "[1]")
			r.gate.outcome <- nil
			r.awaitSums("[[11,465]]")

			// The compaction that fell due meanwhile is made now, and loses nothing.
			r.must(errors.Join(r.engine.catalog.CompactIfDue(), r.engine.log.Store().AwaitCompaction(), r.stop()))
			if report, err := store.Verify(vfs.OS{}, r.options.StateDir, nil); err != nil || report.SnapshotBytes == 0 {
				t.Errorf("there was no compaction: %v, %v", report, err)
			}
			r.engine, r.stop = r.start(r.yaml)
			r.b.add("p", 30, 35)
			r.awaitSums("[[11,500]]")
		})
	}
}

func TestAFailedBatchLeavesTheTablesOfOtherGroupsAlone(t *testing.T) {
	r := startLockRig(t, "dedupe: {key: [n]}, "+sumOfA+", "+lookUp, "state_query: sa")
	r.b.add("p", 5)
	r.awaitSums("[[null,5]]")
	before := r.rowsObject("sb")
	r.a.add("p", 1)
	r.answerCall(errOutage)
	<-r.gate.entered
	r.awaitSums("[[null,5]]")
	r.gate.outcome <- nil
	r.awaitSums("[[1,5]]")
	if r.rowsObject("sb") != before {
		t.Error("the other group's state was loaded again")
	}
}

func (r *lockRig) rowsObject(name string) (object *state.Keyed) {
	i := slices.IndexFunc(r.engine.plan.States, func(s *topology.State) bool { return s.Name == name })
	r.eventually("a free table", func() bool {
		r.engine.catalog.State(r.engine.plan.States[i]).TryRead(func(rows *state.Keyed) { object = rows })
		return object != nil
	})
	return object
}

func TestACallThatHangsInAQueryHoldsUpNoCommit(t *testing.T) {
	r := startLockRig(t, sumOfA, "state_query: sa, "+lookUp+", project: [sum]")
	r.a.add("p", 1)
	r.awaitSums("[[1,null]]")
	replies := r.query(t.Context(), "")
	<-r.gate.entered
	r.a.add("p", 2)
	r.awaitSums("[[3,null]]")
	r.gate.outcome <- nil
	if reply := <-replies; reply != "[[1]]<nil>" {
		t.Errorf("the reply is %s", reply)
	}
}

func TestAQuerySeesOneMomentOnBothSidesOfACall(t *testing.T) {
	r := startLockRig(t, sumOfA, "state_query: sa, each: {before: sum}, "+callUser+", state_query: sa, project: [before, sum]")
	r.a.add("p", 1)
	r.awaitSums("[[1,null]]")
	replies := r.query(t.Context(), "")
	for _, sums := range []string{"[[3,null]]", "[[5,null]]"} {
		<-r.gate.entered
		r.a.add("p", 2)
		r.awaitSums(sums)
		r.gate.outcome <- nil
	}
	if reply := <-replies; reply != "[[3,3]]<nil>" {
		t.Errorf("the reply is %s", reply)
	}
}

func TestASlowScanHoldsUpNoCommitAndStopsWithItsCaller(t *testing.T) {
	r := newRig(t)
	source := endlessShelf(map[string][]int64{"p": upTo(1, 100_000)})
	r.spout("shelf", source)
	e, _ := r.start(`
spouts: {in: {type: shelf}}
states: {seen: {}}
streams:
  keep: {from: in, operations: [partition_persist: {state: seen, key: [n]}]}
  slow: {drpc: slow, operations: [explode: {w: words(args)}, state_query: {state: seen, scan: true}, filter: string(n) contains w, aggregate: {hits: count()}]}
`)
	r.eventually("the first rows", func() bool { return e.Summary().Rows == 100_000 })
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := e.Query(ctx, "slow", strings.Repeat("x ", 500_000)) // hours of work
		ended <- err
	}()
	for n := int64(100_001); n <= 100_020; n++ {
		source.add("p", n)
		r.eventually("a commit", func() bool { return e.Summary().Rows == n })
	}
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the scan ended with %v", err)
	}
}
