package executor

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

var rebuildSeeds = flag.Int("rebuild-seeds", 8, "how many random histories of edits and rebuilds to try")

// ledger is an exactly-once sink. It has the rows that it was sent, and the last row of each first field.
type ledger struct {
	mu        sync.Mutex
	delivered uint64
	appended  []string
	byKey     map[string]string
}

func (*ledger) Bind(tuple.Schema) (plugins.Encoder, error)          { return withMark('+'), nil }
func (*ledger) BindDeletions(tuple.Schema) (plugins.Encoder, error) { return withMark('-'), nil }
func (*ledger) Close() error                                        { return nil }

func withMark(mark byte) plugins.Encoder {
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for i := range tuples.Len {
			dst = append(tuples.FormatArray(append(dst, mark), i), '\n')
		}
		return dst, nil
	}
}

func (l *ledger) Open(context.Context, plugins.SinkEnv) (plugins.SinkWriter, error) { return l, nil }

func (l *ledger) Deliver(_ context.Context, d plugins.Delivery) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if d.Number <= l.delivered {
		return nil, nil
	}
	l.delivered = d.Number
	for line := range strings.Lines(string(bytes.Join(d.Payload, nil))) {
		row := strings.TrimSpace(line[1:])
		key, _, _ := strings.Cut(row, ",")
		if l.appended, l.byKey[key] = append(l.appended, row), row; line[0] == '-' {
			delete(l.byKey, key)
		}
	}
	return nil, nil
}

func (l *ledger) current() []string { return slices.Sorted(maps.Values(l.byKey)) }

// net adds up the changes of an updating stream.
func (l *ledger) net() (rows []string) {
	counts := map[string]int{}
	for _, row := range l.appended {
		if fields, isWithdrawn := strings.CutSuffix(row, ",-1]"); isWithdrawn {
			counts[fields]--
		} else {
			counts[strings.TrimSuffix(row, ",1]")]++
		}
	}
	for _, row := range slices.Sorted(maps.Keys(counts)) {
		if counts[row] != 0 {
			rows = append(rows, fmt.Sprint(row, " × ", counts[row]))
		}
	}
	return rows
}

func (r *rig) ledger(name string) *ledger {
	l := &ledger{byKey: map[string]string{}}
	r.plugins = append(r.plugins, plugins.SinkType{
		Declaration: plugins.Declaration{Name: name, Options: []config.Field{{Name: "key", Shape: config.ListOf(config.String)}}},
		Configure:   func(config.Value) plugins.Sink { return l },
	})
	return l
}

// In editedJob, <word> is a choice, @name a name that may change, and ^name the place of its `was`.
const editedJob = `
batch: {interval: 0s}
on_error: letters
spouts:
  @events: {^events type: file, path: "DIR/events-*.jsonl", batch_size: <rows>, fields: {id: int, k: string, v: int, at: {type: time, format: unix}}, watermark: {field: at, delay: <delay>}}
  @pay: {^pay type: file, path: DIR/pay.csv, batch_size: 4, fields: {id: int, paid: {type: time, format: unix}}, watermark: {field: paid, delay: 5s}}
  @owners: {^owners type: file, path: DIR/owners.jsonl, envelope: debezium, key: [k], fields: {k: string, owner: int}}
  @count: {^count type: sequence, count: COUNT, batch_size: 3}
states:
  @totals: {^totals}
  @grouped: {^grouped}
  @windows: {^windows}
  @steady: {^steady}
  @matched: {^matched}
  @running: {^running}
  @leaders: {^leaders}
  @owned: {^owned}
  @numbers: {^numbers}
sinks:
  letters: {type: letters}
  @closed: {^closed type: closed}
  @unmatched: {^unmatched type: unmatched}
  @keyed: {^keyed type: keyed, key: [k], delete: n > 12}
  @best: {^best type: best, key: [k]}
  @moves: {^moves type: moves}
  @report: {^report type: file, path: report.jsonl, key: [k]}
streams:
  @clean: {^clean from: @events, operations: [{filter: <filter>} <dedupe>]}
  add:
    from: @clean
    operations:
      - group_by: [k]
      - persistent_aggregate: {state: @totals, aggregate: {n: count() <aggregates>}}
      - sink: @keyed
      - sink: @report
  group:
    from: @clean
    operations: [{each: {g: <group>}}, {group_by: [g]}, {persistent_aggregate: {state: @grouped, aggregate: {sum: sum(v)}}}]
  @cut:
    {^cut from: @clean, operations: [{group_by: [k]}, {window: {<window>, time: at, aggregate: {n: count()}}},
      {partition_persist: {state: @windows, key: [k, window_start]}}]}
  @shared:
    {^shared from: @events, operations: [{window: {tumbling: 7s, time: at, aggregate: {n: count()}}}, {sink: @closed},
      {persistent_aggregate: {state: @steady, aggregate: {total: <steady>}}}]}
  @pairs:
    {^pairs join: {streams: [@events, @pay], key: [id], within: 4s, type: left}, operations: [{sink: @unmatched}, {filter: <matched>},
      {persistent_aggregate: {state: @matched, aggregate: {n: count()}}}]}
  @so_far:
    {^so_far from: @clean, operations: [{group_by: [k]}, {over: {time: at, aggregate: {before: count()}}},
      {persistent_aggregate: {state: @running, aggregate: {sum: sum(before)}}}]}
  @rank:
    {^rank changes: @totals, operations: [{project: [k, n]}, {top: {n: <top>, sort_by: [n desc]}}, {sink: @best}, {sink: @moves},
      {partition_persist: {state: @leaders, key: [k]}}]}
  scores: {changes: @totals, operations: [{project: [k, n]}]}
  @by_owner:
    {^by_owner join: {streams: [scores, @owners], key: [k], within: forever}, operations: [{group_by: [owner]},
      {persistent_aggregate: {state: @owned, aggregate: {n: <owned>}}}]}
  sum_up: {from: @count, operations: [{persistent_aggregate: {state: @numbers, aggregate: {sum: <numbers>}}}]}
`

