package cmd

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// liveRun is `tridentctl run t.yaml --listen :0` in the background. Nothing reads its stdout yet.
type liveRun struct {
	*exec.Cmd
	url    string
	stdout io.Reader
	stderr *bufio.Reader
}

func startLive(t *testing.T, topology string, flags ...string) *liveRun {
	t.Helper()
	r := &liveRun{Cmd: exec.CommandContext(t.Context(), "tridentctl", append([]string{"run", "t.yaml", "--listen", ":0"}, flags...)...)}
	r.Dir, r.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), quickRaceExit}
	stdout, outErr := r.StdoutPipe()
	stderr, errErr := r.StderrPipe()
	if err := errors.Join(outErr, errErr, os.WriteFile(filepath.Join(r.Dir, "t.yaml"), []byte(topology), 0o644), r.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Wait() }) // the test's context has killed it
	r.stdout, r.stderr = stdout, bufio.NewReader(stderr)
	r.url = listening.FindStringSubmatch(r.awaitLog(t, "listening on"))[1]
	return r
}

func (r *liveRun) awaitLog(t *testing.T, words string) string {
	t.Helper()
	for log := ""; ; {
		line, err := r.stderr.ReadString('\n')
		if log += line; strings.Contains(line, words) {
			return line
		} else if err != nil {
			t.Fatalf("the run never said %q:\n%s", words, log)
		}
	}
}

func (r *liveRun) awaitAnswer(t *testing.T, path, words string) (status int) {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		response, err := http.Get(r.url + path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		if errors.Join(err, response.Body.Close()) == nil && strings.Contains(string(body), words) {
			return response.StatusCode
		}
	}
	t.Fatalf("%s never answered with %q", path, words)
	return 0
}

// blockedByItsSink prints more than a pipe holds.
const blockedByItsSink = `
spouts: {numbers: {type: sequence, count: 200000, batch_size: 20000}}
states: {total: {}}
streams:
  add: {from: numbers, operations: [sink: stdout, persistent_aggregate: {state: total, aggregate: {sum: sum(n)}}]}
`

func TestASecondSignalEndsAStuckRunAndLosesNothing(t *testing.T) {
	t.Parallel()
	run := startLive(t, blockedByItsSink, "--stuck-after", "100ms")
	run.awaitAnswer(t, "/metrics", `tridentctl_sink_backlog_batches{sink="stdout"} 4`)
	if status := run.awaitAnswer(t, "/healthz", "stuck: bg0 has got no batch through"); status != http.StatusServiceUnavailable {
		t.Errorf("/healthz answers %d", status)
	}
	first := run.Process.Signal(os.Interrupt)
	run.awaitLog(t, "signal again")
	if err := errors.Join(first, run.Process.Signal(os.Interrupt)); err != nil {
		t.Fatal(err)
	}
	if rest, _ := io.ReadAll(run.stderr); len(rest) > 0 {
		t.Errorf("it went on to say %s", rest)
	}
	if err := run.Wait(); run.ProcessState.ExitCode() != failure {
		t.Fatalf("it ended with %v", err)
	}
	// Not even the first batch had been delivered whole, so all are printed.
	printed := output(t, run.Dir, "tridentctl", "run", "t.yaml", "--dump", "total")
	if strings.Count(printed, `"n"`) != 200000 || !strings.HasSuffix(printed, `{"n":199999}`+"\n"+`{"sum":19999900000}`+"\n") {
		t.Errorf("the next run printed %d rows, and last %s", strings.Count(printed, `"n"`), printed[max(0, len(printed)-50):])
	}
}
