package executor

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/stdio"
)

// Each store was written by a binary of its time. What is expected comes from
// single runs over the same input, and so owes nothing to the stored bytes.
func TestStoresOfEveryFormatVersionStillWork(t *testing.T) {
	stores, _ := filepath.Glob("../testdata/stores/v*")
	if len(stores) == 0 {
		t.Fatal("there are no stores")
	}
	for _, kept := range stores {
		t.Run(filepath.Base(kept), func(t *testing.T) {
			inBothBudgets(t, func(t *testing.T, memory int64) { runOnFrom(t, kept, memory) })
		})
	}
}

func runOnFrom(t *testing.T, kept string, memory int64) {
	r := newRig(t)
	r.plugins, r.options.Memory = append(r.plugins, stdio.Sink), memory
	r.must(os.CopyFS(r.dir, os.DirFS(kept)))
	yaml, written := r.read("topology.yaml"), r.read("out.jsonl")
	_, err := Verify(r.options.StateDir)
	r.must(err)
	stored, err := Inspect(t.Context(), r.plan(yaml), r.options.StateDir)
	r.must(err)
	r.wantRows(r.allStates(stored), rounded(r.read("expected/stored.txt")))

	r.addLastInput()
	e := r.open(yaml)
	r.must(e.Run(t.Context()))
	r.wantRows(r.allStates(e.View), rounded(r.read("expected/continued.txt")))
	r.must(e.Close())
	r.wantRows(linesOf(r.read("report.csv")), linesOf(r.read("expected/report.csv")))
	out := r.read("out.jsonl")
	r.wantRows(slices.Sorted(strings.Lines(out)), linesOf(r.read("expected/out.jsonl")))
	logged := r.logged.take()
	if filepath.Base(kept) == "v1" {
		notice, rest, _ := strings.Cut(logged, "\n")
		if logged = rest; !strings.Contains(notice, "needs up to 1 MiB of free disk") {
			t.Errorf("the migration was announced as %q", notice)
		}
	}
	if logged != "" || !strings.HasPrefix(out, written) {
		t.Errorf("earlier output was changed, or the run logged:\n%s", logged)
	}
}

// addLastInput appends the input that a kept store has yet to read.
func (r *rig) addLastInput() {
	inputs, err := os.ReadDir(filepath.Join(r.dir, "input/3"))
	r.must(err)
	for _, input := range inputs {
		name := input.Name()
		r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(r.read(name)+r.read("input/3/"+name)), 0o600))
	}
}

func (r *rig) read(name string) string {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	r.must(err)
	return string(text)
}

func linesOf(text string) []string { return slices.Collect(strings.Lines(text)) }

var longFraction = regexp.MustCompile(`(\.\d{6})\d+`)

// rounded cuts floats short, since a sketch's last digits depend on the processor.
func rounded(text string) []string { return linesOf(longFraction.ReplaceAllString(text, "$1")) }

// allStates gives a line for each row: the state's name, then the row as `state dump` has it.
func (r *rig) allStates(v *View) []string {
	r.t.Helper()
	var text []byte
	for _, state := range v.States() {
		schema, rows, err := v.Rows(state.Name)
		r.must(err)
		for i := range rows.Len {
			text = append(rows.FormatObject(append(text, state.Name+" "...), schema, i), '\n')
		}
	}
	return rounded(string(text))
}
