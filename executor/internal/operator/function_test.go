package operator_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"tridentctl/executor/internal/operator"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/sequence"
	"tridentctl/plugins/stdio"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// numbering is a TaskFunction that remembers. For n it gives n%3 results, last row
// first, each with its task and how many tuples that had seen. It rejects n = 5.
type numbering struct{ task, seen int64 }

func (numbering) Schema() tuple.Schema {
	return tuple.Schema{{Name: "task", Type: tuple.Int}, {Name: "seen", Type: tuple.Int}, {Name: "copy", Type: tuple.Int}}
}

func (numbering) OpenTask(_ context.Context, env plugins.FunctionEnv) (plugins.FunctionTask, error) {
	return &numbering{task: int64(env.Task)}, nil
}

func (f *numbering) Close() error { return nil }

func (f *numbering) Apply(_ context.Context, in *tuple.Chunk, out plugins.Results) error {
	for row, n := range slices.Backward(in.Columns[0].Ints) {
		for nth := range n % 3 {
			result := out.Add(row)
			result[0].AppendInt(f.task)
			result[1].AppendInt(f.seen + int64(row))
			result[2].AppendInt(nth)
		}
		if n == 5 {
			out.Reject(row, errors.New("five is unlucky"))
		}
	}
	f.seen += int64(in.Len)
	return nil
}

// functionRig runs a stream of numbers through some operations, one of them the function `f`.
type functionRig struct {
	plan    *topology.Plan
	program *pipeline.Program
}

func newFunctionRig(t *testing.T, f plugins.Function, onError, operations string) functionRig {
	t.Helper()
	registry := plugins.NewRegistry(sequence.Spout, stdio.Sink, plugins.FunctionType{
		Declaration: plugins.Declaration{Name: "f"},
		Configure:   func(config.Value, tuple.Schema) plugins.Function { return f },
	})
	source := fmt.Sprintf("{on_error: %s, spouts: {numbers: {type: sequence}}, streams: {s: {from: numbers, operations: [%s]}}}", onError, operations)
	plan, diagnostics := topology.Load("t.yaml", []byte(source), topology.Options{Registry: registry})
	if plan == nil {
		t.Fatal(diagnostics)
	}
	program := operator.NewProgram(plan.Groups[0], plan.OnError)
	if err := program.Open(t.Context(), slog.Default()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = program.Close() })
	program.StartAt(1)
	return functionRig{plan, program}
}

// batch runs the numbers from start to end, and returns what stdout is owed.
func (r functionRig) batch(ctx context.Context, workers int, txid uint64, start, end int64) (string, error) {
	var pieces []pipeline.Piece
	for ; start < end; start += 1500 {
		chunk := tuple.NewChunk(r.plan.Spouts[0].Node.Schema)
		for n := start; n < min(start+1500, end); n++ {
			chunk.Columns[0].AppendInt(n)
			chunk.Len++
		}
		pieces = append(pieces, pipeline.Piece{Piece: plugins.Tuples(chunk)})
	}
	run := r.program.NewRun(pipeline.Options{Workers: pipeline.NewWorkers(workers), Log: slog.Default()})
	err := run.Prepare(pipeline.Batch{Context: ctx, Txid: txid, Input: map[*topology.Spout][]pipeline.Piece{r.plan.Spouts[0]: pieces}})
	if err == nil {
		err = run.Apply(freshStates{})
	}
	var text []byte
	for _, output := range run.Outputs() {
		text = append(text, slices.Concat(output.Parts...)...)
	}
	return string(text), err
}

func TestFunctionTasksSeeTuplesInOrderWhateverTheWorkers(t *testing.T) {
	const batches, rows, tasks = 3, 40_000, 4
	var want strings.Builder
	var seen [tasks]int
	for n := range batches * rows {
		task := (31 + n) % tasks // Java's hash of [n]
		for nth := 0; nth < n%3 && n != 5; nth++ {
			fmt.Fprintf(&want, `{"n":%d,"task":%d,"seen":%d,"copy":%d}`+"\n", n, task, seen[task], nth)
		}
		seen[task]++
	}
	for _, workers := range []int{1, 2, 5} {
		rig := newFunctionRig(t, numbering{}, "skip", "{partition_by: [n]}, {function: {type: f}}, {parallelism: 4}, {sink: stdout}")
		var got [batches]string
		var running sync.WaitGroup
		for i := int64(batches - 1); i >= 0; i-- {
			running.Go(func() {
				var err error
				if got[i], err = rig.batch(t.Context(), workers, uint64(i+1), i*rows, (i+1)*rows); err != nil {
					t.Error(err)
				}
			})
		}
		if running.Wait(); strings.Join(got[:], "") != want.String() {
			t.Errorf("%d workers gave\n%.300s\nwant\n%.300s", workers, got[0], &want)
		}
	}
}

