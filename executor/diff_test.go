package executor

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func (r *rig) diff(yaml string) []Change {
	r.t.Helper()
	changes, err := Diff(r.t.Context(), r.plan(yaml), r.options.StateDir, UnboundedMemory)
	r.must(err)
	return changes
}

func wordIf(holds bool, word string) string {
	if holds {
		return " " + word
	}
	return ""
}

const diffed = `
spouts: {in: {type: file, path: in.jsonl, fields: {k: int, at: time}, watermark: {field: at}}}
states: {st: {}, top: {}}
sinks: {out: {type: file, path: out.csv}, hours: {type: file, path: hours.csv, key: window_start}}
streams:
  add: {from: in, operations: [each: {j: k + 1}, dedupe: {key: [j]}, group_by: [k], persistent_aggregate: {state: st, aggregate: {n: count()}}, sink: out]}
  live: {changes: st, operations: [filter: n > 0, persistent_aggregate: {state: top, aggregate: {n: max(n)}}]}
  hourly: {from: in, operations: [window: {tumbling: 1h, time: at, early: true, aggregate: {n: count()}}, filter: n < 9, sink: hours]}`

func TestDiffSaysWhatARunWouldDo(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"k + 1", "k+1", ""},
		{"fields: {", "batch_size: 5, fields: {", "in edited"},
		{"k + 1", "k + 2", "st edited, top edited, add edited, out edited"},
		{"n > 0", "n > 1", "top edited recomputed, live edited"},
		{"n < 9", "n < 8", "hourly edited, hours refused edited"},
		{"{n: count()}}, sink", "{m: sum(k), n: count()}}, sink", "st converted, top edited recomputed, add edited, out refused edited"},
		{"  add: {", "  other: {", "other new, add left behind"},
		{"  add: {", "  other: {was: typo, ", "other new, add left behind"},
		{"k: int,", "k: float,", "in edited, st refused, add refused"},
	} {
		r := newRig(t)
		r.options.Drain = true
		r.must(os.WriteFile(r.dir+"/in.jsonl", []byte(`{"k":1,"at":"2026-01-01T00:10:00Z"}`+"\n"+`{"k":2,"at":"2026-01-01T02:10:00Z"}`+"\n"), 0o600))
		e := r.open(diffed)
		r.must(e.Run(t.Context()))
		yaml := strings.Replace(diffed, c.old, c.new, 1)
		var summary, warnings, refusals []string
		for _, change := range r.diff(yaml) { // The folder is still held.
			text := wordIf(change.Status != Kept, string(change.Status)) + wordIf(change.Edited, "edited") +
				wordIf(change.Recomputed, "recomputed") + wordIf(change.Converted, "converted")
			if text != "" {
				summary = append(summary, change.Name+text)
			}
			warnings, refusals = append(warnings, change.Warnings...), append(refusals, change.Refusals...)
		}
		if got := strings.Join(summary, ", "); got != c.want {
			t.Errorf("%s gives %q, want %q", c.new, got, c.want)
		}
		r.must(e.Close())
		r.logged.take()
		e, err := Open(t.Context(), r.plan(yaml), r.options)
		if err != nil || refusals != nil {
			if !slices.Contains(refusals, fmt.Sprint(err)) {
				t.Errorf("%s: the run gives %v, and diff %q", c.new, err, refusals)
			}
			continue
		}
		r.must(e.Close())
		var logged []string
		for line := range strings.Lines(r.logged.take()) {
			if _, quoted, isWarning := strings.Cut(strings.TrimSpace(line), "level=WARN msg="); isWarning {
				message, _ := strconv.Unquote(quoted)
				logged = append(logged, message)
			}
		}
		r.wantRows(logged, warnings)
	}
}
