//go:build integration

package results

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/file"
	"tridentctl/plugins/testserver"
	"tridentctl/topology"
	"tridentctl/topology/flink"
)

func TestMain(m *testing.M) { testserver.Main(m) }

var must = testserver.Must

const source = `
name: shop
spouts:
  in: {type: file, path: "${INPUT}", format: jsonl, fields: {item: string, at: time, x: float}}
states: {items: {}}
streams:
  count:
    from: in
    operations:
      - group_by: [item]
      - persistent_aggregate: {state: items, aggregate: {n: count(), Latest: max(at), mean: avg(x)}}
  sum:
    drpc: sum
    operations: [explode: {item: words(args)}, state_query: items, aggregate: {n: sum(n), found: count(n)}]
  top:
    drpc: top
    operations:
      - state_query: {state: items, scan: true, fields: [item]}
      - state_query: items
      - first_n: {n: 2, sort_by: mean, descending: true}
`

// items is more than a chunk holds.
const items = 5000

// fill stands in for Flink, given the job's version.
var fill = fmt.Sprintf(`
INSERT INTO tridentctl_shop.state_items
SELECT item, n, at, mean, encode(sha256(convert_to('k' || coalesce(length(item) || ':' || item, '-'), 'UTF8')), 'hex'), $1
FROM (SELECT 'é' || i, 1, '1800-01-01T00:00:00.25Z'::timestamptz, i / 3::float8 FROM generate_series(1, %d) AS i
      UNION ALL VALUES (NULL, 2, NULL::timestamptz, NULL::float8), (E'a\x010', 1, NULL, NULL)) AS rows(item, n, at, mean)`, items)

func input() string {
	lines := "{}\n{}\n" + `{"item": "a\u0000"}` + "\n"
	var more strings.Builder
	for i := 1; i <= items; i++ {
		fmt.Fprintf(&more, `{"item": "é%d", "at": "1800-01-01T00:00:00.25Z", "x": %v}`+"\n", i, float64(i)/3)
	}
	return lines + more.String()
}

// fixture is a topology that has run locally, and a database without its tables.
type fixture struct {
	*testserver.Job
	t          *testing.T
	url        string
	connection *pgx.Conn
}

func (f fixture) execute(sql string, arguments ...any) error {
	_, err := f.connection.Exec(f.t.Context(), sql, arguments...)
	return err
}

func (f fixture) withResults(args ...string) []string { return append(args, "--results", f.url) }

// create runs the statements in the exported script, and returns the job's version.
func (f fixture) create() string {
	script := f.Run(f.withResults("export", "topology.yaml", "--set", "INPUT=in.jsonl")...)
	for _, match := range regexp.MustCompile(`(?m)^-- psql: (.*)`).FindAllStringSubmatch(script, -1) {
		must(f.t, f.execute(match[1]))
	}
	return regexp.MustCompile(`tridentctl_version = '(\w+)'`).FindStringSubmatch(script)[1]
}

func TestTables(t *testing.T) {
	url := testserver.StartPostgres(t).URL("postgres")
	connection, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer func() { _ = connection.Close(context.Background()) }()
	for name, test := range map[string]func(fixture){"commands": testCommands, "server": testServer, "refusals": testRefusals, "owners": testOwners} {
		t.Run(name, func(t *testing.T) {
			f := fixture{testserver.NewJob(t, source), t, url, connection}
			must(t, f.execute("DROP SCHEMA IF EXISTS tridentctl_shop CASCADE"))
			f.Write("in.jsonl", input())
			f.Run("run", "topology.yaml", "--set", "INPUT=in.jsonl")
			test(f)
		})
	}
}

func testCommands(f fixture) {
	must(f.t, f.execute(fill, f.create()))
	must(f.t, f.execute("DELETE FROM tridentctl_shop.state_items")) // as Flink does before it replaces a row
	f.url += "?timezone=Europe/Paris&extra_float_digits=0&DateStyle=German"
	for _, args := range [][]string{
		{"state", "list", "topology.yaml"},
		{"state", "dump", "topology.yaml", "items"},
		{"state", "dump", "topology.yaml", "items", "--sort", "mean", "--descending", "--limit", "3", "-o", "table"},
		{"state", "dump", "topology.yaml", "items", "--sort", "Latest", "--limit", "5", "-o", "csv"},
		{"state", "get", "topology.yaml", "items", "é7"},
		{"state", "get", "topology.yaml", "items", ""},
		{"query", "topology.yaml", "sum", "é1 é2 é1 absent '); --"},
		{"query", "topology.yaml", "sum", ""},
		{"query", "topology.yaml", "top"},
	} {
		if got, want := f.Run(f.withResults(args...)...), f.Run(args...); got != want {
			f.t.Errorf("%q gives\n%.1000s\nbut locally\n%.1000s", args, got, want)
		}
	}
	f.Fail("has no row with the key", f.withResults("state", "get", "topology.yaml", "items", "absent")...)
}

