//go:build torture

package torture

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	inputFiles  = 3
	rowsPerFile = 15_000
	accounts    = 300
)

// job is a folder with a topology and its input, and the results that it must give.
type job struct {
	binary, dir             string
	ledger, totals, rejects []string
	// readers give the lines of the outputs that are not text files.
	readers map[string]func(path string) ([]string, error)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newJob(t *testing.T, binary string, random *rand.Rand) *job {
	j := &job{binary: binary, dir: t.TempDir()}
	must(t, os.CopyFS(j.dir, os.DirFS("testdata")))
	must(t, os.Mkdir(j.path("in"), 0o755))
	var payments, balances [accounts]int
	for file := range inputFiles {
		text := []byte("id,account,cents\n")
		for row := range rowsPerFile {
			id, account, cents := fmt.Sprintf("id-%d-%d", file, row), random.IntN(accounts), 1+random.IntN(9999)
			line := fmt.Sprintf("%s,a%d,", id, account)
			if random.IntN(50) == 0 {
				line += []string{"oops", "0"}[random.IntN(2)] // fails in the spout, or in the filter
				j.rejects = append(j.rejects, id)
			} else {
				line += fmt.Sprint(cents)
				j.ledger = append(j.ledger, line)
				payments[account]++
				balances[account] += cents
			}
			text = append(text, line+"\n"...)
		}
		must(t, os.WriteFile(j.path(fmt.Sprintf("in/%d.csv", file)), text, 0o644))
	}
	for account, n := range payments {
		if n > 0 {
			j.totals = append(j.totals, fmt.Sprintf("a%d,%d,%d", account, n, balances[account]))
		}
	}
	return j
}

func (j *job) path(name string) string { return filepath.Join(j.dir, name) }

func (j *job) readOutput(name string) ([]string, error) {
	if read := j.readers[name]; read != nil {
		return read(j.path(name))
	}
	text, err := os.ReadFile(j.path(name))
	return strings.Fields(string(text)), err
}

func (j *job) command(args ...string) *exec.Cmd {
	command := exec.Command(j.binary, args...)
	command.Dir, command.Env = j.dir, []string{}
	return command
}

func (j *job) ledgerSize() int64 {
	info, err := os.Stat(j.path("ledger.csv"))
	if err != nil {
		return 0
	}
	return info.Size()
}

// compactionFiles returns the log's segments if there are several, as only an unfinished compaction leaves.
func (j *job) compactionFiles(t *testing.T) []string {
	segments, err := filepath.Glob(j.path(".tridentctl/*/store-*.log"))
	if must(t, err); len(segments) < 2 {
		return nil
	}
	return segments
}

var rowID = regexp.MustCompile(`id-\d+-\d+`)

// mismatch says how the results of a finished job differ from the right ones.
func (j *job) mismatch(t *testing.T) error {
	lines := func(content []byte, err error) []string {
		must(t, err)
		return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
	}
	must(t, j.command("state", "verify", "topology.yaml").Run())
	state := lines(j.command("state", "dump", "topology.yaml", "totals", "-o", "csv").Output())[1:]
	rejects := lines(os.ReadFile(j.path("rejects.jsonl")))
	for i, letter := range rejects {
		if json.Valid([]byte(letter)) {
			rejects[i] = rowID.FindString(letter)
		}
	}
	return errors.Join(
		differ("the state", state, j.totals),
		differ("the appending sink", lines(os.ReadFile(j.path("ledger.csv"))), j.ledger),
		differ("the keyed report", lines(os.ReadFile(j.path("report.csv"))), j.totals),
		differ("the dead letters", rejects, j.rejects),
	)
}

func differ(what string, got, want []string) error {
	surplus := map[string]int{}
	for _, row := range got {
		surplus[row]++
	}
	for _, row := range want {
		surplus[row]--
	}
	for row, n := range surplus {
		if n != 0 {
			return fmt.Errorf("%s: %d rows, want %d; %q is off by %+d", what, len(got), len(want), row, n)
		}
	}
	return nil
}
