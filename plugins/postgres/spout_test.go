//go:build integration

package postgres

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"tridentctl/plugins/testserver"
)

// TestSpout shares one server, with a database for each case.
func TestSpout(t *testing.T) {
	server := testserver.StartPostgres(t)
	admin := connect(t, server, "postgres")
	for name, test := range map[string]func(*testing.T, *database){
		"every_type":        theSnapshotAndTheLogAgreeOnEveryType,
		"every_change":      everyKindOfChangeIsFollowed,
		"partitions":        aPartitionedTableIsOne,
		"altered":           whatTheLogLacksIsLoadedAgain,
		"unpublished":       changesThatWereNotPublishedAreLoaded,
		"new_field":         anAddedFieldIsLoaded,
		"large":             aLargeSnapshotAndTransactionAreOneBatchEach,
		"bad_rows":          aBadRowIsAbsentUntilItIsCorrected,
		"advice":            eachRefusalHasItsStatement,
		"lost_slot":         aLostSlotOrAnOldStateIsMended,
		"slots":             slotsMoveOnAndAreDropped,
		"renamed":           aRenamedSpoutKeepsItsSlot,
		"standby":           aStandbyTakesTheSlotOfAPausedRun,
		"cuts":              noCutIsTakenForAnEnd,
		"edits":             groupsAreJoinedAndSplit,
		"numeric_both_ways": decimalsAreExact,
		"bytea_both_ways":   bytesAreRaw,
	} {
		admin.exec("CREATE DATABASE " + name)
		t.Run(name, func(t *testing.T) { test(t, connect(t, server, name)) })
		admin.pool.Reset() // the case may have restarted the server
		admin.dropSlots()  // which belong to the whole server
	}
}

// mirror keeps the table `copy` equal to the table t, by the key id.
func (d *database) mirror(fields, keys string) *testserver.Job {
	return testserver.NewJob(d.t, fmt.Sprintf(`
on_error: ${ON_ERROR:-fail}
spouts:
  in: {type: postgres, url: "${URL:-%s}", table: "${TABLE:-t}", fields: {%s}, %s}
sinks:
  out: {type: postgres, url: "%[1]s", table: copy, key: id}
streams:
  copy: {from: in, operations: [sink: out]}
`, d.url, fields, keys))
}

func drain(variables ...string) []string { return append(run(variables...), "--drain") }

// differences selects the rows that only one of two queries gives.
func differences(a, b string) string {
	return fmt.Sprintf("((%s) EXCEPT ALL (%s)) UNION ALL ((%[2]s) EXCEPT ALL (%[1]s))", a, b)
}

// wantMirrored makes each change, and drains a mirror after it. It returns what the runs printed.
func (d *database) wantMirrored(job *testserver.Job, columns string, changes ...string) (output string) {
	d.t.Helper()
	for _, change := range changes {
		d.exec(change)
		output += job.Run(drain()...)
		d.awaitDisconnected()
		d.want(differences("SELECT "+columns+" FROM t", "SELECT "+columns+" FROM copy") + " -- after " + change)
	}
	return output
}

// await waits until a query gives true.
func (d *database) await(running *testserver.Process, query string) {
	d.t.Helper()
	running.Await(query, func() (done bool) { return d.pool.QueryRow(d.t.Context(), query).Scan(&done) == nil && done })
}

func wantReloads(t *testing.T, output string, want int) {
	t.Helper()
	if got := strings.Count(output, "loading a table again"); got != want {
		t.Errorf("%d reloads, want %d:\n%s", got, want, output)
	}
}

// toasted is text that is too large and too random to be stored within its row.
const toasted = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 300) AS i)"

