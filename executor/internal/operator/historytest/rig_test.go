package historytest

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/operator"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file"
	"tridentctl/plugins/stdio"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const second = int64(time.Second)

// event is a tuple of either spout. An empty string or a v of 0 stands for nil.
type event struct {
	id, at, v int64 // at is in seconds
	k, s      string
}

// source returns a topology with the spouts a and b, the sinks out and late, and the given rest.
func source(delay int64, rest string) string {
	return fmt.Sprintf(`
spouts:
  a: &spout
    type: file
    path: in.jsonl
    fields: {id: int, at: time, v: int, k: string, s: string}
    watermark: {field: at, delay: %ds}
  b: *spout
sinks:
  out: {type: file, path: out.jsonl}
  late: {type: file, path: late.jsonl}
`, delay) + rest
}

// events returns n events, about perSecond a second, none more than disorder behind an earlier one.
func events(random *rand.Rand, n, keys int, perSecond float64, disorder int64) []event {
	list, clock := make([]event, n), -100.0 // through the epoch
	for i := range list {
		clock += random.ExpFloat64() / perSecond
		e := event{id: int64(i), at: int64(clock) - random.Int64N(disorder+1), v: random.Int64N(20) - 5}
		if key := random.IntN(keys + 1); key > 0 {
			e.k = strings.Repeat("long", key%7) + fmt.Sprint(key)
		}
		if text := random.IntN(8); text > 0 {
			e.s = fmt.Sprint("s", text)
		}
		list[i] = e
	}
	return list
}

func chunkOf(schema tuple.Schema, list []event) *tuple.Chunk {
	c := tuple.NewChunk(schema)
	c.Len = len(list)
	for row, e := range list {
		c.Columns[0].AppendInt(e.id)
		c.Columns[1].AppendInt(e.at * second)
		c.Columns[2].AppendInt(e.v)
		c.Columns[3].AppendText([]byte(e.k))
		c.Columns[4].AppendText([]byte(e.s))
		for i, isNil := range []bool{false, e.at == noTime, e.v == 0, e.k == "", e.s == ""} {
			if isNil {
				c.Columns[i].SetNil(row)
			}
		}
	}
	return c
}

const noTime = -1 << 30

// heavyPiece is worth an instance of its own.
type heavyPiece struct{ plugins.Piece }

func (heavyPiece) Size() int { return 1 << 20 }

// rig stands for the engine: it runs batches, and keeps their changes as the store would.
type rig struct {
	t       testing.TB
	text    string
	workers int
	budget  *memory.Budget
	now     int64
	edit    func(*pipeline.Batch) // if set, it may change each batch

	plan           *topology.Plan
	planned        string // the text of plan
	program        *pipeline.Program
	run            *pipeline.Run
	states         map[string]*state.Keyed
	operatorStates map[string]state.Table
	stored         map[string][][]byte
	written        map[string][]string // lines, by sink
	late           int64
}

func newRig(t testing.TB, text string, workers int) *rig {
	r := &rig{t: t, text: text, workers: workers, now: 1e9 * second, stored: map[string][][]byte{}, written: map[string][]string{}}
	r.restart()
	return r
}

var registry = plugins.NewRegistry(append(aggregate.All(), file.Spout, file.Sink, stdio.Sink, picky)...)

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// restart loads the topology and what is stored.
func (r *rig) restart() {
	plan := r.plan
	if r.text != r.planned {
		var diagnostics []config.Diagnostic
		if plan, diagnostics = topology.Load("t.yaml", []byte(r.text), topology.Options{Registry: registry}); plan == nil {
			r.t.Fatal(diagnostics)
		}
		r.planned = r.text
	}
	program := operator.NewProgram(plan.Groups[0], plan.OnError)
	r.plan, r.program, r.run = plan, program, program.NewRun(pipeline.Options{Workers: pipeline.NewWorkers(r.workers), Memory: r.budget, Stored: true})
	r.states, r.operatorStates = map[string]*state.Keyed{}, map[string]state.Table{}
	for _, stored := range plan.States {
		r.states[stored.Name] = state.NewKeyed(pipeline.StateLayout(stored))
		r.load(stored.Name, r.states[stored.Name].NewLoader().Load)
	}
	for _, descriptor := range program.Descriptors() {
		r.operatorStates[descriptor.Name] = descriptor.New()
		r.load(descriptor.Name, r.operatorStates[descriptor.Name].Load)
	}
}

