//go:build integration

package debezium

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// modes has every value of both settings.
var modes = []mode{
	{"precise", "adaptive"}, {"string", "adaptive_time_microseconds"}, {"double", "connect"},
	{"precise", "isostring"}, {"string", "microseconds"}, {"double", "nanoseconds"},
}

// An update that does not set a long text, document or array leaves it out of the log, since it is TOASTed.
// The table `orders` logs only the key of a row's old version, and `lines` all of it.
const tables = `
CREATE TABLE orders (
	id bigint PRIMARY KEY, total numeric(12, 2), free numeric, large numeric(38, 10), whole numeric(9), price money,
	ratio float8, paid bool, name text, note text, document jsonb, token uuid,
	at timestamptz, local6 timestamp(6), local3 timestamp(3), day date, tags text[], counts int[]
);
ALTER TABLE orders ALTER note SET STORAGE EXTERNAL, ALTER document SET STORAGE EXTERNAL,
	ALTER tags SET STORAGE EXTERNAL, ALTER counts SET STORAGE EXTERNAL;
INSERT INTO orders VALUES
	(1, 100.10, 1.5, 1234567890123456789012345678.0123456789, 7, 12.34, 0.1, true, E'say "hi",\nZoë 😀', repeat('long', 2000),
		jsonb_build_object('a', repeat('x', 8000)), 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
		'2026-03-04 05:06:07.123456+02', '2026-03-04 05:06:07.123456', '2026-03-04 05:06:07.123', '2026-03-04'),
	(2, -0.01, -12345.678, -0.0000000001, -128, -0.5, -2.5e-4, false, '', 'short', '[1]', NULL,
		'1969-12-31 23:59:59.999Z', '1969-12-31 23:59:59.999', '1900-01-01', '1969-12-31'),
	(3, 1234567890.12, 1e9, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
UPDATE orders SET tags = array_fill('a "tag"'::text, ARRAY[1000]), counts = array_fill(7, ARRAY[1000]) WHERE id = 1;
INSERT INTO orders (id) VALUES (9007199254740993);
CREATE TABLE lines (LIKE orders INCLUDING STORAGE, PRIMARY KEY (id, whole));
ALTER TABLE lines REPLICA IDENTITY FULL;
INSERT INTO lines SELECT * FROM orders WHERE id < 4`

// Each step runs on both tables.
var steps = []struct{ name, statements string }{
	{"the snapshot", "SELECT FROM {table}"},
	{"inserts", `INSERT INTO {table} SELECT id + 10, total, free, large, whole, price, ratio, paid, name, note, document, token, at, local6, local3, day, tags, counts
		FROM {table} WHERE id < 4`},
	{"updates beside a large value", "UPDATE {table} SET total = total + 1.27; UPDATE {table} SET paid = NOT paid WHERE id = 11"},
	{"a large value set and cleared", "UPDATE {table} SET note = repeat('new', 3000) WHERE id = 2; UPDATE {table} SET note = NULL WHERE id = 11; UPDATE {table} SET ratio = 2"},
	{"deletes", "DELETE FROM {table} WHERE id IN (3, 12); INSERT INTO {table} (id, whole) VALUES (12, 5), (20, 5); DELETE FROM {table} WHERE id = 20"},
	{"a changed key", "UPDATE {table} SET id = 23 WHERE id = 13"},
	{"a changed key beside a large value", "UPDATE {table} SET id = 21 WHERE id = 1"},
	{"an added column", "ALTER TABLE {table} ADD extra int; UPDATE {table} SET extra = 1, name = 'extra'"},
	{"a truncation", "TRUNCATE {table}; INSERT INTO {table} (id, whole, total) VALUES (2, 0, 3)"},
}

// column is a field's declaration, and the SQL for the value that it must get.
type column struct{ name, declaration, sql string }

func columnsOf(m mode, form string) []column {
	columns := []column{
		{"id", "int", "id::text"}, {"ratio", "float", "ratio"}, {"paid", "bool", "paid"}, {"name", "string", "name"}, {"note", "string", "note"},
		{"document", "string", "document::text"}, {"token", "string", "token::text"}, {"at", "time", "at"},
		{"tags", "list", "array_to_json(tags)::text"}, {"counts", "json", "array_to_json(counts)::text"},
	}
	if form == "schema" || m.decimals != "precise" {
		columns = append(columns, column{"whole", "int", "whole::text"}, column{"total", "{type: decimal, scale: 2}", "total::text"},
			column{"free", "{type: decimal, scale: 4}", "round(free, 4)::text"}, column{"price", "{type: decimal, scale: 2}", "price::numeric::text"},
			column{"total_float", "{type: float, from: total}", "total::float8"})
		if m.decimals != "double" {
			columns = append(columns, column{"large", "{type: decimal, scale: 10}", "large::text"})
		}
	}
	local6 := "local6"
	if m.times == "connect" {
		local6 = "date_trunc('milliseconds', local6)"
	}
	if form == "schema" || m.times == "isostring" {
		return append(columns, column{"local6", "time", local6}, column{"local3", "time", "local3"}, column{"day", "time", "day"})
	}
	// Without a schema, the field says what a number counts.
	units := map[string][2]string{"connect": {"ms", "ms"}, "microseconds": {"us", "us"}, "nanoseconds": {"ns", "ns"},
		"adaptive": {"us", "ms"}, "adaptive_time_microseconds": {"us", "ms"}}[m.times]
	return append(columns, column{"local6", "{type: time, format: unix_" + units[0] + "}", local6}, column{"local3", "{type: time, format: unix_" + units[1] + "}", "local3"})
}

