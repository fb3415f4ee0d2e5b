package topology_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

const (
	oneSpout  = "spouts:\n  in: {type: sequence}\n"
	oneStream = oneSpout + "streams:\n  s:\n    from: in\n    operations:\n"
)

// numbered repeats text, with # standing for 1, 2, 3 and @ for the number before.
func numbered(count int, text string) string {
	var b strings.Builder
	for i := range count {
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "#", fmt.Sprint(i+1)), "@", fmt.Sprint(i)))
	}
	return b.String()
}

func TestLimitsAreNamed(t *testing.T) {
	wide := oneStream + "    - each: {" + numbered(4000, "f#: n, ") + "}\n  t: {from: s}\n"
	for name, c := range map[string]struct{ source, want string }{
		"file":         {strings.Repeat(" ", config.MaxFileBytes+1), "4 MiB"},
		"long alias":   {"x-0: &a0 " + strings.Repeat("a", 1000) + "\n" + numbered(30, "x-#: &a# [*a@, *a@, *a@]\n"), "4 MiB"},
		"many aliases": {"x-0: &a0 []\n" + numbered(12, "x-#: &a# [*a@, *a@, *a@]\n"), "1,000,000"},
		"merge keys":   {"x-0: &a0 {a: b}\n" + numbered(40, "x-#: &a# {<<: [*a@, *a@]}\n"), "4 MiB"},
		"values":       {"x: [" + strings.Repeat("a,", 1_000_001) + "]", "1,000,000"},
		"variables":    {"name: " + strings.Repeat("${BIG}", 5), "4 MiB"},
		"nesting":      {"x: " + strings.Repeat("[", 258) + strings.Repeat("]", 258), "256"},
		"deep nesting": {"x: " + strings.Repeat("[", 20_000), "256"},
		"deep aliases": {"x-0: &a0 a\n" + numbered(300, "x-#: &a# [*a@]\n"), "256"},
		"expression":   {oneStream + "    - filter: " + strings.Repeat("(", 257) + "true" + strings.Repeat(")", 257), "256"},
		"operations":   {oneStream + strings.Repeat("    - shuffle\n", 2001), "2,000"},
		"parallelism":  {oneStream + "    - parallelism: 1025", "1024"},
		"definitions":  {"streams:\n" + numbered(10_001, "  s#:\n"), "10,000"},
		"inputs":       {"streams:\n" + numbered(5001, "  s#: {merge: [a, b]}\n"), "10,000"},
		"name":         {"streams:\n  ? " + strings.Repeat("n", 4097), "4,096"},
		"joined names": {oneStream + "    - name: a\n  m0: {from: s}\n" + numbered(20, "  c#: {from: m@}\n  m#: {merge: [c#, m@]}\n"), "4,096"},
		"fields":       {oneStream + "    - each: {" + numbered(4096, "f#: n, ") + "}", "4,096"},
		"declared":     {"spouts:\n  in: {fields: {" + numbered(4097, "f#: int, ") + "}}", "4,096"},
		"all fields":   {wide + numbered(700, "  m#: {from: s, operations: [first_n: {n: 1}, first_n: {n: 1}]}\n"), "10,000,000"},
		"constants":    {oneStream + strings.Repeat("    - each: {a: '1..2000000'}\n", 100), "192 MiB"},
		"pattern":      {oneStream + `    - filter: string(n) matches "` + strings.Repeat("a{1000}", 1000) + `"`, "64 MiB"},
	} {
		plan, diagnostics := goldenCase{"t.yaml", c.source, map[string]string{"BIG": strings.Repeat("a", 1<<20)}}.load()
		if plan != nil || !slices.ContainsFunc(diagnostics, func(d config.Diagnostic) bool { return strings.Contains(d.Message, c.want) }) {
			t.Errorf("%s: want a refusal that names %s, got:\n%.1000s", name, c.want, show(diagnostics))
		}
	}
}

func TestMistakesPastTheFirstTwoHundredAreCounted(t *testing.T) {
	_, diagnostics := load(oneStream + strings.Repeat("    - sink: nowhere\n", 250))
	if len(diagnostics) != 201 || diagnostics[200].Message != "50 more errors are not shown" {
		t.Errorf("got %d, ending with %v", len(diagnostics), diagnostics[len(diagnostics)-1])
	}
}

// largest holds topologies of 2,000 operations.
var largest = map[string]string{
	"chain":      oneStream + numbered(1999, "    - each: {f#: n + #}\n") + "    - sink: stdout\n",
	"aggregates": oneStream + numbered(1999, "    - aggregate: {n: sum(n)}\n") + "    - sink: stdout\n",
	"fan-out":    oneStream + "    - filter: n > 0\n" + numbered(1999, "  s#: {from: s, operations: [sink: stdout]}\n"),
	"fan-in": oneSpout + "streams:\n" + numbered(1999, "  s#: {from: in, operations: [filter: n > #]}\n") +
		"  all: {merge: [" + numbered(1999, "s#, ") + "], operations: [sink: stdout]}\n",
	"many streams": oneSpout + "streams:\n" + numbered(1999, "  s@: {from: s#, operations: [shuffle]}\n") + "  s1999: {from: in, operations: [global]}\n",
	"joins": oneSpout + "streams:\n  j0: {from: in}\n" +
		numbered(1000, "  s#: {from: in, operations: [each: {f#: n}]}\n  j#: {join: {streams: [j@, s#], key: n}, operations: [filter: f# > 0]}\n"),
	"batch groups": "spouts:\n" + numbered(1000, "  in#: {type: sequence}\n") + "states:\n" + numbered(1000, "  c#: {}\n") + "streams:\n" +
		numbered(1000, "  w#: {from: in#, operations: [persistent_aggregate: {state: c#, aggregate: {n: count()}}]}\n  q#: {drpc: f#, operations: [state_query: c#]}\n"),
}

func TestLargestTopologiesPlan(t *testing.T) {
	for name, source := range largest {
		t.Run(name, func(t *testing.T) { mustLoad(t, source) })
	}
}

func BenchmarkPlan(b *testing.B) {
	for name, source := range largest {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := mustLoad(b, source).Render(io.Discard, topology.Formats[0]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
