// Package results makes and reads the PostgreSQL tables in which a Flink job shows its results.
package results

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins/postgres"
	"tridentctl/topology/flink"
)

const connectTimeout = 10 * time.Second

// Database is the tables of one topology. It is to be closed.
type Database struct {
	pool   postgres.Pool
	tables []*flink.ResultTable
}

// Open connects to nothing yet.
func Open(url string, tables []*flink.ResultTable) (*Database, error) {
	pool, err := postgres.NewPool(strings.TrimSpace(url), connectTimeout)
	if err != nil {
		return nil, err
	}
	return &Database{pool, tables}, nil
}

// Close ends the connections.
func (d *Database) Close() { d.pool.Close() }

func (d *Database) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--results: %w", d.pool.Explain(err))
}

// Lock waits until no other process is starting a job of this topology.
func (d *Database) Lock(ctx context.Context) (unlock func(), err error) {
	// A transaction's lock also holds through a pooler.
	tx, err := d.pool.Begin(ctx)
	if err != nil {
		return nil, d.explain(err)
	}
	unlock = func() { _ = tx.Rollback(context.WithoutCancel(ctx)) } // a lost connection has no lock either
	if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", d.tables[0].Schema); err != nil {
		unlock()
		return nil, d.explain(err)
	}
	return unlock, nil
}

// selectLabel takes a table's name, and gives whether it exists and its comment.
const selectLabel = "SELECT to_regclass($1) IS NOT NULL, coalesce(obj_description(to_regclass($1), 'pg_class'), '')"

// Owner returns what all the tables are labelled with, or nothing if they differ or one is missing.
// It refuses a table that is someone else's.
func (d *Database) Owner(ctx context.Context) (string, error) {
	var common string
	for i, t := range d.tables {
		var exists bool
		var comment string
		if err := d.pool.QueryRow(ctx, selectLabel, t.Table).Scan(&exists, &comment); err != nil {
			return "", d.explain(err)
		}
		_, owner, isOurs := flink.ParseLabel(comment)
		switch {
		case exists && !isOurs:
			return "", errNotOurs(t)
		case i == 0:
			common = owner
		case owner != common:
			common = ""
		}
	}
	return common, nil
}

func errNotOurs(t *flink.ResultTable) error {
	return fmt.Errorf("the table %s lacks the comment that tridentctl gives its own; drop or rename it, or give the topology another name", t.Table)
}

// Replace makes all the tables anew, or none.
func (d *Database) Replace(ctx context.Context, owner string) error {
	var statements []string
	// IF NOT EXISTS would need the right to create a schema even if it is there.
	var hasSchema bool
	if err := d.pool.QueryRow(ctx, "SELECT to_regnamespace($1) IS NOT NULL", d.tables[0].Schema).Scan(&hasSchema); err != nil {
		return d.explain(err)
	}
	if !hasSchema {
		statements = append(statements, "CREATE SCHEMA "+d.tables[0].Schema)
	}
	for _, t := range d.tables {
		statements = append(statements, t.Replace(owner)...)
	}
	return d.execute(ctx, statements)
}

// Label gives all the tables another owner.
func (d *Database) Label(ctx context.Context, owner string) error {
	var statements []string
	for _, t := range d.tables {
		statements = append(statements, t.Label(owner))
	}
	return d.execute(ctx, statements)
}

// execute sends a batch, which is one transaction.
func (d *Database) execute(ctx context.Context, statements []string) error {
	var batch pgx.Batch
	for _, statement := range statements {
		batch.Queue(statement)
	}
	return d.explain(d.pool.SendBatch(ctx, &batch).Close())
}
