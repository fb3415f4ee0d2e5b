package cmd

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite docs/reference/keys.md, and what scripts compare with")

// quickRaceExit spares each process the second that the race detector sleeps before exit.
const quickRaceExit = "GORACE=atexit_sleep_ms=0"

// TestMain puts the test binary on PATH as tridentctl, so tests run real processes.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tridentctl": func() { Main() }})
}

// output runs a program that must succeed, and returns its stdout.
func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), quickRaceExit}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, stdout, &stderr)
	}
	return string(stdout)
}

// eachFile runs a parallel subtest for each file that matches, and fails if none does.
func eachFile(t *testing.T, pattern string, test func(t *testing.T, path string, content []byte)) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, "../"), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, path, content)
		})
	}
}

// copyExamples leaves out the state that trying an example has left.
func copyExamples(t *testing.T, from, to string) {
	t.Helper()
	err := os.CopyFS(to, os.DirFS(from))
	for _, pattern := range []string{".tridentctl", "*/.tridentctl"} {
		stale, _ := filepath.Glob(filepath.Join(to, pattern))
		for _, path := range stale {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestExamples(t *testing.T) {
	eachFile(t, "../examples/*/expected.txt", func(t *testing.T, path string, transcript []byte) {
		dir := t.TempDir()
		copyExamples(t, filepath.Dir(path), dir)
		output(t, dir, "tridentctl", "validate", "--strict", "topology.yaml")
		var got string
		for line := range strings.Lines(string(transcript)) {
			if command, found := strings.CutPrefix(line, "$ "); found {
				got += line + output(t, dir, "sh", "-c", command)
			}
		}
		if got != string(transcript) {
			t.Errorf("got\n%s\nwant\n%s", got, transcript)
		}
	})
}

// testedElsewhere names the examples that need Python or a build of their own.
var testedElsewhere = []string{"exec", "plugins"}

// notForFlink names the examples that run code of their own, work on batches, or read logs of several lines.
var notForFlink = []string{"exec", "plugins", "two-groups", "container-errors"}

func TestExamplesTranslateToFlink(t *testing.T) {
	eachFile(t, "../examples/*/topology.yaml", func(t *testing.T, path string, _ []byte) {
		if !slices.Contains(notForFlink, filepath.Base(filepath.Dir(path))) {
			output(t, ".", "tridentctl", "validate", path, "--engine", "flink")
		}
	})
}

func TestExamplesAreListedAndPassTheirUnitTests(t *testing.T) {
	index, err := os.ReadFile("../examples/README.md")
	if err != nil {
		t.Fatal(err)
	}
	eachFile(t, "../examples/*/topology.yaml", func(t *testing.T, path string, _ []byte) {
		name := filepath.Base(filepath.Dir(path))
		if !strings.Contains(string(index), "]("+name+")") {
			t.Error("examples/README.md does not list it")
		}
		if !slices.Contains(testedElsewhere, name) {
			output(t, ".", "tridentctl", "test", path)
		}
	})
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for commands := (&app{}).rootCommand().Commands(); len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		if !strings.Contains(commands[0].Example, commands[0].CommandPath()) {
			t.Errorf("%s has no example", commands[0].CommandPath())
		}
	}
}
