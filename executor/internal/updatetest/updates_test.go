// Package updatetest checks the promise of updating streams through the public API: after
// each batch, every state and sink holds what a computation from the current rows gives.
package updatetest

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"tridentctl/executor"
	"tridentctl/topology"
)

var seeds = flag.Uint64("seeds", 60, "how many random scenarios to run")

const batches = 12

// scenario is random input, and what may happen to the runs that read it.
type scenario struct {
	seed     uint64
	ids      int // how many different keys a table has
	inputs   map[string]*input
	edits    bool
	oneGroup bool // all spouts share their batches
}

// world is all that outlasts a run.
type world struct {
	dir   string
	sinks map[string]*destination
}

func TestResultsAreThoseOfTheCurrentRows(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			play(t, seed)
		})
	}
}

func play(t *testing.T, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 0))
	sc := &scenario{seed: seed, ids: 8, edits: seed%2 == 1, oneGroup: r.IntN(2) == 0}
	if seed%20 >= 18 {
		sc.ids = 1200 // batches of several chunks
	}
	sc.inputs = map[string]*input{"a": randomTable(r, batches, sc.ids), "b": randomTable(r, batches, sc.ids), "log": randomLog(r, batches, sc.ids)}
	j, streams := edit(r, sc, []uint64{r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64()})
	w := world{t.TempDir(), map[string]*destination{}}
	t.Logf("the topology:\n%s", j.yaml())
	stopped, until, killed := 0, 0, false
	for stopped < batches && !t.Failed() {
		// After a kill, batch groups may stand at different batches, and an edit could join them.
		if sc.edits && until > 0 && (!killed || sc.oneGroup) {
			// A kill may leave output pending, and its sink cannot then be removed.
			if edited, editedStreams := edit(r, sc, streams); !killed || edited.hasSinksOf(j) {
				t.Logf("an edit:\n%s", diff.Diff("before", []byte(j.yaml()), "after", []byte(edited.yaml())))
				j, streams = edited, editedStreams
			}
		}
		until = min(batches, max(1, until+r.IntN(5)))
		next := &run{t: t, job: j, world: w, from: stopped, until: until, lockstep: r.IntN(3) > 0, afterKill: killed, workers: pick(r, 1, 2, 5)}
		if r.IntN(3) == 0 {
			next.killIn = 1 + r.IntN(40)
		}
		if seed%3 == 0 {
			next.memory = pick[int64](r, 1, 1, 64<<10, executor.UnboundedMemory) // 1 evicts everything after each batch
		}
		t.Logf("a run to batch %d, with %d workers, a budget of %d, lockstep %t, killed at call %d", until, next.workers, next.memory, next.lockstep, next.killIn)
		w, killed = next.run()
		if !killed {
			stopped = until
		}
	}
}

// edit adds, removes or replaces a stream, or changes its options.
func edit(r *rand.Rand, sc *scenario, seeds []uint64) (*job, []uint64) {
	for {
		edited := slices.Clone(seeds)
		switch n := r.IntN(5); {
		case n == 0:
			edited = append(edited, r.Uint64())
		case n == 1 && len(edited) > 2:
			edited = edited[:len(edited)-1]
		case n == 2:
			edited[r.IntN(len(edited))] = r.Uint64()
		default:
			edited[r.IntN(len(edited))] ^= uint64(r.Uint32())
		}
		if j := newJob(sc, edited); j != nil {
			return j, edited
		}
		seeds = edited
	}
}

// run is one run of a topology, which ends once every spout has committed batch `until`.
type run struct {
	t           *testing.T
	job         *job
	from, until int  // it starts at `from`, or later after a kill
	lockstep    bool // each batch waits for the one before it to commit
	afterKill   bool
	workers     int
	memory      int64
	engine      *executor.Engine
	stop        context.CancelFunc

	mu       sync.Mutex
	world    world
	killIn   int    // calls of plugins until it is killed, or 0 for never
	remains  *world // as a kill left it
	finished map[string]bool
}

