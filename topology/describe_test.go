package topology

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/exec"
	"tridentctl/plugins/file"
	"tridentctl/plugins/stdio"
)

// The loader lists a definition's keys when it meets a wrong one, and Describe must give the same.
func TestDescribeGivesTheKeysThatLoadTakes(t *testing.T) {
	registry := plugins.NewRegistry(append(exec.All(), file.Spout, file.Table, file.Sink, stdio.Sink)...)
	language := Describe(registry)
	for section, layout := range map[Section]string{
		SpoutSection: "spouts: {a: %s}", StateSection: "states: {a: %s}", SinkSection: "sinks: {a: %s}",
		FunctionSection: "streams: {a: {drpc: f, operations: [function: %s]}}",
	} {
		for _, term := range language.In(section) {
			described := []string{"type"}
			for _, f := range slices.Concat(term.Shape.Fields, language.Shared[section]) {
				described = append(described, f.Name)
			}
			source := fmt.Sprintf(layout, "{type: "+term.Name+", zzzz: 1}")
			_, diagnostics := Load("a.yaml", []byte(source), Options{Registry: registry})
			i := slices.IndexFunc(diagnostics, func(d config.Diagnostic) bool { return d.Rule == "unknown-key" })
			if i < 0 {
				t.Fatalf("%s: no key is unknown in %v", source, diagnostics)
			}
			_, listing, _ := strings.Cut(diagnostics[i].Hint, ": ")
			if taken := strings.Split(listing, ", "); !slices.Equal(slices.Sorted(slices.Values(taken)), slices.Sorted(slices.Values(described))) {
				t.Errorf("the %s %s takes %q, but is described with %q", term.Name, section, taken, described)
			}
		}
	}
}
