package settingstest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tridentctl/executor"
	"tridentctl/topology"
)

// world is a topology's folder with two input files, in/a.csv and in/b.csv.gz.
type world struct {
	t         *testing.T
	random    *rand.Rand
	dir       string
	delimiter string
	oddities  []string // lines that only some options read rightly
	timed     bool     // the rows have a third column, at
	skips     bool
	memory    int64 // the budget of each run, or 0 for the default
	stores    int
}

func newWorld(t *testing.T, random *rand.Rand, timed bool) *world {
	w := &world{t: t, random: random, dir: t.TempDir(), delimiter: pick(random, ",", ";"), timed: timed, skips: random.IntN(2) == 0}
	for range random.IntN(3) {
		w.oddities = append(w.oddities, pick(random,
			"caf\xe9|1", "half|0.5", `comma|"1,5"`, "grouped|1.000", "#note|2", `"quoted|cell"|3`, "\"two\nlines\"|4",
			strings.Repeat("long", 20)+"|5", strings.Repeat("longer", 200)+"|6"))
	}
	w.must(os.Mkdir(filepath.Join(w.dir, "in"), 0o777))
	w.must(os.Symlink("in", filepath.Join(w.dir, "link")))
	return w
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// grow adds rows to both files.
func (w *world) grow(header bool) {
	for _, name := range []string{"a.csv", "b.csv.gz"} {
		var lines []string
		for range 1 + w.random.IntN(120) {
			line := fmt.Sprintf("%c%d|%d", name[0], w.random.IntN(9), w.random.IntN(1000))
			if len(w.oddities) > 0 && w.random.IntN(60) == 0 {
				line = pick(w.random, w.oddities...)
			}
			lines = append(lines, line)
		}
		text, heading := strings.Join(lines, "\n")+"\n", "k|v\n"
		if w.timed {
			text, heading = strings.Join(lines, "|2026-01-01\n")+"|2026-01-01\n", "k|v|at\n"
		}
		if header {
			text = heading + text
		}
		w.append(name, strings.ReplaceAll(text, "|", w.delimiter))
	}
}

func (w *world) append(name, text string) {
	data := []byte(text)
	if filepath.Ext(name) == ".gz" {
		var member bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&member, gzip.HuffmanOnly)
		_, err := packer.Write(data)
		w.must(errors.Join(err, packer.Close()))
		data = member.Bytes()
	}
	path := filepath.Join(w.dir, "in", name)
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	w.must(err)
	_, err = f.Write(data)
	w.must(errors.Join(err, f.Close(), os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))) // for `settle`
}

// plan returns nil if the options do not go together.
func (w *world) plan(set map[string]string, skips bool) *topology.Plan {
	var spout, batch, onError string
	for _, name := range options {
		value := set[name]
		if name == "fields" && w.timed {
			value = strings.TrimSuffix(value, "}") + ", at: time}"
		}
		if key, isBatch := strings.CutPrefix(name, "batch."); value != unset && isBatch {
			batch += fmt.Sprintf("  %s: %s\n", key, value)
		} else if value != unset {
			spout += fmt.Sprintf("    %s: %s\n", name, value)
		}
	}
	if skips {
		onError = "on_error: skip\n"
	}
	yaml := onError + "batch:\n" + batch + "spouts:\n  input:\n    type: file\n" + spout + `
states: {seen: {}}
streams:
  count:
    from: input
    operations:
      - each: {value: string(v)}
      - group_by: [k, value]
      - persistent_aggregate: {state: seen, aggregate: {n: count()}}
`
	plan, _ := topology.Load(filepath.Join(w.dir, "t.yaml"), []byte(yaml), topology.Options{
		Registry: registry,
		Lookup: func(name string) (string, bool) {
			return map[string]string{"DIR": w.dir, "NO": "false"}[name], true
		},
	})
	return plan
}

func (w *world) newStore() string {
	w.stores++
	return filepath.Join(w.dir, fmt.Sprint("store", w.stores))
}

// run drains the input and returns the state's rows. It calls committed after each commit.
func (w *world) run(plan *topology.Plan, store string, committed func()) (rows []string, err error) {
	engine, err := executor.Open(w.t.Context(), plan, executor.Options{
		StateDir: store, Workers: 2, Memory: w.memory, Drain: true, Committed: func(string, time.Duration) { committed() },
	})
	if err != nil {
		return nil, err
	}
	defer func() { w.must(engine.Close()) }()
	if err := engine.Run(w.t.Context()); err != nil {
		return nil, err
	}
	schema, chunk, err := engine.Rows("seen")
	w.must(err)
	for row := range chunk.Len {
		rows = append(rows, string(chunk.FormatObject(nil, schema, row)))
	}
	slices.Sort(rows)
	return rows, nil
}

func (w *world) finish(plan *topology.Plan, store string) ([]string, error) {
	return w.run(plan, store, func() {})
}

// kill returns the store as a kill after some commit would leave it, with later batches in flight.
func (w *world) kill(plan *topology.Plan, commits int) string {
	store, left := w.newStore(), w.newStore()
	var mu sync.Mutex
	_, _ = w.run(plan, store, func() {
		mu.Lock()
		defer mu.Unlock()
		if commits--; commits == 0 {
			if err := executor.Backup(store, left); err != nil {
				w.t.Error(err)
			}
		}
	})
	if commits > 0 {
		return store
	}
	return left
}
