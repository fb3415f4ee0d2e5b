package executor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

// failFirstBatch leaves txid 1 assigned to [1] and uncommitted, and then adds 2 to the input.
func failFirstBatch(t *testing.T, yaml string) (*rig, *tray) {
	r, source := newRig(t), newShelf(map[string][]int64{"a": {1}})
	r.plugins = append(r.plugins, plugins.SpoutType{
		Declaration: plugins.Declaration{Name: "shelf", Options: []config.Field{
			{Name: "mode", Shape: config.String}, {Name: "password", Shape: config.String, Secret: true},
		}},
		Configure: func(config.Value) plugins.Spout { return source },
	})
	out := r.tray("tray")
	source.decoding = func([]int64) error { return errors.New("broken") }
	e := r.open(yaml)
	r.wantError(e.Run(t.Context()), "broken")
	r.must(e.Close())
	source.decoding = nil
	source.add("a", 2)
	return r, out
}

func TestATxidIsReplayedOnlyUnderItsOwnSettings(t *testing.T) {
	const replayed, anew = "[[[1]] [[2]]]", "[[[1] [2]]]"
	for yaml, want := range map[string]string{
		totalling("{type: shelf}"):                              replayed,
		totalling("{type: shelf, parallelism: 2}"):              replayed,
		totalling("{type: shelf, mode: other}"):                 anew,
		totalling("{type: shelf, batch_size: 9}"):               anew,
		"on_error: skip" + totalling("{type: shelf}"):           anew,
		"batch: {max_bytes: 4KiB}" + totalling("{type: shelf}"): anew,
	} {
		r, out := failFirstBatch(t, totalling("{type: shelf}"))
		r.wantState(r.run(yaml).View, "total", "[2,3]")
		if got := fmt.Sprint(out.deliveries); got != want {
			t.Errorf("the batches are %s, want %s, for %s", got, want, yaml)
		}
	}
}

func TestTheStoredSettingsTellNothingOfAPassword(t *testing.T) {
	r, out := failFirstBatch(t, totalling("{type: shelf, password: one}"))
	r.run(totalling("{type: shelf, password: two}"))
	if len(out.deliveries) != 2 {
		t.Errorf("the batches are %v", out.deliveries)
	}
}

func TestATxidStoredWithoutSettingsIsReadAnew(t *testing.T) {
	r := newRig(t)
	r.spout("shelf", newShelf(map[string][]int64{"a": {1, 2}}))
	out := r.tray("tray")
	s, err := store.Open(vfs.OS{}, r.options.StateDir, store.Options{})
	r.must(err)
	// Txid 1 of spout "in" takes partition "a" from its start to "1", as the first release wrote it.
	r.must(errors.Join(s.Append(store.Record{{Kind: 'C', Name: "in", Data: []byte("\x01\x01a\x01\x011\x00\x00")}}).Wait(), s.Close()))
	r.run(totalling("{type: shelf}"))
	if got := fmt.Sprint(out.deliveries); got != "[[[1] [2]]]" {
		t.Errorf("the batches are %s", got)
	}
}

