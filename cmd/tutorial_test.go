package cmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// tutorialStep matches a file to save, or a transcript of commands and their output.
var tutorialStep = regexp.MustCompile("(?ms)Save this as `([^`]+)`:\n\n```\\w+\n(.*?)^```|^```console\n(.*?)^```")

func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	steps := tutorialStep.FindAllStringSubmatch(string(page), -1)
	if blocks := strings.Count(string(page), "\n```\n"); len(steps) != blocks || blocks == 0 {
		t.Fatalf("only %d of the %d code blocks are files or transcripts", len(steps), blocks)
	}
	shell := &tutorialShell{t: t, dir: t.TempDir()}
	for _, step := range steps {
		if name := step[1]; name != "" {
			if err := os.WriteFile(filepath.Join(shell.dir, name), []byte(step[2]), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		for _, exchange := range strings.Split("\n"+step[3], "\n$ ")[1:] {
			command, want, _ := strings.Cut(exchange, "\n")
			shell.enter(command, strings.TrimSpace(want))
		}
	}
}

// tutorialShell runs commands in one folder, with at most one in the background.
type tutorialShell struct {
	t          *testing.T
	dir        string
	background *exec.Cmd
}

func (s *tutorialShell) enter(command, want string) {
	if command, detached := strings.CutSuffix(command, " &"); detached {
		s.background = exec.CommandContext(s.t.Context(), "sh", "-c", "exec "+command)
		s.background.Dir = s.dir
		if err := s.background.Start(); err != nil {
			s.t.Fatal(err)
		}
		return
	}
	if command == "kill -9 $!" {
		if err := s.background.Process.Kill(); err != nil {
			s.t.Fatal(err)
		}
		_, s.background = s.background.Wait(), nil // it reports the signal
		return
	}
	// A reader types more slowly than a test, which must wait for a live run to catch up.
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		got := strings.TrimSpace(output(s.t, s.dir, "sh", "-c", command))
		if got == want {
			return
		}
		if s.background == nil || time.Now().After(deadline) {
			s.t.Fatalf("%s printed\n%s\nwant\n%s", command, got, want)
		}
	}
}