// run returns the world that the run leaves, and whether it was killed.
func (r *run) run() (world, bool) {
	plan, diagnostics := topology.Load("t.yaml", []byte(r.job.yaml()), topology.Options{Registry: r.registry(), ToRun: true})
	if plan == nil {
		r.t.Fatal(diagnostics)
	}
	for _, sink := range plan.Sinks {
		if report, isReport := sink.Plugin.(*reportSink); isReport {
			report.name = sink.Name
		}
	}
	r.expect()
	ctx, stop := context.WithTimeout(r.t.Context(), 2*time.Minute)
	defer stop()
	engine, err := executor.Open(r.t.Context(), plan, executor.Options{StateDir: r.world.dir, Workers: r.workers, Memory: r.memory})
	if err != nil {
		r.t.Fatal(err)
	}
	r.engine, r.stop, r.finished = engine, stop, map[string]bool{}
	if err := engine.Run(ctx); err != nil {
		r.t.Error(err)
	}
	if r.remains == nil && !r.t.Failed() {
		r.checkEnd()
	}
	if err := engine.Close(); err != nil {
		r.t.Error(err)
	}
	if r.remains != nil {
		return *r.remains, true
	}
	return r.world, false
}

// expect adds to what each sink may show the rows after each batch of this run.
func (r *run) expect() {
	for name, in := range r.job.sinks {
		if r.world.sinks[name] == nil {
			r.world.sinks[name] = &destination{rows: map[string]string{}, counts: map[string]int{}, history: []string{""}, expected: []string{""}}
		}
		d := r.world.sinks[name]
		for _, rows := range in.rows[r.from : r.until+1] {
			d.expected = append(d.expected, show(rows))
		}
	}
}

func (r *run) reached(spout string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished[spout] = true
	if len(r.finished) == len(r.job.inputs) {
		r.stop()
	}
}

// maybeKill copies the state folder and the sinks as a SIGKILL at this moment would leave
// them. The next run goes on from the copies.
func (r *run) maybeKill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.killIn--
	if r.killIn != 0 {
		return
	}
	r.remains = &world{filepath.Join(r.t.TempDir(), "state"), map[string]*destination{}}
	for name, d := range r.world.sinks {
		r.remains.sinks[name] = d.clone()
	}
	// A plain copy could miss files that a compaction is replacing.
	if err := executor.Backup(r.world.dir, r.remains.dir); err != nil {
		r.t.Error(err)
	}
	r.stop()
}

func (r *run) write(sink string, change func(*destination) error) error {
	r.maybeKill()
	defer r.maybeKill()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := change(r.world.sinks[sink]); err != nil {
		return fmt.Errorf("sink %s: %w", sink, err)
	}
	return nil
}

// checkStates compares the states that a spout feeds, once it has committed a batch.
func (r *run) checkStates(spout string, batch int) {
	last := r.until
	if r.lockstep {
		last = batch
	}
	for name, in := range r.job.states {
		if !slices.Contains(in.spouts, spout) || r.t.Failed() {
			continue
		}
		fields, tuples, err := r.engine.Rows(name)
		if err != nil {
			r.t.Error(err)
			return
		}
		var rows []row
		for i := range tuples.Len {
			rows = append(rows, rowAt(fields, tuples, i))
		}
		got := show(rows)
		if !slices.ContainsFunc(in.rows[batch:last+1], func(want []row) bool { return show(want) == got }) {
			r.t.Errorf("state %s after batch %d:\n%s", name, batch, difference(show(in.rows[batch]), got))
		}
	}
}

func (r *run) checkEnd() {
	if len(r.finished) < len(r.job.inputs) {
		r.t.Fatal("the run did not read all its input")
	}
	for spout := range r.job.inputs {
		r.checkStates(spout, r.until)
	}
	for name, in := range r.job.sinks {
		d := r.world.sinks[name]
		if got, want := d.history[len(d.history)-1], show(in.rows[r.until]); got != want {
			r.t.Errorf("sink %s at the end:\n%s", name, difference(want, got))
			continue
		}
		history, expected := slices.Compact(d.history), slices.Compact(d.expected)
		// A report may leave out batches, and after a kill it is not known which topology ran one.
		if isComplete := d.delivered > 0 && !r.afterKill; isComplete && len(history) != len(expected) {
			r.t.Errorf("sink %s changed %d times, but its rows did %d times", name, len(history)-1, len(expected)-1)
		}
		for _, rows := range history {
			i := slices.Index(expected, rows)
			if i < 0 {
				r.t.Errorf("sink %s showed rows that are right after no batch, or went back:\n%.2000s", name, rows)
				break
			}
			expected = expected[i:]
		}
		d.history, d.expected = []string{history[len(history)-1]}, []string{history[len(history)-1]}
	}
}

func difference(want, got string) string {
	return fmt.Sprintf("%.2000s", diff.Diff("want", []byte(want+"\n"), "got", []byte(got+"\n")))
}