func theSnapshotAndTheLogAgreeOnEveryType(_ *testing.T, d *database) {
	const values = `E'a\t\\N\n"é', 'ab', 0.1, 1.5, true, '2024-02-29 12:00:00.123456+01', '2024-02-29', '{"a b",NULL}', '{"k": [1]}', '1 day', '\x00ff', -1234.5, '{t,NULL}'`
	d.exec(`CREATE DOMAIN flag AS bool; CREATE DOMAIN mark AS flag;
		CREATE TABLE t (id int, s text, c char(4), f float8, n numeric(6,3), b bool, at timestamptz, day date, l text[], j jsonb, i interval, raw bytea,
			m money, marks mark[], "Made At" timestamptz DEFAULT '2024-01-01', PRIMARY KEY ("Made At", id));
		INSERT INTO t VALUES (1, ` + values + `); INSERT INTO t VALUES (0), (9);
		ALTER DATABASE every_type SET datestyle = 'German'; ALTER DATABASE every_type SET intervalstyle = 'iso_8601'`)
	job := d.mirror("id: int, s: string, c: string, f: float, n: {type: decimal, scale: 3}, b: bool, word: {type: string, from: b}, "+
		"at: time, day: time, l: list, j: json, i: string, raw: string, m: {type: decimal, scale: 2}, marks: list", "")
	job.Run(drain("URL=" + d.url + "?TimeZone=Asia/Tokyo")...)
	d.exec("INSERT INTO t VALUES (2, " + values + "); INSERT INTO t (id, s) VALUES (3, ''); DELETE FROM t WHERE id = 9")
	job.Run(drain()...)
	const row = "|a\t\\N\n\"é|ab|0.1|1.500|t|true|2024-02-29 11:00:00.123456+00|2024-02-29 00:00:00+00|[\"a b\", null]|{\"k\": [1]}|1 day|\\x00ff|-1234.50|[true, null]"
	d.want("SELECT * FROM copy ORDER BY id", "0"+strings.Repeat("|~", 14), "1"+row, "2"+row, "3|"+strings.Repeat("|~", 13))
}

func everyKindOfChangeIsFollowed(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id text PRIMARY KEY, junk int, v int, big text); ALTER TABLE t ALTER id SET STORAGE EXTERNAL; CREATE TABLE other (id int)")
	wantReloads(t, d.wantMirrored(d.mirror("id: string, v: int, big: string", ""), "id, v, big",
		"INSERT INTO t SELECT i, 0, i, "+toasted+" FROM generate_series(1, 5) AS i",
		"UPDATE t SET v = -v WHERE v < 3; DELETE FROM t WHERE v = 3; INSERT INTO other VALUES (1)",
		"UPDATE t SET id = 'x' || id; UPDATE t SET id = '1' WHERE id = 'x2'",
		"INSERT INTO t VALUES (left("+toasted+", 2500), 0, 7, 'a'); UPDATE t SET v = 8 WHERE v = 7",
		"UPDATE t SET v = 9 WHERE v = 8; ALTER TABLE t DROP junk, ADD added float DEFAULT random(); UPDATE t SET v = v + 1",
		"ALTER TABLE t REPLICA IDENTITY FULL; UPDATE t SET v = v + 1; UPDATE t SET id = 'y' WHERE id = '1'; DELETE FROM t WHERE v = 11",
		"VACUUM FULL t",
		"INSERT INTO t VALUES ('gone'); TRUNCATE t; INSERT INTO t VALUES ('y', 1)",
		"BEGIN; DELETE FROM t; ROLLBACK; SET synchronous_commit = off; UPDATE t SET v = 2",
	), 0)
}

