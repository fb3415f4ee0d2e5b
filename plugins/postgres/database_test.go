//go:build integration

package postgres

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"tridentctl/plugins/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// TestAgainstPostgres shares one server, with a database for each case.
func TestAgainstPostgres(t *testing.T) {
	server := testserver.StartPostgres(t)
	admin := connect(t, server, "postgres")
	for name, test := range map[string]func(*testing.T, *database){
		"a_created_table_holds_every_type":        aCreatedTableHoldsEveryType,
		"names_and_values_stay_text":              namesAndValuesStayText,
		"an_existing_table_keeps_its_types":       anExistingTableKeepsItsTypes,
		"the_last_row_of_a_key_wins":              theLastRowOfAKeyWins,
		"refused_rows_follow_on_error":            refusedRowsFollowOnError,
		"a_table_that_does_not_fit":               aTableThatDoesNotFit,
		"views_and_rules_redirect_rows":           viewsAndRulesRedirectRows,
		"a_user_with_few_privileges":              aUserWithFewPrivileges,
		"wrong_credentials_fail_at_once":          wrongCredentialsFailAtOnce,
		"a_delivery_arrives_once":                 aDeliveryArrivesOnce,
		"a_rename_repeats_nothing":                aRenameRepeatsNothing,
		"a_reset_repeats_nothing":                 aResetRepeatsNothing,
		"a_restored_state_is_noticed":             aRestoredStateIsNoticed,
		"a_restored_or_replaced_table_is_noticed": aRestoredOrReplacedTableIsNoticed,
		"lookups_read_any_column":                 lookupsReadAnyColumn,
		"a_batch_makes_one_query":                 aBatchMakesOneQuery,
		"a_rows_fault":                            aRowsFaultFollowsOnError,
		"a_tables_fault":                          aTablesFaultStopsTheRun,
		"row_security":                            rowSecurityRefusesARowOrAll,
		"through_pgbouncer":                       pgBouncerPassesRowsAndRefusesLogins,
		"a_key_as_it_is_stored":                   aKeyIsComparedAsItIsStored,
		"an_altered_table":                        aTableMayBeAlteredDuringARun,
		"a_locked_table_is_retried":               aLockedTableIsRetried,
	} {
		admin.exec("CREATE DATABASE " + name)
		t.Run(name, func(t *testing.T) { test(t, connect(t, server, name)) })
	}
}

// database is a test's own connection.
type database struct {
	t      *testing.T
	server *testserver.Postgres
	url    string
	pool   *pgxpool.Pool
}

func connect(t *testing.T, server *testserver.Postgres, name string) *database {
	pool, err := pgxpool.New(context.Background(), server.URL(name)+"?timezone=UTC&datestyle=ISO")
	testserver.Must(t, err)
	t.Cleanup(pool.Close)
	return &database{t, server, server.URL(name), pool}
}

func (d *database) exec(sql string) {
	d.t.Helper()
	_, err := d.pool.Exec(d.t.Context(), sql)
	testserver.Must(d.t, err)
}

// number returns the one value of a query.
func (d *database) number(query string) (n int64) {
	d.t.Helper()
	testserver.Must(d.t, d.pool.QueryRow(d.t.Context(), query).Scan(&n))
	return n
}

// poll calls done until it is true. The test's own time limit ends a wait that is in vain.
func poll(done func() bool) {
	for !done() {
		time.Sleep(10 * time.Millisecond)
	}
}

// awaitDisconnected waits until the server has let go of all that ended runs held, which may be well after their exit.
func (d *database) awaitDisconnected() {
	d.t.Helper()
	poll(func() bool {
		return d.number(`SELECT (SELECT count(*) FROM pg_stat_activity WHERE application_name = 'tridentctl') +
			(SELECT count(*) FROM pg_replication_slots WHERE active)`) == 0
	})
}

func (d *database) dropSlots() {
	d.t.Helper()
	d.awaitDisconnected()
	d.exec("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
}

// proxy starts one before the server, and returns the database's URL through it.
func (d *database) proxy() (*testserver.Proxy, string) {
	proxy := testserver.StartProxy(d.t, d.server.Port)
	return proxy, strings.Replace(d.url, fmt.Sprint(d.server.Port), fmt.Sprint(proxy.Port), 1)
}

// follow runs the statement that a message advises.
func (d *database) follow(message string) {
	d.t.Helper()
	_, advice, _ := strings.Cut(message, "run: ")
	statement, _, _ := strings.Cut(advice, "\n")
	d.exec(statement)
}

// want checks a query's result, with | between values and ~ for null.
func (d *database) want(query string, lines ...string) {
	d.t.Helper()
	rows, _ := d.pool.Query(d.t.Context(), query, pgx.QueryExecModeSimpleProtocol)
	got, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		cells := row.RawValues()
		return join(len(cells), "|", func(i int) string {
			if cells[i] == nil {
				return "~"
			}
			return string(cells[i])
		}), nil
	})
	testserver.Must(d.t, err)
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", lines) {
		d.t.Fatalf("%s\n got %q\nwant %q", query, got, lines)
	}
}

// job copies the records of the files *.in to the sink `out`, which has the given keys.
func (d *database) job(fields, sink string) *testserver.Job {
	return testserver.NewJob(d.t, fmt.Sprintf(`
on_error: ${ON_ERROR:-fail}
spouts:
  in: {type: file, path: "*.in", format: jsonl, fields: {%s}}
sinks:
  out: {type: postgres, url: "${URL:-%s}", %s}
  dead: {type: postgres, url: "%[2]s", table: dead}
streams:
  copy: {from: in, operations: [sink: out]}
`, fields, d.url, sink))
}

// run returns the arguments of a run that sets some variables.
func run(variables ...string) []string {
	args := []string{"run", "topology.yaml"}
	for _, variable := range variables {
		args = append(args, "--set", variable)
	}
	return args
}

func lines(records ...string) string { return strings.Join(records, "\n") + "\n" }

func wantText(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("%q is not in:\n%s", part, output)
		}
	}
	if strings.Contains(output, testserver.Password) {
		t.Errorf("the password is in:\n%s", output)
	}
}
