//go:build flink

package flink

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins/testserver"
)

func TestExpressions(t *testing.T) { compareFiles(t, newJob(t, "expressions")) }

func TestDecimalsAndLists(t *testing.T) { compareFiles(t, newJob(t, "decimals_and_lists")) }

func TestWhatThePlannerWouldGetWrong(t *testing.T) { compareFiles(t, newJob(t, "planner")) }

func TestFormats(t *testing.T) {
	job := newJob(t, "formats")
	job.Write("it's a 100%.jsonl", read(t, "testdata/odd.jsonl"))
	compareFiles(t, job)
}

func TestOperations(t *testing.T) {
	job := newJob(t, "operations")
	job.Write("events.jsonl", strings.Join(events(1, 400), "\n")+"\n")
	job.Write("others.jsonl", strings.Join(events(2, 200), "\n")+"\n")
	compareFiles(t, job)
}

// events are up to 3 s out of order. They fall on whole seconds, so that many tie, and many
// lie on the edge of a window or a range.
func events(seed uint64, count int) (lines []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	orNil := func(value string) string { return []string{"null", value}[min(random.IntN(6), 1)] }
	for id := range count {
		at := time.Date(2025, 3, 30, 0, 55, id*3/4+random.IntN(4), 0, time.UTC)
		lines = append(lines, fmt.Sprintf(`{"id":%d,"user":%s,"at":%q,"n":%s,"x":%s,"word":%s}`, id, orNil(fmt.Sprintf(`"u%d"`, random.IntN(5))),
			at.Format(time.RFC3339), orNil(fmt.Sprint(random.IntN(20)-5)), orNil(fmt.Sprint(float64(random.IntN(400))/8)), orNil(fmt.Sprintf(`"w%d"`, random.IntN(9)))))
	}
	return lines
}

// example copies an example, with the changes that its refusals ask for, given as old and new text.
func example(t *testing.T, name string, changes ...string) *testserver.Job {
	t.Helper()
	topology := read(t, filepath.Join("..", name, "topology.yaml"))
	for i := 0; i < len(changes); i += 2 {
		if !strings.Contains(topology, changes[i]) {
			t.Fatalf("the example no longer has %q", changes[i])
		}
		topology = strings.ReplaceAll(topology, changes[i], changes[i+1])
	}
	job := testserver.NewJob(t, topology)
	must(t, os.Remove(filepath.Join(job.Dir, "topology.yaml")))
	must(t, os.CopyFS(job.Dir, os.DirFS(filepath.Join("..", name))))
	job.Write("topology.yaml", topology)
	return job
}

func TestFailureGivesTheRootCause(t *testing.T) {
	for expression, cause := range map[string]string{
		"1 / (i - 7)":                         "failed: division by zero",
		"i * 9223372036854775807":             "failed: integer overflow: 64563604257983430649 does not fit",
		"i % (i - 7)":                         "failed: division by zero",
		"decimal(i, 2) * decimal('1e35') * 2": "failed: the result needs more than the 38 digits",
		"log2(i)":                             "failed: the result is not a finite number",
		"int(i * 1e18)":                       "failed: integer overflow",
		`parse_time(string(i), "%Y-%m-%d")`:   "a time does not match its format: 7",
	} {
		job := newJob(t, "failure")
		job.Fail("error:", locally("--set", "VALUE="+expression)...)
		job.Fail(cause, onFlink("--set", "VALUE="+expression)...)
	}
	job := newJob(t, "failure")
	job.Write("topology.yaml", strings.Replace(read(t, job.Dir+"/topology.yaml"), `map: {value: "${VALUE}"}`,
		"over: {inclusive: true, aggregate: {total: sum(9223372036854775807)}}", 1))
	job.Fail("overflow", locally()...)
	job.Fail("failed: integer overflow", onFlink()...)
	job.Fail("It was not started a second time", onFlink()...)
}

func TestAJobRunsOnce(t *testing.T) {
	job := newJob(t, "failure")
	run := onFlink("--set", "VALUE=i")
	rows := func() (count int) {
		parts, err := filepath.Glob(filepath.Join(job.Dir, "flink", "*", "part-*"))
		must(t, err)
		for _, part := range parts {
			count += strings.Count(read(t, part), "\n")
		}
		return count
	}
	want := strings.Count(read(t, "testdata/values.jsonl"), "\n")
	first, second := job.Start(run...), job.Start(run...)
	if first.Wait() != nil || second.Wait() != nil {
		t.Fatalf("two runs at once gave:\n%s\n%s", first.Output(), second.Output())
	}
	if output := job.Run(run...); !strings.Contains(output, "already finished") || rows() != want {
		t.Errorf("three runs wrote %d rows, want %d:\n%s", rows(), want, output)
	}
	if job.Run(append(run, "--again")...); rows() != 2*want {
		t.Errorf("after --again there are %d rows, want %d", rows(), 2*want)
	}
}
