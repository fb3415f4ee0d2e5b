//go:build integration

package postgres

import (
	"fmt"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

func lookupsReadAnyColumn(t *testing.T, d *database) {
	const ann, bob = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	d.exec(`CREATE TABLE "Users" (id uuid, shop smallint, name char(5), note text, score numeric, ok bool, born date, seen timestamptz, tags int[], doc jsonb, owed money);
		INSERT INTO "Users" VALUES ('` + ann + `', 1, 'Ann', '', 42.000, true, '2000-02-01', '2024-01-01 12:00+02', '{1,NULL}', '"text"', 1234.5);
		INSERT INTO "Users" (id, shop, score) VALUES ('` + ann + `', 2, 1), ('` + ann + `', 2, 1), ('` + bob + `', 1, 0.5);
		ALTER DATABASE lookups_read_any_column SET datestyle = 'German'`)
	job := testserver.NewJob(t, `
on_error: ${ON_ERROR:-fail}
spouts:
  in: {type: file, path: "*.in", format: jsonl, fields: {id: string, shop: int}}
states:
  users:
    type: postgres
    url: ${URL:-`+d.url+`}
    table: ${TABLE:-Users}
    key: [shop, id]
    fields: {name: string, id: string, shop: int, note: string, score: int, ok: bool, born: time, seen: time, tags: list, doc: json, owed: float}
streams:
  enrich: {from: in, operations: [state_query: users, sink: stdout]}
  ask:
    drpc: name
    operations: [state_query: {state: users, key: [1, args], fields: [name]}]
`)
	key := func(id string, shop int) string { return fmt.Sprintf(`{"id":%q,"shop":%d`, id, shop) }
	absent := []string{key("not a uuid'", 1), key("\t", 1), key(ann, 1<<40), `{"id":null,"shop":1`}
	job.Write("1.in", strings.Join(append(absent, key(strings.ToUpper(ann), 1), key(ann, 2), key(bob, 1), ""), "}\n"))
	wantText(t, job.Fail(`cannot read "0.5" as int`, run()...), bob, "on_error")
	wantText(t, job.Fail(`there is no table "users"`, run("TABLE=users")...))
	wantText(t, job.Fail("password authentication failed", run("URL="+strings.Replace(d.url, "@", "x@", 1))...))

	nils := func(score string) string {
		return `,"name":null,"note":null,"score":` + score + `,"ok":null,"born":null,"seen":null,"tags":null,"doc":null,"owed":null}` + "\n"
	}
	wantText(t, job.Run(run("ON_ERROR=skip")...), strings.Join(absent, nils("null"))+nils("null")+key(strings.ToUpper(ann), 1)+
		`,"name":"Ann","note":"","score":42,"ok":true,"born":"2000-02-01T00:00:00Z","seen":"2024-01-01T10:00:00Z","tags":[1,null],"doc":"text","owed":1234.5}`+"\n"+
		strings.Repeat(key(ann, 2)+nils("1"), 2))
	wantText(t, job.Run("query", "topology.yaml", "name", ann), `[["`+ann+`","Ann"]]`)
}

func aBatchMakesOneQuery(t *testing.T, d *database) {
	d.exec(`CREATE TABLE squares AS SELECT i AS id, i * i AS square FROM generate_series(0, 2499) AS i;
		ALTER DATABASE a_batch_makes_one_query SET log_statement = 'all'; ALTER DATABASE a_batch_makes_one_query SET log_parameter_max_length = 0`)
	job := testserver.NewJob(t, `
batch: {pending: 1}
spouts:
  numbers: {type: sequence, count: 30000, batch_size: 10000}
states:
  squares: {type: postgres, url: "`+d.url+`", table: squares, key: id, fields: {id: int, square: int}, cache: "${CACHE}"}
  total: {}
streams:
  sum:
    from: numbers
    operations:
      - state_query: {state: squares, key: [n % 5000]}
      - persistent_aggregate: {state: total, aggregate: {sum: sum(square)}}
`)
	queries := func() int {
		// The log comes through a pipe, so it is read up to a mark of this moment.
		mark := fmt.Sprint("mark ", len(d.server.Log()), ".")
		d.exec("DO $$ BEGIN RAISE LOG " + literal(mark) + "; END $$")
		poll(func() bool { return strings.Contains(d.server.Log(), mark) })
		return strings.Count(d.server.Log(), `JOIN "public"."squares"`)
	}
	for cache, want := range map[string]int{"0s": 3, "1h": 1} {
		before := queries()
		wantText(t, job.Run(append(run("CACHE="+cache), "--ephemeral", "--dump", "total")...), fmt.Sprintf(`{"sum":%d}`, 6*(2499*2500*4999/6)))
		if got := queries() - before; got != want {
			t.Errorf("cache %s: %d queries, want %d", cache, got, want)
		}
	}
}
