package operator

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/fixed"
	"tridentctl/plugins/stdio"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const (
	sec = int64(time.Second)
	// rigEpoch is the clock when a rig starts: 2030-01-01.
	rigEpoch = 1893456000 * sec
)

// timedEvent is a tuple of a rig's spouts. A negative value stands for nil.
type timedEvent struct {
	partition string
	key       string
	at, value int64
}

// windowRig runs a topology's one batch group without the executor.
type windowRig struct {
	t        testing.TB
	plan     *topology.Plan
	program  *pipeline.Program
	run      *pipeline.Run
	workers  int
	states   map[*state.Descriptor]state.Table
	log      map[*state.Descriptor][][]byte
	warnings bytes.Buffer
	now      int64
	late     int64
}

// rigTopology puts operations after a spout with the given watermark options.
func rigTopology(watermark string, operations ...string) string {
	return `
spouts:
  events: {type: fixed, rows: [], fields: {k: string, at: time, v: int}, watermark: {field: at, ` + watermark + `}}
sinks:
  late: {type: stdout, format: jsonl}
streams:
  s:
    from: events
    operations:
      - ` + strings.Join(operations, "\n      - ") + `
      - sink: stdout
`
}

func newWindowRig(t testing.TB, source string, workers int) *windowRig {
	t.Helper()
	registry := plugins.NewRegistry(append(aggregate.All(), fixed.Spout, stdio.Sink)...)
	plan, diagnostics := topology.Load("t.yaml", []byte(source), topology.Options{Registry: registry})
	if plan == nil {
		t.Fatalf("%s\n%v", source, diagnostics)
	}
	r := &windowRig{t: t, plan: plan, workers: workers, now: rigEpoch, log: map[*state.Descriptor][][]byte{}}
	r.program = NewProgram(r.plan.Groups[0], r.plan.OnError)
	r.restart()
	return r
}

func (r *windowRig) State(*topology.State) *state.Keyed            { return nil }
func (r *windowRig) Report(*topology.Sink) *state.Keyed            { return nil }
func (r *windowRig) OperatorState(h *state.Descriptor) state.Table { return r.states[h] }

// restart forgets all but the log.
func (r *windowRig) restart() {
	r.run = r.newRun()
	r.states = map[*state.Descriptor]state.Table{}
	for _, h := range r.program.Descriptors() {
		r.states[h] = h.New()
		for _, part := range r.log[h] {
			if err := r.states[h].Load(bytes.Clone(part)); err != nil {
				r.t.Fatalf("loading %s: %v", h.Name, err)
			}
		}
	}
}

func (r *windowRig) newRun() *pipeline.Run {
	return r.program.NewRun(pipeline.Options{Workers: pipeline.NewWorkers(r.workers), Stored: true, Log: slog.New(slog.NewTextHandler(&r.warnings, nil))})
}

// compact replaces the log with snapshots, and returns their size.
func (r *windowRig) compact() (size int) {
	for h, held := range r.states {
		r.log[h] = held.Snapshot()
		size += len(bytes.Join(r.log[h], nil))
	}
	return size
}

// due returns the earliest clock time at which a table wants a batch, or 0.
func (r *windowRig) due() (earliest int64) {
	for _, held := range r.states {
		if due := held.Due(); due != 0 && (earliest == 0 || due < earliest) {
			earliest = due
		}
	}
	return earliest
}

// heavyPiece is worth an instance of its own.
type heavyPiece struct {
	plugins.Piece
	chunk *tuple.Chunk
}

func (heavyPiece) Size() int { return pipeline.InstanceCost }

func eventPieces(events []timedEvent, rowsInPiece int) (pieces []pipeline.Piece) {
	var chunk *tuple.Chunk
	for i, e := range events {
		if i == 0 || e.partition != events[i-1].partition || chunk.Len == rowsInPiece {
			chunk = tuple.NewChunk(tuple.Schema{{Type: tuple.String}, {Type: tuple.Time}, {Type: tuple.Int}})
			pieces = append(pieces, pipeline.Piece{Piece: heavyPiece{plugins.Tuples(chunk), chunk}, Partition: e.partition})
		}
		chunk.Columns[0].AppendText([]byte(e.key))
		chunk.Columns[1].AppendInt(e.at)
		if chunk.Columns[2].AppendInt(e.value); e.value < 0 {
			chunk.Columns[2].SetNil(chunk.Len)
		}
		if e.at == eventtime.Min {
			chunk.Columns[1].SetNil(chunk.Len)
		}
		chunk.Len++
	}
	return pieces
}

// caughtUp lists partitions of endless input.
func caughtUp(ids ...string) (source pipeline.Source) {
	for _, id := range ids {
		source.Partitions = append(source.Partitions, plugins.Partition{ID: id, Progress: plugins.CaughtUp})
	}
	return source
}

// try runs a batch, and returns each sink's lines.
func (r *windowRig) try(input map[*topology.Spout][]pipeline.Piece, sources map[*topology.Spout]pipeline.Source) (map[string][]string, error) {
	if err := r.run.Prepare(pipeline.Batch{Context: context.Background(), Now: r.now, Input: input, Sources: sources}); err != nil {
		return nil, err
	}
	if err := r.run.Apply(r); err != nil {
		return nil, err
	}
	r.late += r.run.Counts().Late
	for _, change := range r.run.OperatorChanges() {
		for _, part := range change.Parts {
			r.log[change.Descriptor] = append(r.log[change.Descriptor], bytes.Clone(part))
		}
	}
	lines := map[string][]string{}
	for _, output := range r.run.Outputs() {
		lines[output.Sink.Name] = strings.Fields(string(bytes.Join(output.Parts, nil)))
	}
	return lines, nil
}

func (r *windowRig) tryEvents(source pipeline.Source, events ...timedEvent) (map[string][]string, error) {
	spout := r.plan.Spouts[0]
	return r.try(map[*topology.Spout][]pipeline.Piece{spout: eventPieces(events, 7)}, map[*topology.Spout]pipeline.Source{spout: source})
}

// feed runs a batch of the first spout.
func (r *windowRig) feed(source pipeline.Source, events ...timedEvent) map[string][]string {
	r.t.Helper()
	lines, err := r.tryEvents(source, events...)
	if err != nil {
		r.t.Fatal(err)
	}
	return lines
}

// warned returns what was logged since it was last called.
func (r *windowRig) warned() string {
	defer r.warnings.Reset()
	return r.warnings.String()
}
