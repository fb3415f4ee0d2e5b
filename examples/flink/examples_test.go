//go:build flink

package flink

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// shown is what an example gives.
type shown struct {
	tables  []string   // its states
	reports []string   // sinks that write NAME.csv
	prints  bool       // to stdout
	files   []string   // of CSV, to which sinks append
	queries [][]string // a function, and its argument
}

var examples = map[string]shown{
	"access-log":         {tables: []string{"clients"}, files: []string{"minutes.csv"}, queries: [][]string{{"top_clients"}}},
	"card-fraud":         {prints: true},
	"change-events":      {tables: []string{"customers"}, prints: true, queries: [][]string{{"customer", "1"}}},
	"daily-report":       {tables: []string{"sales"}, reports: []string{"report"}},
	"leaderboard":        {tables: []string{"totals", "leaders"}, reports: []string{"board"}, queries: [][]string{{"place", "1"}}},
	"reach":              {queries: [][]string{{"reach", "example.com/tides"}}},
	"revenue-by-country": {tables: []string{"revenue"}, queries: [][]string{{"revenue", "FR"}}},
	"sessions":           {files: []string{"visits.csv", "days.csv"}},
	"trending":           {tables: []string{"tags"}, queries: [][]string{{"top"}}},
	"unpaid-orders":      {files: []string{"out/paid.csv", "out/unpaid.csv"}},
	"wordcount":          {tables: []string{"counts"}, queries: [][]string{{"words", "cat dog the man"}}},
}

// Each runs unchanged, in a folder for each engine. Those that need Kafka are in TestConnectors and TestMessages.
func TestExamples(t *testing.T) {
	for name, gives := range examples {
		t.Run(name, func(t *testing.T) {
			local, remote, results := example(t, name), example(t, name), []string{"--results", startDatabase(t).url}
			printed := local.Run("run", "topology.yaml")
			remote.Run(onFlink(results...)...)
			fromTables := func(args ...string) string { return remote.Run(append(args, results...)...) }
			var commands [][]string
			for _, table := range gives.tables {
				commands = append(commands, []string{"state", "dump", "topology.yaml", table})
			}
			for _, query := range gives.queries {
				commands = append(commands, append([]string{"query", "topology.yaml"}, query...))
			}
			for _, command := range commands {
				if got, want := fromTables(command...), local.Run(command...); got != want || len(want) <= len("[]\n") {
					t.Errorf("%q gives\n%s\nand locally\n%s", command, got, want)
				}
			}
			for _, report := range gives.reports {
				compare(t, report, rowsOf(t, ".csv", fromTables("state", "dump", "topology.yaml", report, "-o", "csv")), rowsOf(t, ".csv", read(t, filepath.Join(local.Dir, report+".csv"))))
			}
			if gives.prints {
				compare(t, "stdout", objectsIn(fromTables("state", "dump", "topology.yaml", "stdout")), objectsIn(printed))
			}
			for _, file := range gives.files {
				compare(t, file, rowsOfParts(t, filepath.Join(remote.Dir, file)), rowsOf(t, file, read(t, filepath.Join(local.Dir, file)))[1:])
			}
		})
	}
}

func TestNoExampleIsLeftOut(t *testing.T) {
	withKafka, refused := []string{"kafka-lake", "kafka-postgres"}, []string{"exec", "plugins", "two-groups", "container-errors"}
	folders, err := os.ReadDir("..")
	must(t, err)
	for _, folder := range folders {
		_, isRun := examples[folder.Name()]
		if _, err := os.Stat(filepath.Join("..", folder.Name(), "topology.yaml")); err == nil && !isRun && !slices.Contains(append(withKafka, refused...), folder.Name()) {
			t.Errorf("%s is not run on Flink", folder.Name())
		}
	}
}
