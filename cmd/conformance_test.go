package cmd

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// stormCase is a topology with what Apache Storm computed for it.
type stormCase struct {
	Sinks  map[string]struct{ Path string }
	Result struct {
		States, Sinks map[string]stormTable
		DRPC          []struct {
			Function, Args string
			Reply          [][]any
		}
	} `yaml:"x-result"`
}

type stormTable struct {
	Fields []string
	Rows   [][]any
}

func TestResultsMatchStorm(t *testing.T) {
	eachFile(t, "../testdata/conformance/results/*.yaml", func(t *testing.T, _ string, source []byte) {
		var c stormCase
		if err := yaml.Unmarshal(source, &c); err != nil {
			t.Fatal(err)
		}
		if len(c.Result.States)+len(c.Result.Sinks)+len(c.Result.DRPC) == 0 {
			t.Fatal("the case expects nothing")
		}
		for _, workers := range []string{"1", "3"} {
			t.Run("workers="+workers, func(t *testing.T) { c.check(t, source, workers) })
		}
	})
}

func (c *stormCase) check(t *testing.T, source []byte, workers string) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "case.yaml"), source, 0o644); err != nil {
		t.Fatal(err)
	}
	output(t, dir, "tridentctl", "run", "case.yaml", "--workers", workers)
	for name, want := range c.Result.States {
		want.check(t, "state "+name, output(t, dir, "tridentctl", "state", "dump", "case.yaml", name))
	}
	for name, want := range c.Result.Sinks {
		written, err := os.ReadFile(filepath.Join(dir, c.Sinks[name].Path))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
		want.check(t, "sink "+name, string(written))
	}
	for _, call := range c.Result.DRPC {
		var reply [][]any
		if err := json.Unmarshal([]byte(output(t, dir, "tridentctl", "query", "case.yaml", call.Function, "--", call.Args)), &reply); err != nil {
			t.Fatal(err)
		}
		sameRows(t, "reply to "+call.Function+" "+call.Args, reply, call.Reply)
	}
}

func (want stormTable) check(t *testing.T, what, jsonLines string) {
	var got, expected []map[string]any
	for line := range strings.Lines(jsonLines) {
		var object map[string]any
		if err := json.Unmarshal([]byte(line), &object); err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		got = append(got, object)
	}
	for _, row := range want.Rows {
		object := map[string]any{}
		for i, field := range want.Fields {
			object[field] = row[i]
		}
		expected = append(expected, object)
	}
	sameRows(t, what, got, expected)
}

// sameRows compares rows in any order, as JSON, in which 2 and 2.0 are spelt alike.
func sameRows[Row []any | map[string]any](t *testing.T, what string, got, want []Row) {
	canonical := func(rows []Row) (lines []string) {
		for _, row := range rows {
			line, err := json.Marshal(row)
			if err != nil {
				t.Fatal(err)
			}
			lines = append(lines, string(line))
		}
		slices.Sort(lines)
		return lines
	}
	if got, want := canonical(got), canonical(want); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}
