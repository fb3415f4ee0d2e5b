package executor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file"
	"tridentctl/plugins/fixed"
	"tridentctl/plugins/sequence"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

var (
	numberSchema = tuple.Schema{{Name: "n", Type: tuple.Int}}
	errOutage    = plugins.Temporary(errors.New("connection lost"))
)

// shelf is a partitioned source of numbers. A position is how many have been read.
type shelf struct {
	mu         sync.Mutex
	partitions map[string][]int64
	endless    bool
	wake       func()
	// most, if set, bounds each emission further. decoding, if set, may fail a piece.
	most     func() int
	decoding func(numbers []int64) error
}

func newShelf(partitions map[string][]int64) *shelf { return &shelf{partitions: partitions} }

func upTo(from, to int64) (numbers []int64) {
	for n := from; n <= to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func (s *shelf) add(partition string, numbers ...int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.partitions[partition] = append(s.partitions[partition], numbers...)
	if s.wake != nil {
		s.wake()
	}
}

func offsetOf(p plugins.Position) int {
	n, _ := strconv.Atoi(string(p))
	return n
}

func (s *shelf) progressAt(id string, offset int) plugins.Progress {
	switch {
	case offset < len(s.partitions[id]):
		return plugins.Ready
	case s.endless:
		return plugins.CaughtUp
	}
	return plugins.Finished
}

func (s *shelf) Partitions(_ context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	listing := plugins.Listing{Endless: s.endless}
	for _, id := range slices.Sorted(maps.Keys(s.partitions)) {
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: id, Progress: s.progressAt(id, offsetOf(positions[id]))})
	}
	for id := range positions {
		if s.partitions[id] == nil {
			listing.Forget = append(listing.Forget, id)
		}
	}
	return listing, nil
}

func (s *shelf) Emit(_ context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, end := offsetOf(from), len(s.partitions[id])
	if limit.Rows > 0 {
		end = min(end, start+limit.Rows)
	}
	if s.most != nil {
		end = min(end, start+s.most())
	}
	return plugins.Emission{
		Pieces: []plugins.Piece{numbersPiece{s.partitions[id][start:end], s.decoding}},
		To:     plugins.Position(strconv.Itoa(end)), Progress: s.progressAt(id, end),
	}, nil
}

func (s *shelf) Replay(_ context.Context, id string, from, to plugins.Position) ([]plugins.Piece, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return []plugins.Piece{numbersPiece{s.partitions[id][offsetOf(from):offsetOf(to)], s.decoding}}, nil
}

func (*shelf) Schema() tuple.Schema { return numberSchema }
func (*shelf) Close() error         { return nil }

func (s *shelf) OpenPartitions(_ context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wake = env.Wake
	return s, nil
}

// opaqueShelf is a shelf that cannot replay.
type opaqueShelf struct{ shelf *shelf }

func (opaqueShelf) Schema() tuple.Schema { return numberSchema }

func (o opaqueShelf) OpenOpaque(ctx context.Context, env plugins.SpoutEnv) (plugins.OpaqueSource, error) {
	return o.shelf.OpenPartitions(ctx, env)
}

type numbersPiece struct {
	numbers  []int64
	decoding func([]int64) error
}

func (p numbersPiece) Size() int { return 8 * len(p.numbers) }
func (p numbersPiece) Release()  {}

func (p numbersPiece) Decode(out plugins.Collector) error {
	if p.decoding != nil {
		if err := p.decoding(p.numbers); err != nil {
			return err
		}
	}
	chunk := tuple.NewChunk(numberSchema)
	chunk.Len = len(p.numbers)
	chunk.Columns[0].Resize(chunk.Len)
	copy(chunk.Columns[0].Ints, p.numbers)
	return out.Emit(chunk)
}

// tray is a sink that keeps each delivery's rows, as JSON arrays.
type tray struct {
	mu         sync.Mutex
	deliveries [][]string
	env        plugins.SinkEnv
	before     func(t *tray, rows []string) error // may refuse a delivery
}

func (*tray) Bind(tuple.Schema) (plugins.Encoder, error) {
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for i := range tuples.Len {
			dst = append(tuples.FormatArray(dst, i), '\n')
		}
		return dst, nil
	}, nil
}

func (t *tray) Open(_ context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	t.env = env
	return t, nil
}

