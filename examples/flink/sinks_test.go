//go:build flink

package flink

import (
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

// printedRows runs a topology locally, and returns the rows that it prints.
func printedRows(job *testserver.Job, args ...string) []string {
	lines := strings.Split(job.Run(append([]string{"run", "--ephemeral", "--drain"}, args...)...), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "{") })
}

func TestFoldersOfParts(t *testing.T) {
	job := newJob(t, "parts")
	job.Write("events.jsonl", strings.Join(events(5, 60), "\n")+"\n")
	job.Run(locally()...)
	job.Run(onFlink()...)
	compare(t, "the parts", printedRows(job, "read_parts.yaml", "--set", "SIDE=flink"), printedRows(job, "read_parts.yaml", "--set", "SIDE=local"))
}