func (r *rig) load(name string, load func([]byte) error) {
	for _, part := range r.stored[name] {
		lent := bytes.Clone(part)
		r.must(load(lent))
		clear(lent)
	}
}

func (r *rig) store(name string, parts ...[]byte) {
	for _, part := range parts {
		if len(part) > 0 {
			r.stored[name] = append(r.stored[name], bytes.Clone(part))
		}
	}
}

// compact replaces what is stored with a snapshot, and returns its size.
func (r *rig) compact() (size int) {
	clear(r.stored)
	for name, stored := range r.states {
		for shard := range state.Shards {
			r.store(name, stored.Encode(shard))
		}
	}
	for name, held := range r.operatorStates {
		r.store(name, held.Snapshot()...)
	}
	for _, parts := range r.stored {
		size += len(slices.Concat(parts...))
	}
	return size
}

// upset now and then compacts, restarts or both, about four times in the given number of batches.
func (r *rig) upset(random *rand.Rand, batches int) {
	if random.IntN(1+batches/4) == 0 {
		r.compact()
	}
	if random.IntN(1+batches/4) == 0 {
		if random.IntN(2) == 0 {
			r.compact()
		}
		r.restart()
	}
}

func (r *rig) State(s *topology.State) *state.Keyed          { return r.states[s.Name] }
func (r *rig) Report(*topology.Sink) *state.Keyed            { return nil }
func (r *rig) OperatorState(h *state.Descriptor) state.Table { return r.operatorStates[h.Name] }

// input is a batch of one spout.
type input struct {
	events []event
	ended  bool
}

func (r *rig) feed(list ...event) { r.must(r.batch(input{events: list}, input{})) }
func (r *rig) end()               { r.must(r.batch(input{ended: true}, input{ended: true})) }

func (r *rig) batch(a, b input) error {
	batch := pipeline.Batch{
		Context: context.Background(), Now: r.now,
		Input: map[*topology.Spout][]pipeline.Piece{}, Sources: map[*topology.Spout]pipeline.Source{},
	}
	for _, spout := range r.plan.Groups[0].Spouts {
		in := map[string]input{"a": a, "b": b}[spout.Name]
		batch.Sources[spout] = pipeline.Source{Partitions: []plugins.Partition{{Progress: plugins.Ready}}, Ended: in.ended}
		for piece := range slices.Chunk(in.events, max(5, len(in.events)/5)) {
			batch.Input[spout] = append(batch.Input[spout], pipeline.Piece{Piece: heavyPiece{plugins.Tuples(chunkOf(spout.Node.Schema, piece))}})
		}
	}
	if r.edit != nil {
		r.edit(&batch)
	}
	if err := r.run.Prepare(batch); err != nil {
		return err
	}
	if err := r.run.Apply(r); err != nil {
		return err
	}
	r.commit()
	return nil
}

func (r *rig) commit() {
	for _, change := range r.run.Changes() {
		for shard := range state.Shards {
			r.store(change.State.Name, change.Delta.Encoded(shard))
		}
	}
	for _, change := range r.run.OperatorChanges() {
		r.store(change.Descriptor.Name, change.Parts...)
	}
	for _, output := range r.run.Outputs() {
		r.written[output.Sink.Name] = append(r.written[output.Sink.Name], linesOf(slices.Concat(output.Parts...))...)
	}
	r.late += r.run.Counts().Late
}

func linesOf(text []byte) []string {
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
}

// take returns the lines written to a sink since it was last called.
func (r *rig) take(sink string) []string {
	defer delete(r.written, sink)
	return r.written[sink]
}

// object returns a JSON line, given names and values in turn.
func object(members ...any) string {
	var fields []string
	for pair := range slices.Chunk(members, 2) {
		value, _ := json.Marshal(pair[1])
		fields = append(fields, fmt.Sprintf("%q:%s", pair[0], value))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func orNil[T comparable](x T) any {
	if x == *new(T) {
		return nil
	}
	return x
}

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

func wantLines(t testing.TB, what string, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Fatalf("%s: %d lines, want %d; from line %d\n got %q\nwant %q", what, len(got), len(want), i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
}

func pickOne[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

var effort = flag.Uint64("effort", 1, "multiplies the number of seeds")

func eachSeed(t *testing.T, seeds uint64, test func(t *testing.T, random *rand.Rand)) {
	for seed := range seeds * *effort {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}
