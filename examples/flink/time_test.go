//go:build flink

package flink

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins/testserver"
)

func TestAfterWindows(t *testing.T) {
	for _, name := range []string{"cascades", "window_tops", "window_joins"} {
		t.Run(name, func(t *testing.T) {
			job := newJob(t, name)
			job.Write("events.jsonl", strings.Join(events(1, 400), "\n")+"\n")
			compareFiles(t, job)
		})
	}
}

// The times lie on and just before each half hour of the weekends on which the zones' clocks change.
func TestZones(t *testing.T) {
	var lines strings.Builder
	for _, saturday := range []string{"2024-12-28", "2025-03-08", "2025-03-29", "2025-04-05", "2025-09-06", "2025-10-04", "2025-10-25", "2025-11-01"} {
		start, err := time.Parse(time.DateOnly, saturday)
		must(t, err)
		for at := start; at.Before(start.Add(96 * time.Hour)); at = at.Add(30 * time.Minute) {
			for k, at := range []time.Time{at.Add(-time.Millisecond), at} {
				fmt.Fprintf(&lines, `{"at":%q,"k":%d}`+"\n", at.Format(time.RFC3339Nano), k)
			}
		}
	}
	job := newJob(t, "zones")
	job.Write("times.jsonl", lines.String())
	compareFiles(t, job)
}

// Which tuples are late depends on timing. But each is counted or late, not both, and only
// one that is further behind than delay can be late. So a time past max_ahead must not move the watermark.
func TestEachTupleIsCountedOrLate(t *testing.T) {
	const count, start = 30_000, 1_700_000_000_000
	isBehind := func(id int) bool { return id%3 == 2 }
	var lines strings.Builder
	fmt.Fprintf(&lines, `{"id":-1,"user":"u0","at":%d,"word":"w0"}`+"\n", time.Now().Add(2*time.Hour).UnixMilli())
	for id := range count {
		behind := id % 11 * 100
		if isBehind(id) {
			behind = 2000 + id*7919%300_000
		}
		fmt.Fprintf(&lines, `{"id":%d,"user":"u%d","at":%d,"word":"w%d"}`+"\n", id, id%5, start+id*100-behind, id%1000)
	}
	job := newJob(t, "late")
	job.Write("events.jsonl", lines.String())
	job.Write("marks.jsonl", fmt.Sprintf(`{"word":"none","marked_at":%d}`+"\n", start))
	job.Run(onFlink()...)
	type row struct{ ID, Rows int }
	rowsOf := func(sink string) (rows []row) {
		parts, err := filepath.Glob(filepath.Join(job.Dir, "flink", sink+".jsonl", "part-*"))
		must(t, err)
		for _, part := range parts {
			for line := range strings.Lines(read(t, part)) {
				rows = append(rows, row{})
				must(t, json.Unmarshal([]byte(line), &rows[len(rows)-1]))
			}
		}
		return rows
	}
	if rejected := len(rowsOf("rejects")); rejected != 1 {
		t.Errorf("%d records were rejected, want the one that is ahead", rejected)
	}
	for _, step := range []string{"window", "session", "over", "join"} {
		counted, late := 0, rowsOf("late_for_"+step)
		for _, r := range rowsOf(step) {
			counted += r.Rows
		}
		if counted+len(late) != count || len(late) == 0 {
			t.Errorf("%s: of %d tuples, %d were counted and %d were late", step, count, counted, len(late))
		}
		for _, r := range late {
			if !isBehind(r.ID) {
				t.Fatalf("%s: tuple %d was late, though within the delay", step, r.ID)
			}
		}
	}
}

// The input spans the moment at which the Azores' clocks skip midnight.
func TestEarlyWindows(t *testing.T) {
	db, job := startDatabase(t), newJob(t, "early")
	job.Write("events.jsonl", strings.Join(events(1, 420), "\n")+"\n")
	job.Run("run", "topology.yaml")
	job.Run(onFlink("--results", db.url)...)
	for _, state := range []string{"tumbling", "sliding", "zoned", "sessions", "busiest"} {
		dump := []string{"state", "dump", "topology.yaml", state}
		compare(t, state, rowsOf(t, "", job.Run(append(dump, "--results", db.url)...)), rowsOf(t, "", job.Run(dump...)))
	}
}

func TestAKeyStartsAgainAfterItsTTL(t *testing.T) {
	b, job := startBroker(t), newJob(t, "ttl")
	b.create(1, "payments")
	all, brokers := sinks{"brief": b.topic("brief", true), "long": b.topic("long", true)}, set("BROKERS="+b.Address)
	r := detach(t, job, brokers...)
	for _, payments := range [][]string{{`{"user":"ann","n":1}`, `{"user":"bob","n":2}`}, {`{"user":"ann","n":5}`}} {
		b.send("payments", 1, payments...)
		job.Run(append([]string{"run", "topology.yaml", "--set", "SIDE=local", "--drain"}, brokers...)...)
		r.expect(all) // which takes three checkpoints, a second apart, after both engines have written
	}
}

// Flink would give wrong rows for these times, so the job must fail.
func TestTimesThatFailTheJob(t *testing.T) {
	const count = "time: at, aggregate: {rows: count()}"
	for _, c := range []struct{ name, at, stream, cause string }{
		{"ahead", "2200-01-01", "from: a, operations: [sink: out]", "a time is in the future by more than max_ahead"},
		{"join", "1969-12-31", "join: {streams: [a, b], key: [n], within: 1s}, operations: [sink: out]", "this join cannot reach back to the start of 1970"},
		{"over", "1970-01-01", "from: a, operations: [over: {within: 1s, " + count + "}, sink: out]", "this over cannot reach back to the start of 1970"},
		{"zone", "1969-07-20", "from: a, operations: [window: {tumbling: 1d, zone: Europe/Paris, " + count + "}, sink: out]", "cannot be aligned to this zone"},
	} {
		t.Run(c.name, func(t *testing.T) {
			job := testserver.NewJob(t, `
name: times-`+c.name+`
spouts:
  a: {type: file, path: in.jsonl, fields: {n: int, at: time}, watermark: {field: at, max_ahead: 1h}}
  b: {type: file, path: in.jsonl, fields: {n: int, other_at: {type: time, from: at}}, watermark: {field: other_at}}
sinks: {out: {type: file, path: "${SIDE}/out.jsonl"}}
streams: {s: {`+c.stream+`}}`)
			job.Write("in.jsonl", `{"n":1,"at":"`+c.at+`T00:00:00Z"}`+"\n")
			job.Fail(c.cause, onFlink()...)
		})
	}
}
