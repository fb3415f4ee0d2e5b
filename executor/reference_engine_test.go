package executor_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tridentctl/executor"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file"
	"tridentctl/plugins/fixed"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

var referenceSeeds = flag.Int("topologies", 200, "how many random topologies to compare with the reference evaluator")

func TestRandomTopologiesMatchTheReference(t *testing.T) {
	compared, cyclic := 0, 0
	for seed := range uint64(*referenceSeeds) {
		rows, sizes := 14, []int{1 + int(seed%5), 100}
		if seed%50 == 0 {
			rows, sizes = 4000, []int{2100}
		}
		s := newSketch(seed, rows)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dir := t.TempDir()
			table := mapped(s.states[0].rows, func(r record) string { return inJSON(r.values) + "\n" })
			if err := os.WriteFile(filepath.Join(dir, "table.jsonl"), []byte(strings.Join(table, "")), 0o644); err != nil {
				t.Fatal(err)
			}
			for _, size := range sizes {
				plan := s.plan(t, dir, size)
				want := evaluate(t, s, plan, size)
				runs := []executor.Options{{Workers: 1}, {Workers: 4}}
				if size < rows && size < 100 { // several batches, and none so large that the budget would cut it
					runs = append(runs, executor.Options{Workers: 2, Memory: 1})
				}
				for _, options := range runs {
					want.compare(t, plan, options)
					if compared++; hasBoltCycle(plan) {
						cyclic++
					}
				}
			}
		})
	}
	t.Logf("%d runs, %d of them with a cycle of bolts", compared, cyclic)
	if isWhole := !strings.Contains(flag.Lookup("test.run").Value.String(), "/"); isWhole && (compared < 3**referenceSeeds || cyclic == 0) {
		t.Error("the generator has stopped making useful topologies")
	}
}

func (s *sketch) plan(t *testing.T, dir string, size int) *topology.Plan {
	memory := plugins.SinkType{
		Declaration: plugins.Declaration{Name: "memory"},
		Configure:   func(config.Value) plugins.Sink { return &memorySink{} },
	}
	plan, diagnostics := topology.Load(filepath.Join(dir, "t.yaml"), []byte(s.yaml()), topology.Options{
		Registry: plugins.NewRegistry(append(aggregate.All(), fixed.Spout, file.Table, memory)...),
		Lookup:   func(string) (string, bool) { return strconv.Itoa(size), true },
	})
	for _, d := range diagnostics {
		if strings.HasPrefix(d.Message, "a cycle of batch groups") {
			t.Skip(d.Message)
		}
	}
	if plan == nil {
		t.Fatalf("%v\n%s", diagnostics, strings.Join(s.lines, "\n"))
	}
	return plan
}

func hasBoltCycle(plan *topology.Plan) bool {
	left := slices.Clone(plan.Bolts)
	for {
		i := slices.IndexFunc(left, func(b *topology.Bolt) bool {
			return !slices.ContainsFunc(b.Inputs, func(in topology.BoltInput) bool {
				return slices.ContainsFunc(left, func(from *topology.Bolt) bool { return from.ID == in.From })
			})
		})
		if i < 0 {
			return len(left) > 0
		}
		left = slices.Delete(left, i, i+1)
	}
}

// evaluation is what a sketch gives at one batch size.
type evaluation struct {
	*sketch
	size    int
	tasks   map[int]int // of the first processor made for each line
	groups  map[string]*topology.BatchGroup
	outputs map[*flow][][]record   // by batch
	history map[*keeper][][]record // after each batch
	written map[*keeper][]record
	sunk    map[string][]record
}

var lineOfNode = regexp.MustCompile(`:(\d+)\)$`)

