package topology_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/config"
	"tridentctl/plugins/exec"
	"tridentctl/plugins/file"
	"tridentctl/plugins/fixed"
	"tridentctl/plugins/http"
	"tridentctl/plugins/kafka"
	"tridentctl/plugins/sequence"
	"tridentctl/plugins/stdio"
	"tridentctl/topology"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var execFunction = plugins.NewRegistry(exec.All()...).Functions["exec"]

var builtins = plugins.NewRegistry(append(aggregate.All(), execFunction,
	fixed.Spout, sequence.Spout, stdio.Spout, stdio.Sink, http.Spout, kafka.Spout, file.Spout, file.Table, file.Sink)...)

func load(source string) (*topology.Plan, []config.Diagnostic) {
	return topology.Load("t.yaml", []byte(source), topology.Options{Registry: builtins})
}

func mustLoad(t testing.TB, source string) *topology.Plan {
	t.Helper()
	plan, diagnostics := load(source)
	if plan == nil {
		t.Fatalf("refused:\n%s", show(diagnostics))
	}
	return plan
}

func show(diagnostics []config.Diagnostic) string {
	var b strings.Builder
	for _, d := range diagnostics {
		b.WriteString(d.String() + "\n")
	}
	return b.String()
}

func render(t testing.TB, plan *topology.Plan, format string) string {
	t.Helper()
	var b strings.Builder
	if err := plan.Render(&b, format); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
