package tail

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/filetest"
)

type fakeClock struct{ time time.Time }

func (c *fakeClock) now() time.Time { return c.time }

func (c *fakeClock) sleep(_ context.Context, d time.Duration) error {
	c.time = c.time.Add(d)
	return nil
}

type move struct {
	id       string
	from, to plugins.Position
}

type batch struct {
	moves  []move
	forget []string
	rows   filetest.Rows
}

// engine drives a spout as the partitioned executor does.
type engine struct {
	filetest.Folder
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
	output    filetest.Rows // committed, and not yet looked at
	batches   int
}

func newEngine(t testing.TB, yaml string) *engine {
	t.Helper()
	e := &engine{Folder: filetest.NewFolder(t), limit: plugins.Limit{Bytes: 16 << 20}, committed: map[string]plugins.Position{}}
	e.configure(yaml)
	t.Cleanup(e.stop)
	return e
}

func (e *engine) configure(yaml string) {
	e.spout = filetest.Configure(e.Folder, Options, Configure, yaml).(*spout)
}

func (e *engine) env() plugins.SpoutEnv {
	return plugins.SpoutEnv{Drain: e.drain, OmitFinished: e.omits, OmitCaughtUp: e.omits, Log: slog.New(slog.NewTextHandler(&e.log, nil))}
}

func (e *engine) stop() {
	if e.source != nil {
		e.Must(e.source.Close())
		e.source = nil
	}
}

// start opens the spout afresh, and replays what the last one left in flight.
func (e *engine) start() {
	e.T.Helper()
	e.stop()
	e.clock = &fakeClock{time.Now()}
	e.source = newSource(e.spout, e.env(), e.clock)
	e.replay()
}

// replay goes back to the last commit, and reads the batches in flight again if their input is unchanged.
func (e *engine) replay() {
	e.T.Helper()
	logged := e.inFlight
	e.rewind()
	if len(logged) == 0 {
		return
	}
	_, err := e.source.Partitions(e.T.Context(), e.positions)
	e.Must(err)
	for _, b := range logged {
		var again filetest.Rows
		for _, m := range b.moves {
			pieces, err := e.source.Replay(e.T.Context(), m.id, m.from, m.to)
			if errors.Is(err, plugins.ErrInputChanged) {
				return
			}
			e.Must(err)
			e.decode(pieces, &again)
		}
		if !slices.Equal(again, b.rows) {
			e.T.Fatalf("the replay gave %q, not %q", again, b.rows)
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

func (e *engine) decode(pieces []plugins.Piece, out *filetest.Rows) (size int) {
	for _, p := range pieces {
		size += p.Size()
		e.Must(p.Decode(out))
		p.Release()
	}
	return size
}

// cut cuts one batch, and reports whether to call again at once.
func (e *engine) cut() (more bool, err error) {
	listing, err := e.source.Partitions(e.T.Context(), e.positions)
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
		emission, err := e.source.Emit(e.T.Context(), p.ID, from, limit)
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
	e.T.Helper()
	_, err := e.cut()
	e.Must(err)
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
	e.T.Helper()
	e.clock.time = e.clock.time.Add(d)
	e.Must(e.catchUp())
}

func (e *engine) poll() {
	e.T.Helper()
	e.pass(unwatchedPoll)
}

// run is a whole run that gives exactly these rows.
func (e *engine) run(want ...string) {
	e.T.Helper()
	e.start()
	e.pass(0)
	e.stop()
	e.expect(want...)
}

func (e *engine) runFails(want string) {
	e.T.Helper()
	e.start()
	defer e.stop()
	if err := e.catchUp(); err == nil || !strings.Contains(err.Error(), want) {
		e.T.Fatalf("got error %v, want one with %q", err, want)
	}
}

// expect checks the rows committed since the last call, in order.
func (e *engine) expect(want ...string) {
	e.T.Helper()
	got := e.output
	e.output = nil
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			e.T.Fatalf("%d rows, want %d; from row %d got %q, want %q\n%s",
				len(got), len(want), i, got[i:min(i+5, len(got))], want[i:min(i+5, len(want))], &e.log)
		}
	}
}

func (e *engine) expectInAnyOrder(want []string) {
	e.T.Helper()
	slices.Sort(e.output)
	e.expect(slices.Sorted(slices.Values(want))...)
}

// expectLog checks that the log has all these words, or with none, that it is empty.
func (e *engine) expectLog(words ...string) {
	e.T.Helper()
	log := e.log.String()
	e.log.Reset()
	if len(words) == 0 && log != "" {
		e.T.Fatalf("unexpected log: %s", log)
	}
	for _, word := range words {
		if !strings.Contains(log, word) {
			e.T.Fatalf("no %q in the log: %s", word, log)
		}
	}
}