func aPartitionedTableIsOne(t *testing.T, d *database) {
	for _, publication := range []string{"", "publication: by_root"} {
		d.exec(`DROP TABLE IF EXISTS t, copy, tridentctl_deliveries, high; CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
			CREATE TABLE high (v text, id int PRIMARY KEY); ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20);
			DROP PUBLICATION IF EXISTS by_root; CREATE PUBLICATION by_root FOR TABLE t WITH (publish_via_partition_root)`)
		job := d.mirror("id: int, v: string", publication)
		wantReloads(t, d.wantMirrored(job, "id, v",
			"INSERT INTO t VALUES (1, "+toasted+"), (2, 'b'), (12, 'c')",
			"UPDATE t SET id = 11 WHERE id = 1; UPDATE t SET v = 'd' WHERE id = 12"), 0)
		d.wantMirrored(job, "id, v",
			"TRUNCATE low; INSERT INTO t VALUES (3, 'e')",
			"CREATE TABLE more PARTITION OF t DEFAULT; INSERT INTO t VALUES (30, 'f')",
			"ALTER TABLE t DETACH PARTITION high",
			"TRUNCATE t; INSERT INTO t VALUES (4, 'g')")
	}
}

func whatTheLogLacksIsLoadedAgain(t *testing.T, d *database) {
	d.exec("CREATE TYPE mood AS ENUM ('glad'); CREATE TABLE t (id int PRIMARY KEY, v numeric(6,2), m mood); INSERT INTO t VALUES (1, 1.26, 'glad')")
	job := d.mirror("id: int, v: {type: decimal, scale: 2}, m: string", "")
	running := job.Start(run()...)
	for _, change := range []string{
		"SELECT",
		"ALTER TABLE t ALTER v TYPE numeric(6,1)",
		"ALTER TABLE t ALTER v TYPE numeric(6,1) USING v * 2",
		"ALTER TYPE mood RENAME VALUE 'glad' TO 'happy'",
		"CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u VALUES (2, 5); DROP TABLE t; ALTER TABLE u RENAME TO t",
	} {
		d.exec(change)
		d.await(running, "SELECT NOT EXISTS ("+differences("SELECT id, v, m::text FROM t", "TABLE copy")+")")
	}
	d.exec("ALTER TABLE t RENAME v TO w")
	d.exec("UPDATE t SET w = 6")
	if err := running.Wait(); err == nil || !strings.Contains(running.Output(), `has no column "v"`) {
		t.Fatalf("got %v: %s", err, running.Output())
	}
	wantReloads(t, running.Output(), 4)
	d.wantMirrored(job, "id, v", "ALTER TABLE t RENAME w TO v")
}

func changesThatWereNotPublishedAreLoaded(_ *testing.T, d *database) {
	const unlogged, logged = "ALTER TABLE t SET UNLOGGED", "ALTER TABLE t SET LOGGED"
	for _, c := range []struct{ tables, leave, rejoin string }{
		{"ALL TABLES", unlogged, logged},
		{"TABLE parent", unlogged, logged},
		{"TABLE parent", "ALTER PUBLICATION p DROP TABLE parent", "ALTER PUBLICATION p ADD TABLE parent"},
		{"TABLES IN SCHEMA public", "ALTER PUBLICATION p DROP TABLES IN SCHEMA public", "ALTER PUBLICATION p ADD TABLES IN SCHEMA public"},
	} {
		d.exec(`DROP PUBLICATION IF EXISTS p; DROP TABLE IF EXISTS parent, copy, tridentctl_deliveries;
			CREATE TABLE parent (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE t PARTITION OF parent DEFAULT; CREATE PUBLICATION p FOR ` + c.tables)
		job := d.mirror("id: int", "publication: p")
		d.wantMirrored(job, "id", "INSERT INTO t VALUES (1)")
		d.exec(c.leave)
		d.exec("INSERT INTO t VALUES (2)")
		d.wantMirrored(job, "id", c.rejoin)
	}
}

func anAddedFieldIsLoaded(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	topology := func(fields, sum string) string {
		return fmt.Sprintf(`
spouts:
  in: {type: postgres, url: %q, table: t, fields: {%s}}
states: {total: {}}
streams:
  sum: {from: in, operations: [persistent_aggregate: {state: total, aggregate: {sum: sum(%s)}}, sink: stdout]}
`, d.url, fields, sum)
	}
	job := testserver.NewJob(t, topology("id: int", "id"))
	job.Run(drain()...)
	d.exec("ALTER TABLE t ADD v int DEFAULT 10")
	job.Write("topology.yaml", topology("id: int, v: int", "v"))
	output := job.Run(drain()...)
	wantText(t, output, `{"sum":3,"change":-1}`, `{"sum":20,"change":1}`)
	if strings.Count(output, `"change"`) != 2 {
		t.Errorf("a value in between was seen:\n%s", output)
	}
}

