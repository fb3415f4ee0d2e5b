package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

type fakeClock struct{ time time.Time }

func (c *fakeClock) now() time.Time { return c.time }

func (c *fakeClock) sleep(_ context.Context, d time.Duration) error {
	c.time = c.time.Add(d)
	return nil
}

// folder is a topology's folder.
type folder struct {
	t   testing.TB
	dir string
}

func newFolder(t testing.TB) folder {
	t.Helper()
	f := folder{t, filepath.Join(t.TempDir(), "my [a-z]* {jobs}")}
	f.must(os.Mkdir(f.dir, 0o777))
	return f
}

func (f folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) put(name, text string, flag int) {
	f.t.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o666)
	f.must(err)
	_, err = file.WriteString(text)
	f.must(errors.Join(err, file.Close()))
}

func (f folder) write(name, text string)  { f.put(name, text, os.O_TRUNC) }
func (f folder) append(name, text string) { f.put(name, text, os.O_APPEND) }
func (f folder) rename(from, to string)   { f.must(os.Rename(f.path(from), f.path(to))) }
func (f folder) remove(name string)       { f.must(os.RemoveAll(f.path(name))) }
func (f folder) copy(from, to string)     { f.write(to, f.read(from)) }

func (f folder) read(name string) string {
	f.t.Helper()
	text, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(text)
}

func (f folder) age(name string, by time.Duration) {
	f.must(os.Chtimes(f.path(name), time.Time{}, time.Now().Add(-by)))
}

func (f folder) parse(d plugins.Declaration, yaml string) (config.Value, *config.Document) {
	doc := config.Parse(f.path("topology.yaml"), []byte(yaml), config.Options{})
	return doc.Root().As(config.Object(d.Options...)), doc
}

func configure[T any](f folder, d plugins.Declaration, build func(config.Value) T, yaml string) T {
	f.t.Helper()
	def, doc := f.parse(d, yaml)
	plugin := build(def)
	if doc.HasErrors() {
		f.t.Fatal(doc.Diagnostics())
	}
	return plugin
}

var zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))

func compress(name, text string) string {
	if compressionOf(name) == zstandard {
		return string(zstdEncoder.EncodeAll([]byte(text), nil))
	}
	var packed bytes.Buffer
	if compressionOf(name) == xzipped {
		w, _ := xz.WriterConfig{DictCap: 4096}.NewWriter(&packed)
		_, _ = w.Write([]byte(text))
		_ = w.Close()
		return packed.String()
	}
	_ = gzipTo(&packed, text)
	return packed.String()
}

func gzipTo(packed *bytes.Buffer, text string) error {
	w, _ := gzip.NewWriterLevel(packed, gzip.StatelessCompression)
	_, err := w.Write([]byte(text))
	return errors.Join(err, w.Close())
}

func numbered(prefix string, from, to int) string {
	var b strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&b, "%s %d\n", prefix, i)
	}
	return b.String()
}

