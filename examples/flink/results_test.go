//go:build flink

package flink

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

// The name and the second state's are too long for PostgreSQL, and have signs that JDBC would take for parameters.
const resultsTopology = `
name: "results: it's \"odd\", and longer than the 63 bytes that PostgreSQL keeps?"
spouts:
  in:
    type: file
    path: in.jsonl
    fields: {s: string, n: int, x: float, b: bool, t: time, d: {type: decimal, scale: 2}}
states:
  by_all: {}
  By_float_with_a_name_that_is_longer_than_the_63_bytes_which_are_kept: {}
  total: {}
  last: {}
sinks:
  report: {type: file, path: "${SIDE:-local}/report.jsonl", key: [n]}
streams:
  a:
    from: in
    operations:
      - group_by: [s, n, b, t, d]
      - persistent_aggregate:
          state: by_all
          aggregate: {order: count(), "Größe: ?": avg(x), xmin: max(t), tridentctl_key: sum(d), Order: collect(s), order_: approx_distinct(n)}
  b:
    from: in
    operations:
      - group_by: [x]
      - persistent_aggregate: {state: By_float_with_a_name_that_is_longer_than_the_63_bytes_which_are_kept, aggregate: {rows: count()}}
  c:
    from: in
    operations: [persistent_aggregate: {state: total, aggregate: {rows: count()}}]
  d:
    from: in
    operations:
      - partition_persist: {state: last, key: [s], delete: n == -1}
      - project: [n, s]
      - sink: report
      - sink: stdout
  ask_all:
    drpc: all
    operations:
      - state_query: {state: by_all, scan: true, fields: [s, n, b, t, d]}
      - state_query: {state: by_all, fields: [order]}
      - aggregate: {keys: count(), rows: sum(order)}
  ask_float:
    drpc: float
    operations:
      - state_query: {state: By_float_with_a_name_that_is_longer_than_the_63_bytes_which_are_kept, key: [float(args)]}
`

var resultsInput = strings.Repeat(`{"s":"a","n":1,"x":0.1,"b":true,"t":"2026-03-05T14:00:00.120Z","d":1.5}`+"\n", 2) + `{}
{"s":"","n":0,"x":1e21,"b":false,"t":"1700-01-01T00:00:00Z","d":0}
{"s":"-","n":-9223372036854775808,"x":2e-3,"d":-0.05}
{"s":"nul \u0000, \u0001 and \u00010 😀","n":2,"x":1.2345678901234567e-300}
{"s":"gone","n":3}
{"s":"gone","n":-1}
{"s":"` + strings.Repeat("0123456789", 2000) + `","n":1}
`

func TestResults(t *testing.T) {
	db, job := startDatabase(t), testserver.NewJob(t, resultsTopology)
	job.Write("in.jsonl", resultsInput)
	results := []string{"--results", db.url}
	fromTables := func(args ...string) string { return job.Run(append(args, results...)...) }
	printed := job.Run("run", "topology.yaml", "--log-level", "error")
	if log := job.Run(onFlink(results...)...); strings.Contains(log, testserver.Password) {
		t.Errorf("the log shows the password:\n%s", log)
	}
	for _, args := range [][]string{
		{"state", "dump", "topology.yaml", "by_all"},
		{"state", "dump", "topology.yaml", "By_float_with_a_name_that_is_longer_than_the_63_bytes_which_are_kept"},
		{"state", "dump", "topology.yaml", "total"},
		{"state", "dump", "topology.yaml", "last"},
		{"state", "get", "topology.yaml", "total"},
		{"state", "get", "topology.yaml", "by_all", "", "", "", "", ""},
		{"query", "topology.yaml", "all"}, // which finds each key by its digest
		{"query", "topology.yaml", "float", "0.002"},
	} {
		if got, want := fromTables(args...), job.Run(args...); got != want {
			t.Errorf("%q gives\n%.2000s\nbut locally\n%.2000s", args, got, want)
		}
	}
	compare(t, "stdout", objectsIn(fromTables("state", "dump", "topology.yaml", "stdout")), objectsIn(printed))
	compare(t, "report", objectsIn(fromTables("state", "dump", "topology.yaml", "report")), objectsIn(read(t, job.Dir+"/local/report.jsonl")))

	// The same command leaves the tables alone, and --again keeps none of their rows.
	job.Write("in.jsonl", `{"s":"new"}`+"\n")
	job.Run(onFlink(results...)...)
	compare(t, "stdout, later", objectsIn(fromTables("state", "dump", "topology.yaml", "stdout")), objectsIn(printed))
	compare(t, "stdout, again", objectsIn(job.Run(onFlink(append(results, "--again", "--dump", "stdout")...)...)), []string{`{"n":null,"s":"new"}`})
}