// mirror is a job that keeps a CSV file equal to a table.
type mirror struct {
	*testserver.Job
	name, table string
	columns     []column
}

func newMirror(c *capture, m mode, table, form string, columns []column) mirror {
	var fields []string
	for _, column := range columns {
		fields = append(fields, column.name+": "+column.declaration)
	}
	key := "id"
	if table == "lines" && slices.ContainsFunc(columns, func(c column) bool { return c.name == "whole" }) {
		key = "id, whole"
	}
	job := testserver.NewJob(c.t, fmt.Sprintf(`
spouts:
  events: {type: file, path: %q, envelope: debezium, key: [%s], fields: {%s}}
sinks:
  copy: {type: file, path: copy.csv, key: [id], header: false, escape_formulas: false}
streams:
  mirror: {from: events, operations: [sink: copy]}
`, c.path(m, table, form), key, strings.Join(fields, ", ")))
	return mirror{job, fmt.Sprintf("%s, %s, %s", m, form, table), table, columns}
}

var drain = []string{"run", "topology.yaml", "--drain"}

// check reads the new events, and returns how the copy then differs from the table.
func (m mirror) check(c *capture) error {
	run := m.Start(drain...)
	if err := run.Wait(); err != nil {
		return fmt.Errorf("%w: %.600s", err, run.Output())
	}
	text, err := os.ReadFile(filepath.Join(m.Dir, "copy.csv"))
	testserver.Must(c.t, err)
	got, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	testserver.Must(c.t, err)
	want := m.selectRows(c)
	if len(got) != len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got), len(want))
	}
	for row := range want {
		for i, column := range m.columns {
			if got[row][i] != want[row][i] {
				return fmt.Errorf("row %s has %s = %.60q, want %.60q", want[row][0], column.name, got[row][i], want[row][i])
			}
		}
	}
	return nil
}

func (m mirror) selectRows(c *capture) (table [][]string) {
	var selected []string
	for _, column := range m.columns {
		selected = append(selected, column.sql)
	}
	rows, err := c.database.Query(c.t.Context(), fmt.Sprintf("SELECT %s FROM %s ORDER BY %[2]s.id", strings.Join(selected, ", "), m.table))
	testserver.Must(c.t, err)
	for rows.Next() {
		values, err := rows.Values()
		testserver.Must(c.t, err)
		cells := make([]string, len(values))
		for i, value := range values {
			switch value := value.(type) {
			case nil:
			case time.Time:
				cells[i] = value.UTC().Format(time.RFC3339Nano)
			case float64:
				cells[i] = strconv.FormatFloat(value, 'f', -1, 64)
			default:
				cells[i] = fmt.Sprint(value)
			}
		}
		table = append(table, cells)
	}
	testserver.Must(c.t, rows.Err())
	return table
}

func TestEventsThatDebeziumWrote(t *testing.T) {
	c := startCapture(t, modes, tables)
	var mirrors []mirror
	for _, m := range modes {
		for _, form := range []string{"schema", "plain"} {
			for _, table := range []string{"orders", "lines"} {
				mirrors = append(mirrors, newMirror(c, m, table, form, columnsOf(m, form)))
			}
		}
	}
	for _, step := range steps {
		for _, table := range []string{"orders", "lines"} {
			c.execute(strings.ReplaceAll(step.statements, "{table}", table))
		}
		c.awaitEvents()
		mirrors = slices.DeleteFunc(mirrors, func(m mirror) bool {
			err := m.check(c)
			if err != nil {
				t.Errorf("%s, after %s: %v", m.name, step.name, err)
			}
			return err != nil
		})
	}

	// Without a schema, the bytes of a decimal have no scale, so any reading of them would be a guess.
	guess := []column{{"id", "int", ""}, {"total", "{type: decimal, scale: 2}", ""}}
	newMirror(c, modes[0], "orders", "plain", guess).Fail("decimal.handling.mode", drain...)
}