// runStreams adds a row to the input, and runs the streams over it.
func (r *rig) runStreams(watermark, streams string) error {
	input, err := os.OpenFile(r.dir+"/in.jsonl", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	r.must(err)
	_, err = input.WriteString(`{"a":1,"b":2,"at":"2026-01-01T00:10:00Z","seen":"2026-01-01T00:11:00Z"}` + "\n")
	r.must(errors.Join(err, input.Close()))
	r.options.Drain = true
	e, err := Open(r.t.Context(), r.plan(`
spouts: {in: {type: file, path: in.jsonl, fields: {a: int, b: int, at: time, seen: time}, watermark: {field: `+watermark+`}}}
states: {st: {}, other: {}}
sinks: {report: {type: file, path: report.csv, key: a}, other: {type: file, path: other.csv, key: a}}
streams: {`+streams+`}`), r.options)
	if err != nil {
		return err
	}
	return errors.Join(e.Run(r.t.Context()), e.Close())
}

func stream(name string, operations ...string) string {
	return name + ": {from: in, operations: [" + strings.Join(operations, ", ") + "]}, "
}

func TestAnEditThatLosesStoredContentsIsNeverSilent(t *testing.T) {
	const (
		dedupe = "dedupe: {key: [a]}"
		byA    = "each: {k: a}, dedupe: {key: [k]}"
		byB    = "each: {k: b}, dedupe: {key: [k]}"
		window = "window: {tumbling: 1h, time: at, aggregate: {n: count()}}"
		over   = "over: {aggregate: {n: count()}}"
	)
	for _, c := range []struct {
		name, before, after string
		refused             bool
		words               []string
	}{
		{"renamed dedupe", stream("x", dedupe), stream("y", dedupe), false, []string{`"y", dedupe is new`, "repeats", `if it is stream "x", dedupe renamed`}},
		{"renamed window", stream("x", window), stream("y", window), false, []string{`"y", window is new`, "get back the open windows"}},
		{"renamed over", stream("x", over), stream("y", over), false, []string{`"y", over is new`, "`was: x`"}},
		{"renamed report", stream("x", "sink: report"), stream("x", "sink: other"), false, []string{`sink "other" is new`, `sink "report" renamed`}},
		{"removed", stream("x", dedupe, over), stream("x", over), false, []string{`"x", dedupe is no longer in the topology`, "undone"}},
		{"inserted", stream("x", over), stream("x", dedupe, over), false, []string{`"x", dedupe is new`}},
		{"last of two removed", stream("x", byA, byB), stream("x", byA), false, []string{`dedupe 2 is no longer`}},
		{"one more at the end", stream("x", byA), stream("x", byA, byB), false, []string{`dedupe 2 is new`}},
		{"first of two removed", stream("x", byA, byB), stream("x", byB), true, nil},
		{"one more in front", stream("x", byB), stream("x", byA, byB), true, nil},
		{"reordered", stream("x", byA, byB), stream("x", byB, byA), true, nil},
		{"names swapped", stream("x", byA) + stream("y", byB), stream("y", byA) + stream("x", byB), true, nil},
		{"name reused", stream("x", byA), stream("y", byA) + stream("x", byB), true, nil},
		{"filter added", stream("x", byA, byB) + stream("y", byA), stream("x", "filter: a > 0", byA, byB) + stream("y", byA), false, nil},
		{"streams reordered", stream("x", byA) + stream("y", byB), stream("y", byB) + stream("x", byA), false, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t)
			r.must(r.runStreams("at", c.before))
			r.logged.take()
			err := r.runStreams("at", c.after)
			if c.refused {
				r.wantError(err, "would take over the keys", "undo the edit")
				c.after = c.before
			} else {
				r.must(err)
			}
			logged := strings.ReplaceAll(r.logged.take(), `\"`, `"`)
			lacks := func(words string) bool { return !strings.Contains(logged, words) }
			if slices.ContainsFunc(c.words, lacks) || c.words == nil && logged != "" {
				t.Errorf("want %q in the log:\n%s", c.words, logged)
			}
			r.must(r.runStreams("at", c.after))
			if logged := r.logged.take(); logged != "" {
				t.Errorf("the next run logged:\n%s", logged)
			}
		})
	}
}

func TestAWatermarkThatFollowsAnotherFieldDrawsAWarning(t *testing.T) {
	r := newRig(t)
	r.must(errors.Join(r.runStreams("at", stream("x", "sink: report")), r.runStreams("seen", stream("x", "sink: report"))))
	if logged := r.logged.take(); !strings.Contains(logged, "now follows another field") {
		t.Errorf("the log is:\n%s", logged)
	}
}

func TestAnEditIsWarnedOfUntilABatchCommits(t *testing.T) {
	r := newRig(t)
	r.run(summing(4, "sums", "0", "n: count()"))
	for range 2 {
		r.must(r.open(summing(5, "renamed", "0", "n: count()")).Close())
		if logged := r.logged.take(); !strings.Contains(logged, "is new") {
			t.Errorf("the log is:\n%s", logged)
		}
	}
	r.wantState(r.run(summing(5, "sums", "0", "n: count()")).View, "sums", "[0,5]")
	if logged := r.logged.take(); logged != "" {
		t.Errorf("undoing the edit in time logged:\n%s", logged)
	}
}