func TestFunctionStopsWaitingForItsTurnWhenGivenUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newFunctionRig(t, numbering{}, "fail", "{function: {type: f}}").batch(ctx, 1, 2, 0, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFunctionRejectionsFollowOnError(t *testing.T) {
	const last = "{function: {type: f}}" // nothing reads its results
	_, err := newFunctionRig(t, numbering{}, "fail", last).batch(t.Context(), 1, 1, 0, 9)
	if bad, ok := errors.AsType[*plugins.BadRecord](err); !ok || bad.Record != `{"n":5}` {
		t.Errorf("got %v", err)
	}
	got, err := newFunctionRig(t, numbering{}, "stdout", last).batch(t.Context(), 1, 1, 0, 9)
	if want := `{"error":"five is unlucky","where":"stream \"s\", function (t.yaml:1)","record":"{\"n\":5}"}` + "\n"; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func pureOfFloats(each func(out plugins.Results, row int, n int64)) plugins.Function {
	return plugins.Pure(tuple.Schema{{Name: "x", Type: tuple.Float}}, func(in *tuple.Chunk, out plugins.Results) error {
		for row, n := range in.Columns[0].Ints {
			each(out, row, n)
		}
		return nil
	})
}

func TestPureFunctionReplacesAField(t *testing.T) {
	root := pureOfFloats(func(out plugins.Results, row int, n int64) { out.Add(row)[0].AppendFloat(math.Sqrt(float64(n))) })
	got, err := newFunctionRig(t, root, "skip", "{each: {m: n}}, {function: {type: f, input: n, output: {n: float}}}, {sink: stdout}").
		batch(t.Context(), 1, 1, -1, 3)
	if want := "{\"n\":0,\"m\":0}\n{\"n\":1,\"m\":1}\n{\"n\":1.4142135623730951,\"m\":2}\n"; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFunctionThatBreaksItsContractFailsTheBatch(t *testing.T) {
	for want, each := range map[string]func(plugins.Results, int, int64){
		`added 2 results, but 0 values of field "x"`: func(out plugins.Results, row int, _ int64) { out.Add(row) },
		"not among the 2":                   func(out plugins.Results, _ int, _ int64) { out.Add(-1)[0].AppendFloat(1) },
		"(t.yaml:1): the function panicked": func(plugins.Results, int, int64) { panic("oops") },
	} {
		_, err := newFunctionRig(t, pureOfFloats(each), "skip", "{function: {type: f}}, {sink: stdout}").batch(t.Context(), 1, 1, 0, 2)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPureFunctionAfterAStatefulNodeKeepsOrderAndRejects(t *testing.T) {
	root := pureOfFloats(func(out plugins.Results, row int, n int64) { out.Add(row)[0].AppendFloat(math.Sqrt(float64(n))) })
	const rows = 20_000
	for _, ending := range []string{"", ", {project: [n]}, {sink: stdout}"} {
		want := `{"error":"field \"x\": NaN is not a finite number","where":"stream \"s\", function (t.yaml:1)","record":"{\"n\":-1}"}` + "\n"
		if ending != "" {
			var lines strings.Builder
			for n := range rows {
				fmt.Fprintf(&lines, `{"n":%d}`+"\n", n)
			}
			want = lines.String() + want
		}
		got, err := newFunctionRig(t, root, "stdout", "{dedupe: {key: [n]}}, {function: {type: f}}"+ending).batch(t.Context(), 3, 1, -1, rows)
		if err != nil || got != want {
			t.Errorf("got %.300s, %v", got, err)
		}
	}
}

// freshStates gives each node's operator state as it is in a new topology.
type freshStates map[*state.Descriptor]state.Table

func (freshStates) State(*topology.State) *state.Keyed { return nil }
func (freshStates) Report(*topology.Sink) *state.Keyed { return nil }

func (s freshStates) OperatorState(d *state.Descriptor) state.Table {
	if s[d] == nil {
		s[d] = d.New()
	}
	return s[d]
}