func aLargeSnapshotAndTransactionAreOneBatchEach(t *testing.T, d *database) {
	d.exec("CREATE TABLE t AS SELECT i AS id, 1 AS v, repeat('x', 400) AS pad FROM generate_series(1, 100000) AS i; ALTER TABLE t ADD PRIMARY KEY (id)")
	proxy, url := d.proxy()
	job := testserver.NewJob(t, `
batch: {max_bytes: 1MiB}
spouts:
  in: {type: postgres, url: "${URL:-`+d.url+`}", table: t, fields: {v: int, pad: string}}
states: {total: {}}
streams:
  sum: {from: in, operations: [persistent_aggregate: {state: total, aggregate: {sum: sum(v)}}, sink: stdout]}
`)
	// start holds up a run in the middle of its snapshot, until resume is called.
	start := func() (running *testserver.Process, resume func()) {
		const part = 1 << 20
		var sent atomic.Int64
		held, resume := context.WithCancel(t.Context())
		proxy.OnReply(func(size int) int {
			if sent.Add(int64(size)) > part {
				<-held.Done()
			}
			return size
		})
		running = job.Start(drain("URL=" + url)...)
		running.Await("a part of the snapshot", func() bool { return sent.Load() > part })
		return running, resume
	}
	killed, resume := start()
	killed.Kill()
	resume()
	d.awaitDisconnected()
	d.exec("DELETE FROM t WHERE id = 1")
	retried, resume := start()
	d.exec("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query LIKE 'COPY (%'")
	resume()
	err := retried.Wait()
	output := retried.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	d.exec("UPDATE t SET v = 2")
	output += job.Run(drain()...)
	wantText(t, output, `{"sum":99999,"change":1}`, `{"sum":99999,"change":-1}`+"\n"+`{"sum":199998,"change":1}`)
	if got := strings.Count(output, `"change":1`); got != 2 {
		t.Errorf("%d sums were seen:\n%s", got, output)
	}
}

func aBadRowIsAbsentUntilItIsCorrected(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id numeric(6,3) PRIMARY KEY, v numeric, big text); INSERT INTO t VALUES (1, 1.005, " + toasted + "), (2, 2, " + toasted + ")")
	job := d.mirror("id: int, v: {type: decimal, scale: 2}, big: string", "")
	wantText(t, job.Fail(`table "public"."t", key (id)=(1.000)`, drain()...), `"1.005"`)
	for _, step := range [][2]string{{"SELECT", "2|2.00|9600"}, {"UPDATE t SET v = CASE id WHEN 1 THEN 1.0 ELSE 'NaN' END", "1|1.00|9600"}} {
		d.exec(step[0])
		job.Run(drain("ON_ERROR=skip")...)
		d.want("SELECT id, v, length(big) FROM copy", step[1])
	}
}

