package cmd

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?ms)^```(sh|yaml)\n(.*?)^```")

// The commands run in order, as in a fresh clone. The test binary stands in for building one.
func TestReadme(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	copyExamples(t, "../examples", filepath.Join(dir, "examples"))
	commands := 0
	for _, block := range codeBlock.FindAllStringSubmatch(string(readme), -1) {
		if block[1] == "yaml" {
			path := filepath.Join(t.TempDir(), "topology.yaml")
			if err := os.WriteFile(path, []byte(block[2]), 0o644); err != nil {
				t.Fatal(err)
			}
			output(t, dir, "tridentctl", "validate", "--strict", path)
			continue
		}
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
			if showsResults.MatchString(line) {
				commands++
			}
			if buildsOnly.MatchString(line) {
				continue
			}
			if output(t, dir, "sh", "-c", strings.Replace(line, "go run . ", "tridentctl ", 1)) == "" && showsResults.MatchString(line) {
				t.Errorf("%s printed nothing", line)
			}
		}
	}
	if commands == 0 {
		t.Error("no command of the README shows a result")
	}
}

var (
	buildsOnly   = regexp.MustCompile(`^(git|make|go (install|build|-C)) `)
	showsResults = regexp.MustCompile(`^(tridentctl|go run \.) (.*\bdump|query|plan|test) `)
)
