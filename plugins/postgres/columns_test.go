//go:build integration

package postgres

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/testserver"
	"tridentctl/plugins/tuple"
)

// openReader opens a state whose key is the string id.
func openReader(t *testing.T, url, table, fields string) plugins.StateReader {
	configured, mistakes := plugintest.Configure(stateType.Options, stateType.Configure, fmt.Sprintf("{url: %q, table: %s, key: id, fields: %s}", url, table, fields))
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	r, err := configured.(plugins.RemoteState).NewReader()
	testserver.Must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func texts(values ...string) *tuple.Chunk {
	chunk := tuple.NewChunk(tuple.Schema{{Type: tuple.String}})
	for _, value := range values {
		chunk.Columns[0].AppendText([]byte(value))
		chunk.Len++
	}
	return chunk
}

// lookUp returns the keys that are found.
func lookUp(t *testing.T, r plugins.StateReader, keys ...string) string {
	t.Helper()
	answer, err := r.Lookup(t.Context(), texts(keys...))
	testserver.Must(t, err)
	var found []string
	for _, key := range slices.Sorted(slices.Values(answer.Keys)) {
		found = append(found, keys[key])
	}
	return strings.Join(found, ",")
}

func aKeyIsComparedAsItIsStored(t *testing.T, d *database) {
	d.exec(`CREATE DOMAIN price AS numeric(10,2); CREATE DOMAIN cost AS price; CREATE EXTENSION ltree; CREATE EXTENSION citext;
		CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)`)
	for i, c := range []struct{ column, key, same, other string }{
		{"timestamptz(3)", "2024-01-01T00:00:00.1234Z", "2024-01-01T00:00:00.1226Z", "2024-01-01T00:00:00.124Z"},
		{"time(0)", "12:00:00.6", "12:00:01.2", "12:00:00.4"},
		{"interval(0)", "1.6 seconds", "2.4 seconds", "1 second"},
		{"numeric(10,2)", "1.005", "1.014", "1e20"},
		{"cost", "1.005", "1.014", "1.004"},
		{"numeric(3,1)[]", "{1.26}", "{1.34}", "{1.2}"},
		{"real", "16777217", "16777216", "0.1"},
		{"char(3)", "ab", "ab    ", "ab c"},
		{"varchar(3)", "abc ", "abc  ", "abcd"},
		{"bit(2)", "10", "b10", "101"},
		{"citext", "a", "A", "b"},
		{"text COLLATE caseless", "a", "A", "b"},
		{"ltree", "a.b", "a.b", "a..b"},
	} {
		table := fmt.Sprint("t", i)
		d.exec("CREATE TABLE " + table + " (id " + c.column + " PRIMARY KEY, v int)")
		job := d.job("id: string, v: int", "table: "+table+", key: id, delete: v == nil")
		row := func(id, v string) string { return fmt.Sprintf(`{"id":%q,"v":%s}`, id, v) }
		job.Write("1.in", lines(row(c.key, "1"), row(c.same, "2"), row(c.other, "null")))
		job.Run(run("ON_ERROR=skip")...)
		d.want("SELECT v FROM "+table, "2")
		if got := lookUp(t, openReader(t, d.url, table, "{id: string}"), c.key, c.other, c.same); got != c.key+","+c.same {
			t.Errorf("%s: found %s", c.column, got)
		}
		job.Write("2.in", lines(row(c.same, "3"), row(c.key, "null")))
		job.Run(run()...)
		d.want("SELECT v FROM " + table)
	}
}

func aTableMayBeAlteredDuringARun(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id real PRIMARY KEY)")
	s := plugintest.Sink(t, sinkType, fmt.Sprintf("{url: %q, table: t, key: id}", d.url)).(*sink)
	encode, err := s.Bind(tuple.Schema{{Name: "id", Type: tuple.String}})
	testserver.Must(t, err)
	w, err := s.Open(t.Context(), plugins.SinkEnv{Name: "out", StoreID: "store", Log: slog.Default()})
	testserver.Must(t, err)
	defer func() { _ = w.Close() }()
	var number uint64
	deliver := func(id string) error {
		payload, err := encode(nil, texts(id), nil)
		testserver.Must(t, err)
		if _, err = w.Deliver(t.Context(), plugins.Delivery{Number: number + 1, Payload: [][]byte{payload}}); err == nil {
			number++
		}
		return err
	}
	r := openReader(t, d.url, "t", "{id: string}")
	for _, c := range [][2]string{{"real", "1.5"}, {"double precision", "123456789.123"}, {"numeric(12,1)", "1.2"}, {"numeric(12,3)", "1.234"}, {"text", "word"}} {
		d.exec("TRUNCATE t; ALTER TABLE t ALTER id TYPE " + c[0])
		testserver.Must(t, deliver(c[1]))
		d.want("SELECT * FROM t", c[1])
		if got := lookUp(t, r, c[1]); got != c[1] {
			t.Errorf("%s: found %q", c[0], got)
		}
	}

	d.exec("ALTER TABLE t RENAME id TO old; ALTER TABLE t DROP CONSTRAINT t_pkey, ALTER old DROP NOT NULL")
	if _, err := r.Lookup(t.Context(), texts("a")); err == nil || !strings.Contains(err.Error(), `has no column "id"`) {
		t.Errorf("the lookup gave %v", err)
	}
	for range 2 { // the column, then its index
		d.follow(deliver("a").Error())
	}
	testserver.Must(t, deliver("a"))
	for _, change := range []string{"DROP TABLE t", "CREATE TABLE t (id text PRIMARY KEY)"} {
		d.exec(change)
		if err := deliver("b"); err == nil || !strings.Contains(err.Error(), "dropped or replaced") {
			t.Errorf("%s: got %v", change, err)
		}
	}
}