func eachRefusalHasItsStatement(t *testing.T, d *database) {
	d.exec(`CREATE USER reader PASSWORD '` + testserver.Password + `'; CREATE SCHEMA s;
		CREATE UNLOGGED TABLE s.t (id int); INSERT INTO s.t VALUES (1); ALTER TABLE s.t REPLICA IDENTITY NOTHING, ENABLE ROW LEVEL SECURITY`)
	d.exec("ALTER SYSTEM SET wal_level = replica")
	d.server.Restart()
	d.pool.Reset()
	job := d.mirror("id: int", "")
	asReader := drain("TABLE=s.t", "URL="+strings.Replace(d.url, "trident", "reader", 1))
	d.follow(job.Fail("wal_level is replica", asReader...))
	d.server.Restart()
	d.pool.Reset()
	for _, problem := range []string{"GRANT USAGE", "not logged", "replica identity", "no primary key", "may not read", "row security", "REPLICATION", "CREATE PUBLICATION"} {
		output := job.Fail(problem, asReader...)
		wantText(t, output)
		d.want("SELECT slot_name FROM pg_replication_slots")
		d.follow(output)
	}
	job.Run(asReader...)
	d.want("TABLE copy", "1")

	d.exec(`CREATE TABLE t (id int PRIMARY KEY DEFERRABLE); CREATE PUBLICATION mine WITH (publish = 'insert');
		CREATE VIEW viewed AS TABLE t; CREATE TABLE computed (k int PRIMARY KEY, id int GENERATED ALWAYS AS (k) STORED);
		CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent)`)
	job = d.mirror("id: int", "publication: mine")
	for table, problem := range map[string]string{"viewed": "not an ordinary table", "computed": "is generated", "parent": "inherits", "T": "there is no table"} {
		job.Fail(problem, drain("TABLE="+table)...)
	}
	for _, problem := range []string{"deferrable", "kinds of change", "does not publish"} {
		d.follow(job.Fail(problem, drain()...))
	}
	d.exec("ALTER PUBLICATION mine SET TABLE t WHERE (id > 0)")
	d.follow(job.Fail("leaves out rows", drain()...))
	job.Run(drain()...)
}

func aLostSlotOrAnOldStateIsMended(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	job := testserver.NewJob(t, `
spouts:
  in: {type: postgres, url: "`+d.url+`", table: t, fields: {id: int}}
streams:
  show: {from: in, operations: [sink: stdout]}
`)
	wantChanges := func(args []string, want string) {
		t.Helper()
		output := job.Run(args...)
		wantText(t, output, want)
		if strings.Count(output, `"change"`) != strings.Count(want, `"change"`) {
			t.Errorf("more than the difference:\n%s", output)
		}
		wantReloads(t, output, 1)
	}
	job.Run(drain()...)
	job.Run("state", "backup", "topology.yaml", "old")
	d.dropSlots()
	d.exec("UPDATE t SET id = 3 WHERE id = 2")
	d.follow(job.Fail("is gone", drain()...))
	const difference = `{"id":2,"change":-1}` + "\n" + `{"id":3,"change":1}`
	wantChanges(drain(), difference)
	wantChanges(append(drain(), "--state-dir", "old"), difference)

	d.exec("ALTER SYSTEM SET max_slot_wal_keep_size = 0")
	d.exec("INSERT INTO t VALUES (4); DELETE FROM t WHERE id = 1; SELECT pg_reload_conf()")
	poll(func() bool { // since the server takes the setting in its own time
		d.exec("SELECT pg_current_xact_id(), pg_switch_wal()")
		d.exec("CHECKPOINT")
		return d.number("SELECT count(*) FROM pg_replication_slots WHERE wal_status = 'lost' AND NOT temporary") == 1
	})
	d.exec("ALTER SYSTEM RESET max_slot_wal_keep_size")
	d.exec("SELECT pg_reload_conf()")
	d.follow(job.Fail("is lost", drain()...))
	wantChanges(drain(), `{"id":1,"change":-1}`+"\n"+`{"id":4,"change":1}`)
}

func aStandbyTakesTheSlotOfAPausedRun(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	job := d.mirror("id: int", "timeout: 1h")
	start := func(stateDir string) *testserver.Process {
		return job.Start(append(run(), "--replica", "replica", "--standby", "--lease", "1s", "--state-dir", stateDir)...)
	}
	first := start("a")
	d.await(first, "SELECT count(*) = 1 FROM copy")
	standby := start("b")
	standby.AwaitOutput("standing by")
	first.Signal(syscall.SIGSTOP)
	d.exec("INSERT INTO t VALUES (2)")
	d.await(standby, "SELECT count(*) = 2 FROM copy")
	first.Signal(syscall.SIGCONT)
	if first.Wait() == nil {
		t.Error("the woken run did not fail")
	}
	wantText(t, first.Output(), "another run has taken over")
	d.exec("INSERT INTO t VALUES (3)")
	d.await(standby, "SELECT count(*) = 3 FROM copy")
	testserver.Must(t, standby.Stop(syscall.SIGTERM))
}