// jobChoices has the options of each choice, and the states to rebuild once it has changed.
var jobChoices = map[string]struct{ options, states []string }{
	"rows":       {[]string{"3", "7", "1000"}, []string{"steady"}},
	"delay":      {[]string{"5s", "9s"}, []string{"windows", "running"}},
	"filter":     {[]string{"v >= 0", "v > 4", `k != "b"`}, []string{"totals", "grouped", "windows", "running"}},
	"dedupe":     {[]string{"", ", {dedupe: {key: [id]}}"}, []string{"totals", "grouped", "windows", "running"}},
	"aggregates": {[]string{"", ", sum: sum(v)", ", most: max(v), distinct: count_distinct(v)"}, []string{"totals"}},
	"group":      {[]string{"k", "v % 3", "v > 5"}, []string{"grouped"}},
	"window":     {[]string{"tumbling: 10s", "sliding: {size: 12s, every: 4s}", "session: 3s", "tumbling: 6s, early: true"}, []string{"windows"}},
	"steady":     {[]string{"sum(n)", "max(n)"}, []string{"steady"}},
	"matched":    {[]string{"paid == nil", "paid != nil"}, []string{"matched"}},
	"top":        {[]string{"1", "3"}, []string{"leaders"}},
	"owned":      {[]string{"sum(n)", "max(n)"}, []string{"owned"}},
	"numbers":    {[]string{"sum(n)", "sum(n * n)"}, []string{"numbers"}},
}

var (
	jobChoice = regexp.MustCompile(`<\w+>`)
	jobName   = regexp.MustCompile(`[@^]\w+`)
	errKilled = errors.New("killed")
)

// editedWorld is a folder of input, and the topology as it has been edited so far.
type editedWorld struct {
	*rand.Rand
	dir      string
	chosen   map[string]int
	versions map[string]int // of names
	clock    int
}

func (w *editedWorld) name(first string) string { return fmt.Sprint(first, w.versions[first]) }

func (w *editedWorld) yaml() string {
	text := jobChoice.ReplaceAllStringFunc(editedJob, func(choice string) string {
		choice = strings.Trim(choice, "<>")
		return jobChoices[choice].options[w.chosen[choice]]
	})
	text = jobName.ReplaceAllStringFunc(text, func(name string) string {
		switch version := w.versions[name[1:]]; {
		case name[0] == '@':
			return w.name(name[1:])
		case version > 0:
			return fmt.Sprint("was: ", name[1:], version-1, ",")
		}
		return ""
	})
	return strings.NewReplacer("DIR", w.dir, "COUNT", fmt.Sprint(w.clock)).Replace(text)
}

// addInput adds events that are out of order by less than any delay, with repeats and bad records.
func (w *editedWorld) addInput(r *rig) {
	for range 5 + w.IntN(15) {
		w.clock++
		event := fmt.Sprintf(`{"id":%d,"k":"%c","v":%d,"at":%d}`, w.clock, 'a'+w.IntN(6), w.IntN(10), 100+w.clock-w.IntN(3))
		for range 1 + w.IntN(5)/4 {
			r.appendTo(filepath.Join(w.dir, fmt.Sprintf("events-%d.jsonl", w.IntN(3))), event)
		}
		if w.IntN(10) == 0 {
			r.appendTo(filepath.Join(w.dir, "events-0.jsonl"), "broken")
		}
		if w.IntN(2) == 0 {
			r.appendTo(filepath.Join(w.dir, "pay.csv"), fmt.Sprint(w.clock, ",", 100+w.clock))
		}
	}
	r.appendTo(filepath.Join(w.dir, "owners.jsonl"), fmt.Sprintf(`{"op":"u","after":{"k":"%c","owner":%d}}`, 'a'+w.IntN(6), w.IntN(3)))
}

func (r *rig) appendTo(path string, lines ...string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	r.must(err)
	_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	r.must(errors.Join(err, file.Close()))
}

