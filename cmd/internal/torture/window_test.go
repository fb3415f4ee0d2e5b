//go:build torture

package torture

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"
)

const windowTopology = `
batch: {max_bytes: 4KiB}
x-calls: &calls {n: count(), total: sum(v), kinds: count_distinct(v), last: last(v)}
spouts:
  events:
    type: file
    path: events.csv
    fields: {k: string, at: {type: time, format: unix}, v: int}
    watermark: {field: at, delay: 10s}
  # The warning about this spout tells the test that recovery is about to begin.
  unused: {type: sequence}
sinks:
  tumbling: {type: file, path: ledger.csv, header: false}
  sliding: {type: file, path: sliding.csv, header: false}
  sessions: {type: file, path: sessions.csv, header: false}
  hours: {type: file, path: hours.csv, header: false}
  counts: {type: file, path: counts.csv, header: false}
  late: {type: file, path: late.csv, header: false}
streams:
  tumbling:
    from: events
    operations: [group_by: [k], window: {tumbling: 10s, time: at, late: late, aggregate: *calls}, sink: tumbling]
  sliding:
    from: events
    operations: [group_by: [k], window: {sliding: {size: 100s, every: 30s}, time: at, aggregate: *calls}, sink: sliding]
  sessions:
    from: events
    operations:
      - group_by: [k]
      - window: {session: 6s, time: at, aggregate: *calls}
      - sink: sessions
      - window: {tumbling: 1h, time: window_start, aggregate: {n: count()}}
      - sink: hours
  counts:
    from: events
    operations: [group_by: [k], window: {sliding: {size: 25, every: 10}, aggregate: *calls}, sink: counts]
`

type windowEvent struct{ at, value int }

func spellTime(unix int) string { return time.Unix(int64(unix), 0).UTC().Format(time.RFC3339) }

// results aggregates events, which are in input order.
func results(events []windowEvent) string {
	total, kinds := 0, map[int]bool{}
	for _, e := range events {
		total, kinds[e.value] = total+e.value, true
	}
	return fmt.Sprintf("%d,%d,%d,%d", len(events), total, len(kinds), events[len(events)-1].value)
}

func timeWindow(key string, events []windowEvent, start, end int) string {
	inside := slices.DeleteFunc(slices.Clone(events), func(e windowEvent) bool { return e.at < start || e.at >= end })
	return fmt.Sprintf("%s,%s,%s,%s", key, spellTime(start), spellTime(end), results(inside))
}

func slidingWindows(key string, events []windowEvent, size, every int) (lines []string) {
	starts := map[int]bool{}
	for _, e := range events {
		for start := e.at / every * every; start+size > e.at; start -= every {
			starts[start] = true
		}
	}
	for start := range maps.Keys(starts) {
		lines = append(lines, timeWindow(key, events, start, start+size))
	}
	return lines
}

// newWindowJob returns the lines that each output file must have. Events are out of order
// within the delay, but for a few that are so old that any batch after the first finds them late.
func newWindowJob(t *testing.T, binary string, random *rand.Rand) (*job, map[string][]string) {
	const rows, keys, epoch, gap = 30_000, 30, 1_700_000_000, 6
	j, want := &job{binary: binary, dir: t.TempDir()}, map[string][]string{}
	text, timely, all := []byte("k,at,v\n"), map[string][]windowEvent{}, map[string][]windowEvent{}
	for row := range rows {
		key, e := fmt.Sprint("k", random.IntN(keys)), windowEvent{epoch + row/5 - random.IntN(11), random.IntN(20)}
		if row > 2000 && random.IntN(100) == 0 {
			e.at = epoch - 1000 - row
			want["late.csv"] = append(want["late.csv"], fmt.Sprintf("%s,%s,%d", key, spellTime(e.at), e.value))
		} else {
			timely[key] = append(timely[key], e)
		}
		if all[key] = append(all[key], e); len(all[key])%10 == 0 {
			want["counts.csv"] = append(want["counts.csv"], key+","+results(all[key][max(0, len(all[key])-25):]))
		}
		text = fmt.Appendf(text, "%s,%d,%d\n", key, e.at, e.value)
	}
	hours := map[int]int{}
	for key, events := range timely {
		want["ledger.csv"] = append(want["ledger.csv"], slidingWindows(key, events, 10, 10)...)
		want["sliding.csv"] = append(want["sliding.csv"], slidingWindows(key, events, 100, 30)...)
		sorted := slices.SortedFunc(slices.Values(events), func(a, b windowEvent) int { return cmp.Compare(a.at, b.at) })
		start := sorted[0].at
		for i, e := range sorted {
			if i+1 == len(sorted) || sorted[i+1].at >= e.at+gap {
				want["sessions.csv"] = append(want["sessions.csv"], timeWindow(key, events, start, e.at+gap))
				hours[start/3600*3600]++
				start = sorted[min(i+1, len(sorted)-1)].at
			}
		}
	}
	for start, n := range hours {
		want["hours.csv"] = append(want["hours.csv"], fmt.Sprintf("%s,%s,%d", spellTime(start), spellTime(start+3600), n))
	}
	must(t, os.WriteFile(j.path("events.csv"), text, 0o644))
	must(t, os.WriteFile(j.path("topology.yaml"), []byte(windowTopology), 0o644))
	return j, want
}

func TestKillsChangeNoWindow(t *testing.T) {
	inBothBudgets(t, func(t *testing.T, binary string) { tortureOutputsOf(t, binary, newWindowJob) })
}

// jobMaker returns a job, and the lines that each of its output files must have.
type jobMaker func(t *testing.T, binary string, random *rand.Rand) (*job, map[string][]string)

func tortureOutputs(t *testing.T, newJob jobMaker) { tortureOutputsOf(t, build(t), newJob) }

func tortureOutputsOf(t *testing.T, binary string, newJob jobMaker) {
	k := &killer{random: rand.New(rand.NewPCG(*seed, 0))}
	for jobs := uint64(1); k.kills() < *kills/4; jobs++ {
		if int(jobs) > k.kills()+maxIdleJobs {
			t.Fatal("jobs finish before kills land; make them longer")
		}
		j, want := newJob(t, binary, rand.New(rand.NewPCG(*seed, jobs)))
		k.finish(t, j)
		var mismatch error
		for name, lines := range want {
			got, err := j.readOutput(name)
			mismatch = errors.Join(mismatch, err, differ(name, got, lines))
		}
		must(t, mismatch)
		must(t, os.RemoveAll(j.dir))
	}
	t.Logf("seed %d: %d kills, %d of them before the run's first new output and %d after it", *seed, k.kills(), k.inRecovery, k.midRun)
}
