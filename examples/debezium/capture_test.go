//go:build integration

package debezium

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins/testserver"
)

const debeziumVersion = "3.3.1.Final"

// mode is a pair of Debezium's decimal.handling.mode and time.precision.mode.
type mode struct{ decimals, times string }

func (m mode) String() string { return m.decimals + "_" + m.times }

// The engines keep their offsets in memory, and by default they would leave truncations out.
const engineSettings = `
name={mode}
connector.class=io.debezium.connector.postgresql.PostgresConnector
offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
database.hostname=127.0.0.1
database.port={port}
database.user=trident
database.password={password}
database.dbname=postgres
plugin.name=pgoutput
publication.name=everything
publication.autocreate.mode=disabled
slot.name={mode}
topic.prefix={mode}
decimal.handling.mode={decimals}
time.precision.mode={times}
skipped.operations=none
poll.interval.ms=20
`

// capture is a database, and a Debezium engine for each mode that writes its changes to files.
type capture struct {
	t        *testing.T
	database *pgx.Conn
	modes    []mode
	folder   string
	engines  *testserver.Process
	steps    int
}

// startCapture runs some statements, whose rows then make the snapshot.
func startCapture(t *testing.T, modes []mode, statements string) *capture {
	server := testserver.StartPostgres(t)
	database, err := pgx.Connect(t.Context(), server.URL("postgres"))
	testserver.Must(t, err)
	c := &capture{t: t, database: database, modes: modes, folder: t.TempDir()}
	c.execute(statements + "; CREATE TABLE steps (step text PRIMARY KEY); CREATE PUBLICATION everything FOR ALL TABLES")

	program, err := filepath.Abs("testdata/Capture.java")
	testserver.Must(t, err)
	args := []string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", program}
	for _, m := range modes {
		settings := strings.NewReplacer("{mode}", m.String(), "{decimals}", m.decimals, "{times}", m.times,
			"{port}", fmt.Sprint(server.Port), "{password}", testserver.Password).Replace(engineSettings)
		args = append(args, m.String()+".properties")
		testserver.Must(t, os.WriteFile(filepath.Join(c.folder, m.String()+".properties"), []byte(settings), 0o600))
	}
	jars := testserver.Jars(t, "debezium",
		"io.debezium:debezium-embedded:"+debeziumVersion, "io.debezium:debezium-connector-postgres:"+debeziumVersion, "org.slf4j:slf4j-simple:1.7.36")
	c.engines = testserver.StartJava(t, c.folder, jars, args...)
	c.awaitEvents()
	c.awaitEvents() // the first mark may have been in the middle of the snapshot
	return c
}

func (c *capture) execute(statements string) {
	c.t.Helper()
	_, err := c.database.Exec(c.t.Context(), statements)
	testserver.Must(c.t, err)
}

// awaitEvents waits until all changes so far are in the files, by making one more and waiting for that.
func (c *capture) awaitEvents() {
	c.t.Helper()
	c.steps++
	mark := fmt.Sprintf("step %d.", c.steps)
	c.execute("INSERT INTO steps VALUES ('" + mark + "')")
	for _, m := range c.modes {
		c.engines.Await(mark, func() bool {
			events, _ := os.ReadFile(c.path(m, "steps", "plain")) // absent at first
			return strings.Contains(string(events), mark)
		})
	}
}

// path names the file with a table's events, in the form "schema" or "plain".
func (c *capture) path(m mode, table, form string) string {
	return filepath.Join(c.folder, fmt.Sprintf("%s.public.%s.%s.jsonl", m, table, form))
}
