package flink

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file"
	"tridentctl/plugins/kafka"
	"tridentctl/plugins/postgres"
	"tridentctl/plugins/redis"
	"tridentctl/plugins/sequence"
	"tridentctl/plugins/stdio"
	"tridentctl/topology"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var builtins = plugins.NewRegistry(slices.Concat(aggregate.All(), postgres.All(), redis.All(),
	[]plugins.Plugin{sequence.Spout, stdio.Sink, kafka.Spout, kafka.Sink, file.Spout, file.Table, file.Sink})...)

func translate(source string, headers Headers) (*Job, []config.Diagnostic) {
	return translateWith(source, Options{Headers: headers})
}

func translateWith(source string, options Options) (job *Job, diagnostics []config.Diagnostic) {
	_, diagnostics = topology.Load("/jobs/t.yaml", []byte(source), topology.Options{
		Registry: builtins, Inspect: func(plan *topology.Plan, origins *topology.Origins) { job = TranslateWith(plan, origins, options) },
	})
	return job, diagnostics
}

// An archive holds t.yaml and its data, and then its diagnostics and script. `go test -update` rewrites those two.
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, name := range paths {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		want := txtar.Format(archive)
		archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "diagnostics" || f.Name == "script.sql" })
		job, diagnostics := translateWith(string(archive.Files[0].Data), Options{Files: filesIn(archive), Results: resultsIn(archive)})
		var shown []byte
		for _, d := range diagnostics {
			shown = fmt.Appendf(shown, "%d:%d: %s: %s\n    %s\n", d.Line, d.Column, d.Severity, d.Message, d.Hint)
		}
		archive.Files = append(archive.Files, txtar.File{Name: "diagnostics", Data: []byte(strings.ReplaceAll(string(shown), "    \n", ""))})
		if job != nil && !slices.ContainsFunc(diagnostics, stopsExport) {
			archive.Files = append(archive.Files, txtar.File{Name: "script.sql", Data: []byte(job.Script())})
		}
		if got := txtar.Format(archive); *update {
			if err := os.WriteFile(name, got, 0o644); err != nil {
				t.Fatal(err)
			}
		} else if changes := diff.Diff(name, want, "got", got); changes != nil {
			t.Errorf("%s", changes)
		}
	}
}

func stopsExport(d config.Diagnostic) bool {
	return d.Severity == config.Error || d.Rule == "unset-variable"
}

// resultsIn returns the URL in an archive's file "results", if it has one.
func resultsIn(archive *txtar.Archive) string {
	for _, f := range archive.Files {
		if f.Name == "results" {
			return strings.TrimSpace(string(f.Data))
		}
	}
	return ""
}

func filesIn(archive *txtar.Archive) Files {
	return func(folder, glob string) (files []File, err error) {
		for _, f := range archive.Files {
			if matches, _ := path.Match(path.Join(folder, glob), "/jobs/"+f.Name); matches {
				files = append(files, File{Path: "/jobs/" + f.Name, Read: func(use func(*io.SectionReader) error) error {
					return use(io.NewSectionReader(bytes.NewReader(f.Data), 0, int64(len(f.Data))))
				}})
			}
		}
		return files, nil
	}
}

func TestPasswordsReachOnlyTheCluster(t *testing.T) {
	job, diagnostics := translate(`
spouts: {in: {type: kafka, brokers: "k:9092", topics: t, on_gap: skip, sasl: {username: ann, password: 'open"sesame'}}}
sinks: {out: {type: postgres, url: "postgres://ann:s%40same@db/shop", table: t, key: [line]}}
streams: {copy: {from: in, operations: [sink: out]}}`, nil)
	if len(diagnostics) > 0 {
		t.Fatal(diagnostics)
	}
	var sent string
	for _, statement := range job.Definitions {
		sent += statement.SQL
	}
	if !strings.Contains(sent, `password="open\"sesame";`) || !strings.Contains(sent, "'password' = 's@same'") {
		t.Errorf("the cluster would not get the passwords:\n%s", sent)
	}
	if script := job.Script(); strings.Contains(script, "same") {
		t.Errorf("the script shows a password:\n%s", script)
	}
}

func TestSQLThatRepeatsItsPartsIsBounded(t *testing.T) {
	_, diagnostics := translate(fmt.Sprintf(`
spouts: {in: {type: file, path: a.jsonl, fields: {x: float}}}
sinks: {out: {type: file, path: b.jsonl}}
streams: {copy: {from: in, operations: [each: {y: "x%s"}, sink: out]}}`, strings.Repeat(" / x", 200)), nil)
	if len(diagnostics) != 1 || !strings.Contains(diagnostics[0].Message, "64 KiB") {
		t.Errorf("got %v", diagnostics)
	}
}

// The planner puts each view's expressions in the place of their names, up to a barrier.
func TestAChainOfExpressionsIsCutUp(t *testing.T) {
	for _, operations := range []string{strings.Repeat("each: {x: x / y}, ", 40), strings.Repeat("map: {x: 'y ?? x', y: 'x ?? y'}, ", 40)} {
		job, _ := translate(`
spouts: {in: {type: file, path: a.jsonl, fields: {x: float, y: float}}}
sinks: {out: {type: file, path: b.jsonl}}
streams: {copy: {from: in, operations: [`+operations+`sink: out]}}`, nil)
		for _, merged := range strings.Split(job.Script(), "CROSS JOIN UNNEST") {
			if views := strings.Count(merged, "CREATE TEMPORARY VIEW"); views > 8 {
				t.Errorf("%.30s: %d views would be merged", operations, views)
			}
		}
	}
}

func TestWithdrawalsInPostgresAreKnown(t *testing.T) {
	for operations, want := range map[string]bool{
		"sink: table": false, "sink: deleting": true, "group_by: [n], top: {n: 1, sort_by: [s]}, sink: table": true,
		"group_by: [n], top: {n: 1, sort_by: [s]}, sink: topic":                                      false,
		"group_by: [n], persistent_aggregate: {state: all, aggregate: {rows: count()}}, sink: table": false,
	} {
		job, diagnostics := translate(`
spouts: {in: {type: file, path: a.jsonl, fields: {n: int, s: string}}}
states: {all: {}}
sinks:
  table: {type: postgres, url: "postgres://db/shop", table: t, key: [n]}
  deleting: {type: postgres, url: "postgres://db/shop", table: u, key: [n], delete: s == nil}
  topic: {type: kafka, brokers: k, topic: t, key: [n]}
streams: {copy: {from: in, operations: [`+operations+`]}}`, nil)
		if job == nil || job.Withdraws != want {
			t.Errorf("%s: want %t; %v", operations, want, diagnostics)
		}
	}
}

func TestAClosureThatRepeatsItsPartsIsBounded(t *testing.T) {
	body := `let a0 = # == 'x'; `
	for i := range 60 {
		body += fmt.Sprintf("let a%d = a%d || a%[2]d; ", i+1, i)
	}
	_, diagnostics := translate(fmt.Sprintf(`
spouts: {in: {type: file, path: a.jsonl, fields: {s: string}}}
sinks: {out: {type: file, path: b.jsonl}}
streams: {copy: {from: in, operations: [filter: "any(words(s), {%s a60})", sink: out]}}`, body), nil)
	if !slices.ContainsFunc(diagnostics, func(d config.Diagnostic) bool { return strings.Contains(d.Message, "no closures") }) {
		t.Errorf("got %v", diagnostics)
	}
}