// edit changes some choices and names, and returns the states that must be rebuilt.
func (w *editedWorld) edit() (states []string) {
	names, choices := jobName.FindAllString(editedJob, -1), slices.Sorted(maps.Keys(jobChoices))
	before := maps.Clone(w.versions)
	for range w.IntN(4) {
		name := names[w.IntN(len(names))][1:]
		w.versions[name] = before[name] + 1
	}
	for range 1 + w.IntN(3) {
		choice := choices[w.IntN(len(choices))]
		w.chosen[choice] = w.IntN(len(jobChoices[choice].options))
		for _, state := range jobChoices[choice].states {
			states = append(states, w.name(state))
		}
	}
	return states
}

// jobRig runs editedJob on a simulated disk.
type jobRig struct {
	*rig
	disk    *simfs.FS
	ledgers map[string]*ledger
}

func newJobRig(t *testing.T, memory int64) *jobRig {
	r := &jobRig{rig: newRig(t), disk: simfs.New(), ledgers: map[string]*ledger{}}
	r.options.Memory, r.options.Drain = memory, true
	for _, name := range []string{"letters", "closed", "unmatched", "keyed", "best", "moves"} {
		r.ledgers[name] = r.ledger(name)
	}
	return r
}

// tryRun returns all that the job shows afterwards.
func (r *jobRig) tryRun(yaml string, options Options) (shown []string, err error) {
	e, err := Open(r.t.Context(), r.plan(yaml), options)
	if err != nil {
		return nil, err
	}
	if err = e.Run(r.t.Context()); err == nil && options.fs == r.disk {
		shown = append(r.allStates(e.View), linesOf(r.read("report.jsonl"))...)
		shown = slices.Concat(shown, r.ledgers["keyed"].current(), r.ledgers["best"].current(), r.ledgers["moves"].net())
	}
	return shown, errors.Join(err, e.Close())
}

func (r *jobRig) runWhole(yaml string) []string {
	r.t.Helper()
	r.options.fs = r.disk
	shown, err := r.tryRun(yaml, r.options)
	r.must(err)
	return shown
}

// cutPower runs work until so many changes to the disk, and reports whether it got to its end first.
func (r *jobRig) cutPower(changes int, loss simfs.Loss, work func(Options) error) (finished bool) {
	var count atomic.Int64
	options := r.options
	options.fs = r.disk.With(func(op simfs.Op) error {
		if op.Changes() && count.Add(1) > int64(changes) {
			return errKilled
		}
		return nil
	})
	err := work(options)
	if finished = count.Load() <= int64(changes); finished {
		r.must(err)
	}
	r.disk = r.disk.Crash(loss)
	return finished
}

func TestRebuildsBetweenEditsAndKillsEndAsAFreshRun(t *testing.T) {
	t.Parallel()
	for seed := range *rebuildSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			editAndRebuild(t, uint64(seed))
		})
	}
}

func editAndRebuild(t *testing.T, seed uint64) {
	r := newJobRig(t, []int64{UnboundedMemory, UnboundedMemory, UnboundedMemory, 1}[seed%4])
	w := &editedWorld{Rand: rand.New(rand.NewPCG(seed, 1)), dir: t.TempDir(), chosen: map[string]int{}, versions: map[string]int{}}
	r.appendTo(filepath.Join(w.dir, "pay.csv"), "id,paid")
	loss := func() simfs.Loss { return simfs.Loss{Share: w.Float64(), Seed: w.Uint64()} }
	w.addInput(r.rig)
	r.runWhole(w.yaml())
	for range 3 {
		w.addInput(r.rig)
		r.cutPower(w.IntN(60), loss(), func(options Options) error {
			_, err := r.tryRun(w.yaml(), options)
			return err
		})
		what := RebuildOptions{States: w.edit()}
		t.Log("rebuilding", what.States, "with", w.chosen, w.versions)
		if r.options.fs = r.disk; w.IntN(3) == 0 {
			_, _ = r.tryRun(w.yaml(), r.options) // which may refuse the edit
		}
		rebuild := func(options Options) error {
			_, err := Rebuild(t.Context(), r.plan(w.yaml()), options, what)
			return err
		}
		for most := 40; !r.cutPower(w.IntN(most), loss(), rebuild); most *= 10 {
			t.Log("it was killed")
		}
	}
	w.addInput(r.rig)
	fresh := newJobRig(t, UnboundedMemory)
	fresh.options.Drain, r.options.Drain = false, false
	r.logged.take()
	r.wantRows(r.runWhole(w.yaml()), fresh.runWhole(w.yaml()))
	for _, name := range []string{"letters", "closed", "unmatched"} {
		sent := func(r *jobRig) []string { return slices.Sorted(slices.Values(r.ledgers[name].appended)) }
		if name == "letters" { // which name the spout
			r.wantRows([]string{fmt.Sprint(len(sent(r)))}, []string{fmt.Sprint(len(sent(fresh)))})
		} else {
			r.wantRows(sent(r), sent(fresh))
		}
	}
	if logged := r.logged.take(); strings.Contains(logged, "state rebuild") || strings.Contains(logged, "late") {
		t.Errorf("the last run logged:\n%s", logged)
	}
}