func linesOf(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// rows collects tuples as their values joined by "|", and bad records as "!" and their error.
type rows []string

func (r *rows) Emit(chunk *tuple.Chunk) error {
	for row := range chunk.Len {
		var text []byte
		for i, column := range chunk.Columns {
			if i > 0 {
				text = append(text, '|')
			}
			text = column.FormatPlain(text, row)
		}
		*r = append(*r, string(text))
	}
	return nil
}

func (r *rows) Reject(bad *plugins.BadRecord) error {
	*r = append(*r, "!"+bad.Error())
	return nil
}

type move struct {
	id       string
	from, to plugins.Position
}

type batch struct {
	moves  []move
	forget []string
	rows   rows
}

// engine drives a spout as the partitioned executor does.
type engine struct {
	folder
	spout     *spout
	source    *source
	clock     *fakeClock
	limit     plugins.Limit
	drain     bool
	omits     bool
	log       bytes.Buffer
	committed map[string]plugins.Position
	positions map[string]plugins.Position // with the batches in flight
	inFlight  []batch
	output    rows // committed, and not yet looked at
	batches   int
}

func newEngine(t testing.TB, yaml string) *engine {
	t.Helper()
	e := &engine{folder: newFolder(t), limit: plugins.Limit{Bytes: 16 << 20}, committed: map[string]plugins.Position{}}
	e.configure(yaml)
	t.Cleanup(e.stop)
	return e
}

func (e *engine) configure(yaml string) {
	e.spout = configure(e.folder, Spout.Declaration, Spout.Configure, yaml).(*spout)
}

func (e *engine) env() plugins.SpoutEnv {
	return plugins.SpoutEnv{Drain: e.drain, OmitFinished: e.omits, OmitCaughtUp: e.omits, Log: slog.New(slog.NewTextHandler(&e.log, nil))}
}

func (e *engine) stop() {
	if e.source != nil {
		e.must(e.source.Close())
		e.source = nil
	}
}

// start opens the spout afresh, and replays what the last one left in flight.
func (e *engine) start() {
	e.t.Helper()
	e.stop()
	e.clock = &fakeClock{time.Now()}
	e.source = newSource(e.spout, e.env(), e.clock)
	e.replay()
}

// replay goes back to the last commit, and cuts the batches in flight again if their input is unchanged.
func (e *engine) replay() {
	e.t.Helper()
	logged := e.inFlight
	e.rewind()
	if len(logged) == 0 {
		return
	}
	_, err := e.source.Partitions(e.t.Context(), e.positions)
	e.must(err)
	for _, b := range logged {
		var again rows
		for _, m := range b.moves {
			pieces, err := e.source.Replay(e.t.Context(), m.id, m.from, m.to)
			if errors.Is(err, plugins.ErrInputChanged) {
				return
			}
			e.must(err)
			e.decode(pieces, &again)
		}
		if !slices.Equal(again, b.rows) {
			e.t.Fatalf("the replay gave %q, not %q", again, b.rows)
		}
		e.inFlight = append(e.inFlight, b)
		b.applyTo(e.positions)
	}
}

func (e *engine) rewind() { e.positions, e.inFlight = maps.Clone(e.committed), nil }

func (b batch) applyTo(positions map[string]plugins.Position) {
	for _, id := range b.forget {
		delete(positions, id)
	}
	for _, m := range b.moves {
		positions[m.id] = m.to
	}
}

func (e *engine) decode(pieces []plugins.Piece, out *rows) (size int) {
	for _, p := range pieces {
		size += p.Size()
		e.must(p.Decode(out))
		p.Release()
	}
	return size
}

// cut cuts one batch, and reports whether to call again at once.
func (e *engine) cut() (more bool, err error) {
	listing, err := e.source.Partitions(e.t.Context(), e.positions)
	if err != nil {
		return false, err
	}
	b, limit := batch{forget: listing.Forget}, e.limit
	for _, p := range listing.Partitions {
		if p.Progress != plugins.Ready {
			continue
		}
		if limit.Bytes <= 0 {
			more = true
			break
		}
		from := e.positions[p.ID]
		emission, err := e.source.Emit(e.t.Context(), p.ID, from, limit)
		if err != nil {
			return false, err
		}
		limit.Bytes -= e.decode(emission.Pieces, &b.rows)
		more = more || emission.Progress == plugins.Ready
		if !bytes.Equal(from, emission.To) {
			b.moves = append(b.moves, move{p.ID, from, emission.To})
		}
	}
	if len(b.moves)+len(b.forget) > 0 {
		b.applyTo(e.positions)
		e.inFlight = append(e.inFlight, b)
	}
	return more, nil
}

func (e *engine) step() {
	e.t.Helper()
	_, err := e.cut()
	e.must(err)
}

func (e *engine) commit(n int) {
	for _, b := range e.inFlight[:n] {
		b.applyTo(e.committed)
		e.output = append(e.output, b.rows...)
	}
	e.inFlight, e.batches = e.inFlight[n:], e.batches+n
}

func (e *engine) catchUp() error {
	for range 100_000 {
		more, err := e.cut()
		if err != nil {
			return err
		}
		if e.commit(len(e.inFlight)); !more {
			return nil
		}
	}
	return errors.New("the spout is always ready")
}

// pass lets time go by in a running spout, and reads what there is.
func (e *engine) pass(d time.Duration) {
	e.t.Helper()
	e.clock.time = e.clock.time.Add(d)
	e.must(e.catchUp())
}

func (e *engine) poll() {
	e.t.Helper()
	e.pass(blindPoll)
}

// run is a whole run that gives exactly these rows.
func (e *engine) run(want ...string) {
	e.t.Helper()
	e.start()
	e.pass(0)
	e.stop()
	e.expect(want...)
}

func (e *engine) runFails(want string) {
	e.t.Helper()
	e.start()
	defer e.stop()
	if err := e.catchUp(); err == nil || !strings.Contains(err.Error(), want) {
		e.t.Fatalf("got error %v, want one with %q", err, want)
	}
}

// expect checks the rows committed since the last call, in order.
func (e *engine) expect(want ...string) {
	e.t.Helper()
	got := e.output
	e.output = nil
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			e.t.Fatalf("%d rows, want %d; from row %d got %q, want %q\n%s",
				len(got), len(want), i, got[i:min(i+5, len(got))], want[i:min(i+5, len(want))], &e.log)
		}
	}
}

func (e *engine) expectInAnyOrder(want []string) {
	e.t.Helper()
	slices.Sort(e.output)
	e.expect(slices.Sorted(slices.Values(want))...)
}

// expectLog checks that the log has all these words, or with none, that it is empty.
func (e *engine) expectLog(words ...string) {
	e.t.Helper()
	log := e.log.String()
	e.log.Reset()
	if len(words) == 0 && log != "" {
		e.t.Fatalf("unexpected log: %s", log)
	}
	for _, word := range words {
		if !strings.Contains(log, word) {
			e.t.Fatalf("no %q in the log: %s", word, log)
		}
	}
}