func testServer(f fixture) {
	server := f.Start(f.withResults("run", "topology.yaml", "--listen", ":0")...)
	server.AwaitOutput("serving the tables")
	address := regexp.MustCompile(`http://\S+`).FindString(server.Output())
	expect := func(path, want string) {
		response, err := http.Get(address + path)
		if err != nil {
			f.t.Error(err)
			return
		}
		defer func() { _ = response.Body.Close() }()
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), want) {
			f.t.Errorf("%s gives %.1000s, want %s", path, body, want)
		}
	}
	expect("/drpc/sum/é1", "there is no table")
	version := f.create()
	expect("/drpc/sum/é1", "[[0,0]]")
	must(f.t, f.execute(fill, version))
	expect("/drpc/sum/é1", "[[1,1]]")
	expect("/state/items/a%00", `{"item":"a\u0000","n":1,`)
	expect("/status", `"name":"items"`)
	expect("/status/state?name=items&offset=0&limit=1", fmt.Sprint(`"total":`, items+2))
	// More calls than connections, each of which looks up what it scans.
	var calls sync.WaitGroup
	top := strings.TrimSpace(f.Run("query", "topology.yaml", "top"))
	for range 8 {
		calls.Go(func() { expect("/drpc/top", top) })
	}
	calls.Wait()
	must(f.t, server.Stop(syscall.SIGTERM))
}

func testRefusals(f fixture) {
	dump := f.withResults("state", "dump", "topology.yaml", "items")
	f.Fail("there is no table", dump...)
	old := f.create()
	must(f.t, f.execute(fill, old))
	must(f.t, f.execute("UPDATE tridentctl_shop.state_items SET mean = 'Infinity' WHERE item = 'é1'"))
	f.Fail(`has "Infinity" for the field "mean"`, dump...)

	f.Write("topology.yaml", strings.Replace(source, "      - group_by", "      - filter: x > 1\n      - group_by", 1))
	f.Fail(`works "items" out in another way`, dump...)
	f.Fail(`works "items" out in another way`, f.withResults("query", "topology.yaml", "sum", "é2")...)
	f.create()
	if err := f.execute(fill, old); err == nil {
		f.t.Error("the earlier version of the job can still write")
	}
	if rows := f.Run(dump...); rows != "" {
		f.t.Errorf("the new table has %.1000s", rows)
	}

	f.url = strings.Replace(f.url, testserver.Password, "wrong-sesame", 1)
	if output := f.Fail("password authentication failed", f.withResults("state", "dump", "topology.yaml", "items")...); strings.Contains(output, "sesame") {
		f.t.Errorf("the error shows the password: %s", output)
	}
}

func testOwners(f fixture) {
	t, ctx := f.t, f.t.Context()
	var job *flink.Job
	topology.Load("t.yaml", []byte(source), topology.Options{
		Registry: plugins.NewRegistry(append(aggregate.All(), file.Spout)...), Lookup: func(string) (string, bool) { return "in.jsonl", true },
		Inspect: func(plan *topology.Plan, origins *topology.Origins) {
			job = flink.TranslateWith(plan, origins, flink.Options{Results: f.url})
		},
	})
	d, err := Open(f.url, job.Results)
	must(t, err)
	defer d.Close()
	expectOwner := func(want string) {
		t.Helper()
		if got, err := d.Owner(ctx); got != want || err != nil {
			t.Errorf("the owner is %q (%v), want %q", got, err, want)
		}
	}
	dump := f.withResults("state", "dump", "topology.yaml", "items")
	expectOwner("")
	must(t, d.Replace(ctx, Starting+"a"))
	expectOwner(Starting + "a")
	f.Fail("not known to have started", dump...)
	must(t, d.Label(ctx, "a"))
	expectOwner("a")
	f.Run(dump...)

	unlock, err := d.Lock(ctx)
	must(t, err)
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	if second, err := d.Lock(brief); err == nil {
		second()
		t.Error("the tables were locked twice")
	}
	unlock()

	must(t, f.execute("COMMENT ON TABLE tridentctl_shop.state_items IS 'mine'"))
	f.Fail("lacks the comment", dump...)
	if _, err := d.Owner(ctx); err == nil {
		t.Error("someone else's table would be dropped")
	}
}
