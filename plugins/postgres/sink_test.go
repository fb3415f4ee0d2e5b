//go:build integration

package postgres

import (
	"fmt"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

// Appending and upserting send rows in different ways.
var bothWays = map[string]string{"appended": "", "upserted": ", key: id"}

func aCreatedTableHoldsEveryType(_ *testing.T, d *database) {
	for table, key := range bothWays {
		job := d.job("id: int, s: string, f: float, b: bool, at: time, l: list, j: json", "table: "+table+key)
		job.Write("1.in", lines(
			`{"id":-9223372036854775808,"s":"é😀","f":1e-300,"b":true,"at":"2024-02-29T12:00:00.123456+01:00","l":[1,"a\\b"],"j":{"k":"\n"}}`,
			`{"id":2}`, `{"id":3,"s":"","f":0.1,"b":false,"at":"1700-01-01T00:00:00Z","l":[],"j":"text"}`))
		job.Run(run()...)
		d.want("SELECT * FROM "+table+" ORDER BY id",
			`-9223372036854775808|é😀|1e-300|t|2024-02-29 11:00:00.123456+00|[1, "a\\b"]|{"k": "\n"}`,
			`2|~|~|~|~|~|~`, `3||0.1|f|1700-01-01 00:00:00+00|[]|"text"`)
		d.want("SELECT string_agg(data_type, ',' ORDER BY ordinal_position) FROM information_schema.columns WHERE table_name = '"+table+"'",
			"bigint,text,double precision,boolean,timestamp with time zone,jsonb,jsonb")
	}
}

func namesAndValuesStayText(_ *testing.T, d *database) {
	d.exec(`CREATE SCHEMA "My Data"`)
	values := []string{`'); DROP TABLE x; --`, `\N`, `\.`, "NULL", "a\tb\r\nc", `{"a",b}`, ` $1 \`}
	for table, key := range bothWays {
		job := d.job(`id: int, 'a"; --$1': {type: string, from: v}, Select: {type: string, from: v}`, `table: 'My Data.`+table+`"; --'`+key)
		var records, want []string
		for i, value := range values {
			records, want = append(records, fmt.Sprintf(`{"id":%d,"v":%q}`, i, value)), append(want, value+"|"+value)
		}
		job.Write("1.in", lines(records...))
		job.Run(run()...)
		d.want(`SELECT "a""; --$1", "Select" FROM "My Data"."`+table+`""; --" ORDER BY id`, want...)
	}
}

func anExistingTableKeepsItsTypes(_ *testing.T, d *database) {
	d.exec(`CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN code AS varchar(3);
		ALTER DATABASE an_existing_table_keeps_its_types SET timezone = 'Asia/Tokyo'`)
	for table, key := range bothWays {
		d.exec("CREATE TABLE " + table + ` (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, other text DEFAULT 'kept',
			price numeric(6,2), u uuid, m mood, c code, p char(2), at timestamp, day date, tags text[], n text)`)
		job := d.job("id: int, price: float, u: string, m: string, c: string, p: string, at: time, day: {type: time, from: at}, tags: list, n: int", "table: "+table+key)
		job.Write("1.in", lines(
			`{"id":1,"price":9.5,"u":"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11","m":"glad","c":"abc","p":"xy","at":"2024-01-01T23:00:00Z","tags":["a,\"b",null],"n":7}`,
			`{"id":2,"c":"too long"}`, `{"id":3,"p":"too long"}`, `{"id":4,"m":"sad"}`, `{"id":4294967296}`))
		job.Run(run("ON_ERROR=skip")...)
		d.want("SELECT * FROM "+table, `1|kept|9.50|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|glad|abc|xy|2024-01-01 23:00:00|2024-01-01|{"a,\"b",NULL}|7`)
	}
}

func theLastRowOfAKeyWins(_ *testing.T, d *database) {
	job := d.job("a: string, b: int, v: int", "table: t, key: [b, a], delete: v == nil")
	job.Write("1.in", lines(`{"a":"x","b":1,"v":1}`, `{"a":"x","b":2,"v":2}`, `{"a":"x","b":1,"v":3}`, `{"a":"y","b":1,"v":4}`, `{"a":"y","b":1}`))
	job.Run(run()...)
	d.want("SELECT * FROM t ORDER BY a, b", "x|1|3", "x|2|2")
	job.Write("2.in", lines(`{"a":"x","b":2}`, `{"a":"x","b":1}`, `{"a":"x","b":1,"v":5}`, `{"a":"never there","b":1}`))
	job.Run(run()...)
	d.want("SELECT * FROM t", "x|1|5")

	// These keys differ as strings only.
	d.exec("CREATE TABLE spelt (id int PRIMARY KEY, v int)")
	job = d.job("id: string, v: int", "table: spelt, key: id, delete: v == nil")
	job.Write("1.in", lines(`{"id":"1","v":1}`, `{"id":"01","v":2}`))
	job.Run(run()...)
	job.Write("2.in", lines(`{"id":"2","v":3}`, `{"id":"02"}`))
	job.Run(run()...)
	d.want("SELECT * FROM spelt", "1|2")

	job = d.job("id: int", "table: only_keys, key: id")
	job.Write("1.in", lines(`{"id":1}`, `{"id":1}`))
	job.Run(run()...)
	d.want("SELECT * FROM only_keys", "1")
}

func refusedRowsFollowOnError(t *testing.T, d *database) {
	d.exec("CREATE TABLE known (v int PRIMARY KEY); INSERT INTO known VALUES (1), (-1)")
	for table, key := range bothWays {
		d.exec("DROP TABLE IF EXISTS dead; CREATE TABLE " + table + " (id int PRIMARY KEY, v int CHECK (v > 0) REFERENCES known INITIALLY DEFERRED, s text)")
		job := d.job("id: int, v: int, s: string", "table: "+table+key)
		var records []string
		for id := range 3000 {
			records = append(records, fmt.Sprintf(`{"id":%d,"v":1}`, id))
		}
		records[5], records[2999] = `{"id":4,"v":-1}`, `{"id":2999,"v":2}`
		job.Write("1.in", lines(records...))
		wantText(t, job.Fail("violates check constraint", run()...), "on_error", "(4, -1, null)")
		d.want("SELECT count(*) FROM "+table, "0")

		job.Write("2.in", lines(`{"id":3000,"s":"\u0000"}`))
		job.Run(run("ON_ERROR=dead")...)
		d.want("SELECT count(*), sum(v), sum(id) FROM "+table, fmt.Sprint("2998|2998|", 2998*2999/2-5))
		d.want("SELECT record, substring(error from 'check|foreign key|zero byte') FROM dead ORDER BY record",
			`{"id":2999,"v":2,"s":null}|foreign key`, `{"id":3000,"v":null,"s":"\u0000"}|zero byte`, `{"id":4,"v":-1,"s":null}|check`)
	}
}

func aTableThatDoesNotFit(_ *testing.T, d *database) {
	d.exec("CREATE TABLE t (id int, userid int)")
	job := d.job("id: int, userId: int", "table: t, key: id")
	job.Write("1.in", lines(`{"id":1,"userId":2}`))
	for _, problem := range []string{`has no column "userId"`, "has no unique index"} {
		d.follow(job.Fail(problem, run()...))
	}
	job.Run(run()...)
	d.want("SELECT * FROM t", "1|~|2")
}

func viewsAndRulesRedirectRows(_ *testing.T, d *database) {
	d.exec(`CREATE TABLE t (id int); CREATE VIEW viewed AS TABLE t;
		CREATE TABLE ruled (id int); CREATE RULE elsewhere AS ON INSERT TO ruled DO INSTEAD INSERT INTO t VALUES (-new.id)`)
	for _, table := range []string{"viewed", "ruled"} {
		job := d.job("id: int", "table: "+table)
		job.Write("1.in", lines(`{"id":1}`))
		job.Run(run()...)
	}
	d.want("SELECT * FROM t ORDER BY id", "-1", "1")
}

func aUserWithFewPrivileges(_ *testing.T, d *database) {
	d.exec(`CREATE USER clerk PASSWORD '` + testserver.Password + `'; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
		CREATE TABLE t (id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY anyone ON t USING (true); GRANT INSERT ON t TO clerk`)
	job := d.job("id: int", "table: t")
	job.Write("1.in", lines(`{"id":1}`))
	asClerk := run("URL=" + strings.Replace(d.url, "trident", "clerk", 1))
	_, advice, _ := strings.Cut(job.Fail("permission denied", asClerk...), "grant you the table: ")
	d.exec(advice + "; GRANT SELECT, INSERT, UPDATE, DELETE ON tridentctl_deliveries TO clerk")
	job.Run(asClerk...)
	d.want("SELECT * FROM t", "1")
}

func wrongCredentialsFailAtOnce(t *testing.T, d *database) {
	job := d.job("id: int", "table: t")
	job.Write("1.in", lines(`{"id":1}`))
	for url, want := range map[string]string{
		strings.Replace(d.url, "@", "x@", 1): "password authentication failed",
		d.url + "_not":                       "does not exist",
		d.url + "?sslmode=require":           "refused TLS",
	} {
		wantText(t, job.Fail(want, run("URL="+url)...))
	}
}

func aLockedTableIsRetried(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id int)")
	tx, err := d.pool.Begin(t.Context())
	testserver.Must(t, err)
	defer func() { _ = tx.Rollback(t.Context()) }()
	_, err = tx.Exec(t.Context(), "INSERT INTO t VALUES (0); LOCK t")
	testserver.Must(t, err)
	job := d.job("id: int", "table: t, timeout: 1s")
	job.Write("1.in", lines(`{"id":1}`))
	running := job.Start(run()...)
	running.AwaitOutput("timeout")
	testserver.Must(t, tx.Commit(t.Context()))
	testserver.Must(t, running.Wait())
	d.want("SELECT * FROM t ORDER BY id", "0", "1")
}
