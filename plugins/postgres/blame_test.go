//go:build integration

package postgres

import (
	"fmt"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

func aRowsFaultFollowsOnError(t *testing.T, d *database) {
	d.exec(`CREATE EXTENSION ltree; CREATE EXTENSION hstore;
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF new.v = 'bad' THEN RAISE 'no' USING ERRCODE = 'U0001'; END IF; RETURN new; END $$;
		CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.other = nullif(new.v, 'bad'); RETURN new; END $$`)
	for i, c := range []struct{ columns, bad string }{
		{"v ltree)", `"a..b"`}, {"v tsvector)", `"'open"`}, {"v hstore)", `"a=>"`}, {"v regclass)", `"absent"`}, {"v text NOT NULL)", "null"},
		{"v text, path ltree GENERATED ALWAYS AS (text2ltree(v)) STORED)", `"a..b"`},
		{"v text, other text NOT NULL GENERATED ALWAYS AS (nullif(v, 'bad')) STORED)", `"bad"`},
		{"v text); CREATE TRIGGER r BEFORE INSERT ON $T FOR EACH ROW EXECUTE FUNCTION refuse()", `"bad"`},
		{"v text, other text NOT NULL); CREATE TRIGGER f BEFORE INSERT ON $T FOR EACH ROW EXECUTE FUNCTION fill()", `"bad"`},
		{"v text, n serial); CREATE UNIQUE INDEX ON $T (lower(v))", `"PG_CLASS"`},
	} {
		for way, key := range bothWays {
			table, good := fmt.Sprint(way, i), "pg_class"
			if c.columns == "v hstore)" {
				good = "a=>b"
			}
			d.exec("CREATE TABLE " + table + " (id int PRIMARY KEY, " + strings.ReplaceAll(c.columns, "$T", table))
			job := d.job("id: int, v: string", "table: "+table+key)
			job.Write("1.in", lines(`{"id":1,"v":"`+good+`"}`, `{"id":2,"v":`+c.bad+`}`))
			wantText(t, job.Run(run("ON_ERROR=skip")...), "skipping")
			d.want("SELECT id FROM "+table, "1")
		}
	}
}

func aTablesFaultStopsTheRun(t *testing.T, d *database) {
	d.exec(`CREATE DOMAIN positive AS int DEFAULT 0 CHECK (VALUE > 0); CREATE SEQUENCE huge START 3000000000;
		CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DELETE FROM absent; END $$`)
	for i, c := range []struct{ columns, want string }{
		{"n smallserial); SELECT setval('$T_n_seq', 32767)", "reached maximum value"},
		{"n int DEFAULT nextval('huge'))", `"n" of table`},
		{"n int NOT NULL)", `does not write "n"`},
		{"n positive)", `"n" of table`},
		{"n int DEFAULT 0 CHECK (n > 0))", `does not write "n"`},
		{"n serial UNIQUE); INSERT INTO $T SELECT -i, '', i FROM generate_series(1, 99) AS i", `does not write "n"`},
		{"n int); CREATE TRIGGER b BEFORE INSERT ON $T FOR EACH ROW EXECUTE FUNCTION broken()", `"absent" does not exist`},
	} {
		for way, key := range bothWays {
			table := fmt.Sprint(way, i)
			d.exec("CREATE TABLE " + table + " (id int PRIMARY KEY, v text, " + strings.ReplaceAll(c.columns, "$T", table))
			job := d.job("id: int, v: string", "table: "+table+key)
			job.Write("1.in", lines(`{"id":1}`, `{"id":2,"v":"b"}`))
			if output := job.Fail(c.want, run("ON_ERROR=skip")...); strings.Contains(output, "skipping") {
				t.Errorf("%s: %s", c.columns, output)
			}
			d.exec("ALTER TABLE " + table + " DROP n; DROP TRIGGER IF EXISTS b ON " + table)
			job.Run(run()...)
			d.want("SELECT id FROM "+table+" WHERE id > 0 ORDER BY id", "1", "2")
		}
	}

	d.exec("CREATE TABLE months (id int, at date DEFAULT now()) PARTITION BY RANGE (at)")
	job := d.job("id: int", "table: months")
	job.Write("1.in", lines(`{"id":1}`))
	job.Fail(`does not write "at"`, run("ON_ERROR=skip")...)
}

func rowSecurityRefusesARowOrAll(_ *testing.T, d *database) {
	d.exec(`CREATE USER tenant PASSWORD '` + testserver.Password + `'; GRANT ALL ON SCHEMA public TO tenant;
		CREATE TABLE t (id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT INSERT ON t TO tenant`)
	job := d.job("id: int", "table: t")
	job.Write("1.in", lines(`{"id":1}`, `{"id":2}`, `{"id":3}`))
	asTenant := run("ON_ERROR=skip", "URL="+strings.Replace(d.url, "trident", "tenant", 1))
	job.Fail("CREATE POLICY", asTenant...)
	d.exec("CREATE POLICY odd ON t USING (id % 2 = 1)")
	job.Run(asTenant...)
	d.want("SELECT * FROM t ORDER BY id", "1", "3")
}

func pgBouncerPassesRowsAndRefusesLogins(t *testing.T, d *database) {
	port := d.server.StartPgBouncer(map[string]string{"hba": "host all trident 127.0.0.1/32 scram-sha-256\n"}, "auth_type = hba", "auth_hba_file = hba")
	url := strings.Replace(d.url, fmt.Sprint(d.server.Port), fmt.Sprint(port), 1)
	job := d.job("id: int", "table: t")
	job.Write("1.in", lines(`{"id":1}`))
	for wrong, want := range map[string]string{
		url + "_not":                                 "does not exist",
		strings.Replace(url, "@", "x@", 1):           "authentication failed",
		strings.Replace(url, "trident", "nobody", 1): "08P01",
		url + "?search_path=other":                   "unsupported startup parameter",
	} {
		wantText(t, job.Fail(want, run("URL="+wrong)...))
	}
	job.Run(run("URL=" + url)...)
	d.want("SELECT * FROM t", "1")
	if got := lookUp(t, openReader(t, url, "t", "{id: string}"), "1", "x"); got != "1" {
		t.Errorf("found %s", got)
	}
}