// The job fails once, in an expression, after it has written most rows. A failed write would end a task manager.
func TestResultsAfterARestart(t *testing.T) {
	const rows = 200
	db := startDatabase(t)
	db.execute("CREATE SEQUENCE lookups; CREATE VIEW divisors AS SELECT 1 AS id, (nextval('lookups') <> 150)::int AS divisor")
	job := testserver.NewJob(t, `
name: restart
spouts: {in: {type: file, path: in.jsonl, fields: {id: int, n: int}}}
states: {divisors: {type: postgres, url: "${URL}", table: divisors, key: [id], fields: {id: int, divisor: int}}}
streams:
  print: {from: in, operations: [state_query: divisors, map: {n: n, rest: n % divisor}, sink: stdout]}`)
	var input strings.Builder
	var want []string
	for i := range rows {
		fmt.Fprintf(&input, `{"id":1,"n":%d}`+"\n", i/2)
		want = append(want, fmt.Sprintf(`{"n":%d,"rest":0}`, i/2))
	}
	job.Write("in.jsonl", input.String())
	compare(t, "stdout", objectsIn(job.Run(onFlink("--set", "URL="+db.url, "--results", db.url, "--dump", "stdout")...)), want)
	var lookups int
	must(t, db.connection.QueryRow(t.Context(), "SELECT last_value FROM lookups").Scan(&lookups))
	if lookups <= rows {
		t.Errorf("there were %d lookups, so no row was read again", lookups)
	}
}

// A job that goes on from a checkpoint writes only the keys that it meets again, so the others must have stayed.
func TestResultsFromACheckpoint(t *testing.T) {
	b, db := startBroker(t), startDatabase(t)
	b.create(1, "words")
	job := testserver.NewJob(t, `
name: resumed
spouts: {in: {type: kafka, brokers: "`+b.Address+`", topics: words, on_gap: skip, format: csv, fields: {word: string}}}
states: {counts: {}}
streams: {count: {from: in, operations: [group_by: [word], persistent_aggregate: {state: counts, aggregate: {n: count()}}]}}`)
	expect := func(r running, want ...string) {
		t.Helper()
		rows := func() []string {
			return objectsIn(job.Run("state", "dump", "topology.yaml", "counts", "--results", db.url))
		}
		await(func() bool { return len(surplus(want[len(want)-1:], rows())) == 0 || r.hasEnded() })
		enough := r.checkpoints().Completed + 2
		await(func() bool { return r.hasEnded() || r.checkpoints().Completed >= enough })
		compare(t, "counts", rows(), want)
	}
	b.send("words", 1, "once", "twice")
	first := detach(t, job, "--results", db.url)
	expect(first, `{"word":"once","n":1}`, `{"word":"twice","n":1}`)
	first.cancel()

	b.send("words", 1, "twice", "new")
	second := detach(t, job, "--results", db.url, "--again")
	expect(second, `{"word":"once","n":1}`, `{"word":"twice","n":2}`, `{"word":"new","n":1}`)
	if second.checkpoints().Restored == 0 {
		t.Error("the second job started from nothing")
	}
}

func objectsIn(output string) []string {
	return slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "{") })
}