func slotsMoveOnAndAreDropped(t *testing.T, d *database) {
	const made = "SELECT slot_name FROM pg_replication_slots UNION ALL SELECT pubname FROM pg_publication"
	d.exec("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (id int); INSERT INTO t VALUES (1)")
	for _, keys := range []string{"", "slot: named, publication: 'It''s \"named\"'"} {
		job := d.mirror("id: int", keys)
		running := job.Start(run()...)
		d.await(running, "SELECT count(*) = 1 FROM pg_stat_replication WHERE state = 'streaming'")
		d.exec("INSERT INTO other VALUES (1)")
		var end string
		testserver.Must(t, d.pool.QueryRow(t.Context(), "SELECT pg_current_wal_lsn()::text").Scan(&end))
		d.await(running, "SELECT confirmed_flush_lsn >= '"+end+"' FROM pg_replication_slots")
		job.Fail("", "state", "reset", "topology.yaml")
		testserver.Must(t, running.Stop(syscall.SIGTERM))
		d.awaitDisconnected()
		wantText(t, job.Run("state", "reset", "topology.yaml"), "dropped replication slot")
		d.want(made)
	}

	job := d.mirror("id: int", "")
	killed := job.Start(append(run(), "--ephemeral")...)
	d.await(killed, "SELECT count(*) = 1 FROM pg_stat_replication WHERE state = 'streaming'")
	killed.Kill()
	d.awaitDisconnected()
	job.Run(append(drain(), "--ephemeral")...)
	d.awaitDisconnected()
	d.want(made)

	job.Run(drain()...)
	d.awaitDisconnected()
	d.follow(job.Fail("until its disk is full", "state", "reset", "topology.yaml", "--set", "URL="+d.url+"_not"))
	d.want("SELECT slot_name FROM pg_replication_slots")

	d.exec("SELECT pg_create_logical_replication_slot('theirs', 'pgoutput')")
	d.exec("CREATE PUBLICATION theirs FOR ALL TABLES")
	job = d.mirror("id: int", "slot: theirs, publication: theirs")
	d.wantMirrored(job, "id", "INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (3)")
	job.Run("state", "reset", "topology.yaml")
	d.want("SELECT * FROM ("+made+") AS made WHERE slot_name = 'theirs'", "theirs", "theirs")
}

func aRenamedSpoutKeepsItsSlot(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id int PRIMARY KEY)")
	job := d.mirror("id: int", "")
	d.wantMirrored(job, "id", "INSERT INTO t VALUES (1)")
	d.exec("CREATE TABLE slots AS SELECT slot_name FROM pg_replication_slots")
	rename(t, job, "  in: {", "  source: {was: in, ", "from: in", "from: source")
	wantReloads(t, d.wantMirrored(job, "id", "INSERT INTO t VALUES (2)", "DELETE FROM t WHERE id = 1"), 0)
	d.want(differences("SELECT * FROM slots", "SELECT slot_name FROM pg_replication_slots"))
	wantText(t, job.Run("state", "reset", "topology.yaml"), "dropped replication slot")
}

