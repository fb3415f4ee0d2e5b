//go:build integration

package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

// summing is a job that adds up a topic's numbers. It returns how to run it with some variables and get the sum.
func summing(t *testing.T, tp *topic, kind string) (*testserver.Job, func(variables ...string) (sum, printed string)) {
	job := testserver.NewJob(t, fmt.Sprintf(`
spouts:
  in: {type: kafka, brokers: %q, topics: %s, kind: %s, start: "${START:-earliest}", on_gap: "${ON_GAP:-fail}", fields: {n: int}}
states: {total: {}}
sinks: {out: {type: file, path: out.csv, header: false}}
streams:
  add_up: {from: in, operations: [persistent_aggregate: {state: total, aggregate: {n: sum(n)}}, sink: out]}
`, tp.broker, tp.name, kind))
	return job, func(variables ...string) (string, string) {
		args := []string{"run", "topology.yaml", "--drain"}
		for _, variable := range variables {
			args = append(args, "--set", variable)
		}
		printed := job.Run(args...)
		text, _ := os.ReadFile(filepath.Join(job.Dir, "out.csv")) // absent until there is a sum
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		return lines[len(lines)-1], printed
	}
}

func TestAChangedStartInARealRun(t *testing.T) {
	for _, kind := range []string{"opaque", "partitioned"} {
		t.Run(kind, func(t *testing.T) {
			_, tp := fakeTopic(t, 2)
			tp.produce(0, `{"n": "bad"}`, `{"n": 1}`)
			job, run := summing(t, tp, kind)
			job.Fail("offset 0", drain...)
			run("START=latest")
			tp.produce(1, `{"n": 10}`)
			sum, _ := run("START=latest")
			expect(t, []string{sum}, "10")
			job.Fail("first read under `start: latest`", drain...)
		})
	}
}

func TestTheWaysOutOfAGap(t *testing.T) {
	_, tp := fakeTopic(t, 1)
	job, run := summing(t, tp, "opaque")
	tp.produce(0, `{"n": 1}`)
	run()
	tp.produce(0, `{"n": 10}`, `{"n": 100}`)
	tp.deleteBefore(2)
	job.Fail("loses the results", drain...)
	skipped, _ := run("ON_GAP=skip")
	run()
	job.Run("state", "reset", "topology.yaml")
	must(t, os.Remove(filepath.Join(job.Dir, "out.csv")))
	reset, printed := run()
	expect(t, []string{skipped, reset}, "101", "100")
	if !strings.Contains(printed, "starts at offset 2") {
		t.Errorf("nothing said that the sum lacks records:\n%s", printed)
	}
}
