//go:build integration

package exec

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"tridentctl/plugins/testserver"
)

func init() { runTests = testserver.Main }

// pystormJob writes a topology, in which PYTHON stands for the interpreter, beside the components.
func pystormJob(t *testing.T, topology string) *testserver.Job {
	python := testserver.Python(t, "pystorm==3.1.4")
	job := testserver.NewJob(t, strings.ReplaceAll(topology, "PYTHON", strconv.Quote(python)))
	must(t, os.CopyFS(job.Dir, os.DirFS("testdata")))
	return job
}

// boltTopology sends numbers through a class of bolts.py to out.csv.
func boltTopology(count int, grouping, class, keys string) string {
	return fmt.Sprintf(`
spouts:
  numbers: {type: sequence, count: "${COUNT:-%d}", batch_size: 400}
sinks:
  out: {type: file, path: out.csv, header: false, escape_formulas: false}
streams:
  words:
    from: numbers
    operations:
      - %s
      - function: {type: exec, command: [PYTHON, bolts.py, %s], input: [n], output: {word: string}, %s}
      - parallelism: 2
      - sink: out
`, count, grouping, class, keys)
}

func wordsOf(count int) (rows []string) {
	for n := range count {
		for i := range n % 3 {
			rows = append(rows, fmt.Sprintf("%d,é%d-%d", n, n, i))
		}
	}
	return rows
}

func linesOf(job *testserver.Job, name string) []string {
	text, _ := os.ReadFile(filepath.Join(job.Dir, name)) // none until it exists
	return strings.Fields(string(text))
}

func sizeOf(job *testserver.Job, name string) int64 {
	info, err := os.Stat(filepath.Join(job.Dir, name))
	if err != nil {
		return 0
	}
	return info.Size()
}

func TestPystormBolts(t *testing.T) {
	for class, keys := range map[string]string{
		"Plain": "", "TaskIds": "", "Unanchored": "", "Unacked": "acks: false",
		"Ticking": "conf: {topology.tick.tuple.freq.secs: 0.05}", "Tickless": "",
	} {
		t.Run(class, func(t *testing.T) {
			job := pystormJob(t, boltTopology(3000, "shuffle", class, keys))
			printed := job.Run("run", "topology.yaml")
			wantLines(t, linesOf(job, "out.csv"), wordsOf(3000)...)
			if class == "TaskIds" && strings.Count(printed, "ready as words") != 2 || strings.Contains(printed, "Traceback") {
				t.Errorf("it printed:\n%s", printed)
			}
		})
	}
}

func TestPystormExceptions(t *testing.T) {
	job := pystormJob(t, "on_error: skip"+boltTopology(4, "shuffle", "Raises", ""))
	job.Fail("exited with status 1", "run", "topology.yaml")
	wantLines(t, linesOf(job, "out.csv"))

	job = pystormJob(t, boltTopology(4, "shuffle", "Survives", ""))
	job.Fail("\n  ZeroDivisionError", "run", "topology.yaml")

	job = pystormJob(t, "on_error: stdout"+boltTopology(4, "shuffle", "Survives", ""))
	if printed := job.Run("run", "topology.yaml"); !strings.Contains(printed, `"record":"{\"n\":1}"`) {
		t.Errorf("there is no dead letter:\n%s", printed)
	}
	wantLines(t, linesOf(job, "out.csv"), "0,-12", "2,12", "3,6")
}

func TestPystormBoltThatRemembers(t *testing.T) {
	var want []string
	for n := range 5000 {
		want = append(want, fmt.Sprintf("%d,%d:%d", n, firstOwnTask+(n+1)%2, n/2+1))
	}
	for _, workers := range []string{"1", "4"} {
		job := pystormJob(t, boltTopology(5000, "partition_by: [n]", "Counts", ""))
		job.Run("run", "topology.yaml", "--workers", workers)
		wantLines(t, linesOf(job, "out.csv"), want...)
	}
}