func groupsAreJoinedAndSplit(t *testing.T, d *database) {
	d.exec("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (LIKE a INCLUDING ALL)")
	spout := func(name string) string {
		return fmt.Sprintf("  %s: {type: postgres, url: %q, table: %[1]s, fields: {id: int}}\n", name, d.url)
	}
	report := func(name string) string {
		return fmt.Sprintf("  copy_%s: {from: %[1]s, operations: [sink: %[1]s_out]}\n", name)
	}
	const both = "  both: {merge: [b, a], operations: [persistent_aggregate: {state: total, aggregate: {n: count()}}]}\nstates: {total: {}}\n"
	job := testserver.NewJob(t, "")
	for i, step := range []struct {
		names, extra   string
		slots, reloads int
	}{{"b", "", 1, 0}, {"ab", both, 1, 0}, {"ab", "", 2, 1}, {"ab", both, 1, 1}, {"ab", both, 1, 0}} {
		spouts, sinks, streams := "spouts:\n", "sinks:\n", "streams:\n"
		for _, name := range strings.Split(step.names, "") {
			spouts, streams = spouts+spout(name), streams+report(name)
			sinks += fmt.Sprintf("  %s_out: {type: file, path: %[1]s.jsonl, key: id}\n", name)
		}
		job.Write("topology.yaml", spouts+sinks+streams+step.extra)
		d.exec(fmt.Sprintf("DELETE FROM a; DELETE FROM b; INSERT INTO a VALUES (%d); INSERT INTO b VALUES (%[1]d)", i))
		wantReloads(t, job.Run(drain()...), step.reloads)
		d.awaitDisconnected()
		d.want("SELECT count(*) FROM pg_replication_slots", fmt.Sprint(step.slots))
		for _, name := range strings.Split(step.names, "") {
			if got, err := os.ReadFile(filepath.Join(job.Dir, name+".jsonl")); err != nil || string(got) != fmt.Sprintf("{\"id\":%d}\n", i) {
				t.Errorf("step %d: %s has %q, %v", i, name, got, err)
			}
		}
	}
}

func decimalsAreExact(t *testing.T, d *database) {
	const huge = "123456789012345678901234567890123456.10"
	job := d.job("id: {type: decimal, scale: 2}, v: {type: decimal, scale: 2}", "table: t, key: id")
	job.Write("1.in", lines(`{"id":1.1,"v":`+huge+`}`))
	job.Run(run()...)
	d.want("SELECT *, pg_typeof(v) FROM t", "1.10|"+huge+"|numeric")
	job = testserver.NewJob(t, `
spouts:
  numbers: {type: sequence, count: 1}
states:
  prices: {type: postgres, url: "`+d.url+`", table: t, key: id, fields: {id: {type: decimal, scale: 1}, v: {type: decimal, scale: 2}}}
streams:
  ask: {from: numbers, operations: [each: {id: 'decimal("1.1")'}, state_query: prices, sink: stdout]}
`)
	wantText(t, job.Run(run()...), `"v":`+huge)
}

func bytesAreRaw(t *testing.T, d *database) {
	job := d.job("id: bytes, v: bytes", "table: t, key: id")
	job.Write("1.in", lines(`{"id":"AFz/","v":""}`, `{"id":"aGk=","v":"AAo="}`))
	job.Run(run()...)
	d.want("SELECT encode(id, 'hex'), encode(v, 'hex'), pg_typeof(v) FROM t ORDER BY id", "005cff||bytea", "6869|000a|bytea")
	job = testserver.NewJob(t, `
spouts:
  rows: {type: postgres, url: "`+d.url+`", table: t, fields: {id: bytes, v: bytes}}
  numbers: {type: sequence, count: 1}
states:
  blobs: {type: postgres, url: "`+d.url+`", table: t, key: id, fields: {id: bytes, v: bytes}}
sinks:
  printed: {type: stdout}
streams:
  copy: {from: rows, operations: [sink: printed]}
  ask: {from: numbers, operations: [each: {id: 'bytes("hi")'}, state_query: blobs, each: {found: v}, sink: stdout]}
`)
	output := job.Run(drain()...)
	wantText(t, output, `"id":"AFz/","v":""`)
	wantText(t, output, `"found":"AAo="`)
}
