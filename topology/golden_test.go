package topology_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// A golden archive holds topologies, each followed by what is expected of it. A line
// "set NAME=VALUE" in its opening comment sets a variable. `go test -update` rewrites
// everything but the topologies.
type goldenCase struct {
	name, source string
	variables    map[string]string
}

func (c goldenCase) load() (*topology.Plan, []config.Diagnostic) {
	return topology.Load(c.name, []byte(c.source), topology.Options{Registry: builtins, Lookup: func(name string) (string, bool) {
		value, set := c.variables[name]
		return value, set
	}})
}

func archives(t testing.TB, folder string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	return paths
}

var setLine = regexp.MustCompile(`(?m)^set (\w+)=(.*)$`)

func casesOf(archive *txtar.Archive) []goldenCase {
	variables := map[string]string{}
	for _, m := range setLine.FindAllStringSubmatch(string(archive.Comment), -1) {
		variables[m[1]] = m[2]
	}
	var cases []goldenCase
	for _, f := range archive.Files {
		if strings.HasSuffix(f.Name, ".yaml") {
			cases = append(cases, goldenCase{f.Name, string(f.Data), variables})
		}
	}
	return cases
}

func checkGoldens(t *testing.T, folder string, results func(*testing.T, goldenCase) []txtar.File) {
	for _, path := range archives(t, folder) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want := []byte(read(t, path))
			archive := txtar.Parse(want)
			fresh := &txtar.Archive{Comment: archive.Comment}
			for _, c := range casesOf(archive) {
				fresh.Files = append(fresh.Files, txtar.File{Name: c.name, Data: []byte(c.source)})
				fresh.Files = append(fresh.Files, results(t, c)...)
			}
			got := txtar.Format(fresh)
			if *update {
				if err := os.WriteFile(path, got, 0o644); err != nil {
					t.Fatal(err)
				}
			} else if changes := diff.Diff("want", want, "got", got); changes != nil {
				t.Errorf("if this is right, run go test ./topology -update\n%s", changes)
			}
		})
	}
}

// longChoice matches the lists that grow with each new operation or option.
var longChoice = regexp.MustCompile(`((?:choose from|the keys here are|one of): (?:\w+, ){3})\w+, .*`)

func TestDiagnostics(t *testing.T) {
	checkGoldens(t, "diagnostics", func(t *testing.T, c goldenCase) []txtar.File {
		plan, diagnostics := c.load()
		if (plan == nil) != config.HasErrors(diagnostics) {
			t.Errorf("%s: there must be a plan exactly if there is no error", c.name)
		}
		if strings.Contains(show(diagnostics), "hunter") {
			t.Errorf("a password shows:\n%s", show(diagnostics))
		}
		return []txtar.File{{Name: "diagnostics", Data: []byte(longChoice.ReplaceAllString(show(diagnostics), "$1..."))}}
	})
}

func TestRenderings(t *testing.T) {
	checkGoldens(t, "plans", func(t *testing.T, c goldenCase) (files []txtar.File) {
		plan, diagnostics := c.load()
		if plan == nil {
			t.Fatal(show(diagnostics))
		}
		for _, format := range []string{"text", "dot", "mermaid"} {
			files = append(files, txtar.File{Name: format, Data: []byte(render(t, plan, format))})
		}
		return files
	})
}
