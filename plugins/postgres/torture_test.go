//go:build integration

package postgres

import (
	"fmt"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

func TestKillsAndRestartsLoseAndRepeatNothing(t *testing.T) {
	server := testserver.StartPostgres(t)
	d := connect(t, server, "postgres")
	d.exec(`CREATE TABLE names AS SELECT i AS id, 'name ' || i AS name FROM generate_series(0, 49) AS i;
		CREATE TABLE ledger (n bigint CHECK (n % 1000 <> 999), id bigint, name text)`)
	job := testserver.NewJob(t, strings.ReplaceAll(`
on_error: dead
batch: {interval: 5ms}
spouts:
  numbers: {type: sequence, count: "${COUNT}", rate: "${RATE}", batch_size: 2000}
states:
  names: {type: postgres, url: "URL", table: names, key: id, fields: {id: int, name: string}}
  counts: {}
sinks:
  ledger: {type: postgres, url: "URL", table: ledger}
  totals: {type: postgres, url: "URL", table: totals, key: id, delete: count % 3 == 0}
  dead: {type: postgres, url: "URL", table: dead}
streams:
  named:
    from: numbers
    operations: [each: {id: n % 97}, state_query: names, sink: ledger]
  counted:
    from: named
    operations:
      - group_by: [id]
      - persistent_aggregate: {state: counts, aggregate: {count: count(), sum: sum(n)}}
      - sink: totals
`, "URL", d.url))
	latest := func() int64 { return d.number("SELECT coalesce(max(n), 0) FROM ledger") }
	stops := []func(){server.Crash, server.Stop, server.Crash}
	output := job.Torture(testserver.Torture{Kills: 40, Progress: latest, Outages: len(stops), Outage: func(run *testserver.Process) {
		stops[0]()
		stops = stops[1:]
		run.AwaitOutput("connection refused")
		server.Start()
		d.pool.Reset()
	}}, run("COUNT=1000000000", "RATE=10000")...)

	// The server is also down when a run starts.
	count := latest() + 50_000
	server.Crash()
	last := job.Start(run(fmt.Sprint("COUNT=", count), "RATE=1000000")...)
	last.AwaitOutput("connection refused")
	server.Start()
	d.pool.Reset()
	if err := last.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, last.Output())
	}
	wantText(t, output+last.Output())
	d.exec(fmt.Sprintf("CREATE VIEW input AS SELECT * FROM (SELECT n %% 97 AS id, n FROM generate_series(0, %d) AS n) AS s LEFT JOIN names USING (id)", count-1))
	for got, want := range map[string]string{
		"TABLE ledger": "SELECT n, id, name FROM input WHERE n % 1000 <> 999",
		"TABLE totals": "SELECT id, count(*), sum(n) FROM input GROUP BY id HAVING count(*) % 3 <> 0",
		"SELECT (record::json ->> 'n')::int FROM dead": "SELECT n FROM input WHERE n % 1000 = 999",
	} {
		d.want("(" + got + ") EXCEPT ALL (" + want + ")")
		d.want("(" + want + ") EXCEPT ALL (" + got + ")")
	}
}