func (t *tray) Deliver(_ context.Context, d plugins.Delivery) ([]byte, error) {
	rows := strings.Split(strings.TrimSuffix(string(bytes.Join(d.Payload, nil)), "\n"), "\n")
	if t.before != nil {
		if err := t.before(t, rows); err != nil {
			return nil, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if d.Number != uint64(len(t.deliveries)+1) {
		return nil, fmt.Errorf("delivery %d follows %d", d.Number, len(t.deliveries))
	}
	t.deliveries = append(t.deliveries, rows)
	return nil, nil
}

func (*tray) Close() error { return nil }

func (t *tray) rows() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Concat(t.deliveries...)
}

func rowsOf(numbers ...int64) (rows []string) {
	for _, n := range numbers {
		rows = append(rows, fmt.Sprintf("[%d]", n))
	}
	return rows
}

// rig runs topologies on one state folder, with a test's own plugins.
type rig struct {
	t       *testing.T
	dir     string
	options Options
	plugins []plugins.Plugin
	logged  logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.text.Reset()
	return l.text.String()
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: t.TempDir(), plugins: append(aggregate.All(), fixed.Spout, sequence.Spout, file.Spout, file.Table, file.Sink)}
	r.options = Options{
		StateDir: r.dir + "/state", Workers: 2, Log: slog.New(slog.NewTextHandler(&r.logged, nil)),
		backoff: supervise.Backoff{First: time.Microsecond, Longest: time.Millisecond},
	}
	return r
}

func (r *rig) spout(name string, spout plugins.Spout) {
	r.plugins = append(r.plugins, plugins.SpoutType{
		Declaration: plugins.Declaration{Name: name}, Configure: func(config.Value) plugins.Spout { return spout },
	})
}

func (r *rig) tray(name string) *tray {
	t := new(tray)
	r.plugins = append(r.plugins, plugins.SinkType{
		Declaration: plugins.Declaration{Name: name}, Configure: func(config.Value) plugins.Sink { return t },
	})
	return t
}

func (r *rig) plan(yaml string) *topology.Plan {
	r.t.Helper()
	plan, diagnostics := topology.Load(r.dir+"/t.yaml", []byte(yaml), topology.Options{Registry: plugins.NewRegistry(r.plugins...), ToRun: true})
	if plan == nil {
		r.t.Fatal(diagnostics)
	}
	return plan
}

func (r *rig) open(yaml string) *Engine {
	r.t.Helper()
	e, err := Open(r.t.Context(), r.plan(yaml), r.options)
	r.must(err)
	r.t.Cleanup(func() { _ = e.Close() })
	return e
}

// run takes a topology to its end. The engine's contents can still be read afterwards.
func (r *rig) run(yaml string) *Engine {
	r.t.Helper()
	e := r.open(yaml)
	r.must(errors.Join(e.Run(r.t.Context()), e.Close()))
	return e
}

// start runs a topology until the returned function is called.
func (r *rig) start(yaml string) (e *Engine, stop func() error) {
	r.t.Helper()
	e = r.open(yaml)
	ctx, cancel := context.WithCancel(r.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- e.Run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return errors.Join(<-ended, e.Close())
	})
	r.t.Cleanup(func() { _ = stop() })
	return e, stop
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("never happened: %s", what)
		}
	}
}

func (r *rig) state(v *View, name string) string {
	r.t.Helper()
	_, rows, err := v.Rows(name)
	r.must(err)
	var text []byte
	for i := range rows.Len {
		text = rows.FormatArray(text, i)
	}
	return string(text)
}

func (r *rig) wantState(v *View, name, want string) {
	r.t.Helper()
	if got := r.state(v, name); got != want {
		r.t.Errorf("state %s is %s, want %s", name, got, want)
	}
}

func (r *rig) wantRows(got, want []string) {
	r.t.Helper()
	if !slices.Equal(got, want) {
		r.t.Errorf("got rows %v, want %v", got, want)
	}
}

func (r *rig) wantError(err error, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

// failing returns a check that fails the first few times that it sees a number.
func failing(number int64, times int) func([]int64) error {
	var mu sync.Mutex
	return func(numbers []int64) error {
		mu.Lock()
		defer mu.Unlock()
		if times > 0 && slices.Contains(numbers, number) {
			times--
			return errOutage
		}
		return nil
	}
}

// totalling counts and sums a spout's numbers into the state "total", and copies them to the sink "out".
func totalling(spout string) string {
	return `
spouts: {in: ` + spout + `}
states: {total: {}}
sinks: {out: {type: tray}}
streams:
  copy: {from: in, operations: [{sink: out}]}
  add:
    from: in
    operations:
      - persistent_aggregate: {state: total, aggregate: {count: count(), sum: sum(n)}}
`
}