func evaluate(t *testing.T, s *sketch, plan *topology.Plan, size int) *evaluation {
	e := &evaluation{
		sketch: s, size: size, tasks: map[int]int{}, groups: map[string]*topology.BatchGroup{}, outputs: map[*flow][][]record{},
		history: map[*keeper][][]record{}, written: map[*keeper][]record{}, sunk: map[string][]record{},
	}
	batches := map[*topology.BatchGroup]int{}
	for _, spout := range plan.Spouts {
		e.groups[spout.Name] = spout.Group
		batches[spout.Group] = max(batches[spout.Group], (len(s.spouts[spout.Name])+size-1)/size)
		if spout.Kind == topology.DRPCSpout {
			batches[spout.Group] = len(requests)
		}
		for _, n := range slices.Backward(spout.Group.Nodes) {
			if line, _ := strconv.Atoi(lineOfNode.FindStringSubmatch(n.Where)[1]); n.Tasks > 0 {
				e.tasks[line] = n.Tasks
			}
		}
	}
	defer func() {
		if cause := recover(); cause == (tooMany{}) {
			t.Skip("too many tuples")
		} else if cause != nil {
			panic(cause)
		}
	}()
	for _, f := range s.streams {
		for batch := range batches[e.groups[f.spout]] {
			records := f.source(e, batch)
			for _, apply := range f.steps {
				records = bounded(apply(e, batch, records))
			}
			e.outputs[f] = append(e.outputs[f], records)
		}
	}
	return e
}

// stateFor returns a state as a query sees it: with this batch's writes in the
// writer's own batch group, and from any other once the writer has caught up.
func (e *evaluation) stateFor(reader *flow, state *keeper, batch int) []record {
	switch history := e.history[state]; {
	case state.writer == nil:
		return state.rows
	case reader != nil && e.groups[reader.spout] == e.groups[state.writer.spout]:
		return history[batch]
	default:
		return history[len(history)-1]
	}
}

func (e *evaluation) compare(t *testing.T, plan *topology.Plan, options executor.Options) {
	must := func(err error) {
		if err != nil {
			t.Fatalf("%v\n%s", err, strings.Join(e.lines, "\n"))
		}
	}
	same := func(what string, got []string, want []record, fields []string) {
		wanted := mapped(want, func(r record) string { return inJSON(r.pick(fields)) })
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(wanted))) {
			must(fmt.Errorf("%s, with %d workers, a budget of %d and batches of %d:\n got %d: %.600s\nwant %d: %.600s", what, options.Workers, options.Memory, e.size,
				len(got), strings.Join(got, " "), len(wanted), strings.Join(wanted, " ")))
		}
	}
	engine, err := executor.Open(t.Context(), plan, options)
	must(err)
	defer func() { must(engine.Close()) }()
	must(engine.Run(t.Context()))
	for _, sink := range plan.Sinks {
		memory := sink.Plugin.(*memorySink)
		lines := strings.Split(memory.String(), "\n")
		memory.Reset()
		same(sink.Name, lines[:len(lines)-1], e.sunk[sink.Name], e.sinks[sink.Name])
	}
	for _, state := range e.states[1:] {
		_, rows, err := engine.Rows(state.name)
		must(err)
		var got []string
		for row := range rows.Len {
			got = append(got, string(rows.FormatArray(nil, row)))
		}
		same(state.name, got, e.stateFor(nil, state, 0), slices.Concat(state.key, state.values))
	}
	for _, f := range e.streams {
		for i := 0; f.isDRPC && i < len(requests); i++ {
			reply, err := engine.Query(t.Context(), f.spout, requests[i])
			must(err)
			var rows []json.RawMessage
			must(json.Unmarshal(reply, &rows))
			same(f.spout+" "+requests[i], mapped(rows, func(row json.RawMessage) string { return string(row) }), e.outputs[f][i], f.fields)
		}
	}
}

// memorySink keeps each tuple as a line.
type memorySink struct{ bytes.Buffer }

func (*memorySink) Bind(tuple.Schema) (plugins.Encoder, error) {
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for row := range tuples.Len {
			dst = append(tuples.FormatArray(dst, row), '\n')
		}
		return dst, nil
	}, nil
}

func (m *memorySink) Open(context.Context, plugins.SinkEnv) (plugins.SinkWriter, error) {
	return m, nil
}
func (*memorySink) Close() error { return nil }

func (m *memorySink) Deliver(_ context.Context, delivery plugins.Delivery) ([]byte, error) {
	_, err := m.Write(slices.Concat(delivery.Payload...))
	return nil, err
}