func TestPystormAnswersQueriesAfterAFailure(t *testing.T) {
	job := pystormJob(t, `
streams:
  divide:
    drpc: divide
    operations:
      - map: {n: int(args)}
      - function: {type: exec, command: [PYTHON, bolts.py, Raises], output: {word: string}}
`)
	if got := job.Run("query", "topology.yaml", "divide", "4"); !strings.Contains(got, `[[4,"4"]]`) {
		t.Errorf("got %s", got)
	}
	address := fmt.Sprintf("127.0.0.1:%d", testserver.FreePort(t))
	job.Start("run", "topology.yaml", "--listen", address).AwaitOutput("listening")
	for _, c := range [][2]string{{"1", "exited with status 1"}, {"3", `[[3,"6"]]`}} {
		response, err := http.Get("http://" + address + "/drpc/divide/" + c[0])
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, errors.Join(err, response.Body.Close()))
		if !strings.Contains(string(body), c[1]) {
			t.Errorf("%s gave %s, want %s", c[0], body, c[1])
		}
	}
}

func TestPystormBoltUnderKills(t *testing.T) {
	job := pystormJob(t, boltTopology(1e9, "shuffle", "Spawns", ""))
	job.Torture(testserver.Torture{Kills: 30, Progress: func() int64 { return sizeOf(job, "out.csv") }}, "run", "topology.yaml")
	count := len(linesOf(job, "out.csv")) + 10_000 // one row a number, on average
	job.Run("run", "topology.yaml", "--set", fmt.Sprint("COUNT=", count))
	wantLines(t, linesOf(job, "out.csv"), wordsOf(count)...)

	alive := flock.New(filepath.Join(job.Dir, "alive"))
	await(t, "every child and grandchild to end", func() bool { free, _ := alive.TryLock(); return free })
	must(t, alive.Close())
}

const spoutTopology = `
spouts:
  numbers:
    type: exec
    command: [PYTHON, numbers_spout.py]
    fields: {n: int}
    parallelism: 2
    conf:
      count: ${COUNT:-1000000000}
sinks:
  out: {type: file, path: out.csv, header: false}
streams:
  s: {from: numbers, operations: [sink: out]}
`

// finishNumbers drains the spout of all that it has emitted and more. It returns the
// count, and the numbers that arrived, sorted.
func finishNumbers(t *testing.T, job *testserver.Job) (count int, got []int) {
	numbers := func() (all []int) {
		for _, line := range linesOf(job, "out.csv") {
			n, err := strconv.Atoi(line)
			must(t, err)
			all = append(all, n)
		}
		slices.Sort(all)
		return all
	}
	job.Run("run", "topology.yaml", "--drain", "--set", "COUNT=0") // delivers what is owed
	count = slices.Max(numbers()) + 1000
	job.Run("run", "topology.yaml", "--drain", "--set", fmt.Sprint("COUNT=", count))
	return count, numbers()
}

func wantEachOnce(t *testing.T, count int, got []int) {
	t.Helper()
	for i, n := range got {
		if n != i {
			t.Fatalf("row %d is %d", i, n)
		}
	}
	if len(got) != count {
		t.Fatalf("%d rows, want %d", len(got), count)
	}
}

func TestPystormSpoutLosesNothingUnderKills(t *testing.T) {
	job := pystormJob(t, spoutTopology)
	job.Torture(testserver.Torture{Kills: 20, Progress: func() int64 { return sizeOf(job, "out.csv") }}, "run", "topology.yaml")
	count, got := finishNumbers(t, job)
	wantEachOnce(t, count, slices.Compact(got))
}

func TestPystormSpoutRepeatsNothingAfterCleanStops(t *testing.T) {
	job := pystormJob(t, spoutTopology)
	for range 5 {
		before, run := sizeOf(job, "out.csv"), job.Start("run", "topology.yaml")
		run.Await("output", func() bool { return sizeOf(job, "out.csv") > before+2000 })
		if err := run.Stop(syscall.SIGTERM); err != nil {
			t.Fatalf("%v\n%s", err, run.Output())
		}
	}
	count, got := finishNumbers(t, job)
	wantEachOnce(t, count, got)
}

func TestExample(t *testing.T) {
	job := testserver.NewJob(t, "")
	got := job.Run("run", absolute(t, "../../examples/exec/topology.yaml"), "--drain", "--dump", "counts", "--state-dir", "state")
	if !strings.Contains(got, `{"word":"moon","count":2}`+"\n"+`{"word":"not","count":1}`+"\n"+`{"word":"over","count":3}`) {
		t.Errorf("got\n%s", got)
	}
	job.Run("test", absolute(t, "../../examples/exec/topology_test.yaml"))
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	must(t, err)
	return path
}
