package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

// writer is an open sink. Each delivery is one transaction, which also moves the marker.
type writer struct {
	*sink
	env     plugins.SinkEnv
	pool    *pgxpool.Pool
	found   *table
	markers string // their table, quoted
	last    mark   // of the last delivery that was handed back
	arrived uint64 // the number of the last delivery that Open found in the table
	begin   string // starts a transaction
	buffer  []byte
}

func (s *sink) Open(ctx context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	last, err := decodeReceipt(env.Delivered, env.Receipt)
	if err != nil {
		return nil, err
	}
	pool, err := newPool(s.url, s.timeout)
	if err != nil {
		return nil, err
	}
	w := &writer{sink: s, env: env, pool: pool, last: last, begin: begin}
	if env.Confirm != nil {
		w.endReplacedRun(ctx)
	}
	err = w.transact(ctx, func(tx pgx.Tx) error {
		ctx, cancel := context.WithTimeout(ctx, s.timeout)
		defer cancel()
		return w.prepare(ctx, tx)
	})
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// begin starts a transaction that, whatever the server's settings, commits durably, checks
// constraints at each statement, and gives up its locks if the client vanishes.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET CONSTRAINTS ALL IMMEDIATE;
	SET LOCAL idle_in_transaction_session_timeout = '1min';
	SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'`

func (w *writer) transact(ctx context.Context, work func(pgx.Tx) error) error {
	var tx pgx.Tx
	err := w.withTimeout(ctx, func(ctx context.Context) (err error) {
		tx, err = w.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: w.begin})
		return err
	})
	if err != nil {
		return explain(w.pool, err)
	}
	if err = work(tx); err == nil {
		err = w.withTimeout(ctx, tx.Commit)
	} else {
		_ = w.withTimeout(ctx, tx.Rollback) // or else the connection is closed, which does the same
	}
	return explain(w.pool, err)
}

func (w *writer) withTimeout(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	return request(ctx)
}

// setUpLock is an advisory lock, "trident" in ASCII. Without it two sinks that create one table can both fail.
const setUpLock int64 = 0x74726964656e74

// prepare creates what is absent, and checks the rest. A refusal undoes it all.
func (w *writer) prepare(ctx context.Context, tx pgx.Tx) (err error) {
	if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1::bigint)", setUpLock); err != nil {
		return err
	}
	if w.found, err = ensure(ctx, tx, w.table, w.createStatement()); err != nil {
		return err
	}
	name := pgx.Identifier{w.found.schema, markerTable}
	w.markers = quote(name...)
	if _, err := ensure(ctx, tx, name, w.createMarkers()); err != nil {
		return err
	}
	if err := w.checkFit(ctx, tx); err != nil {
		return err
	}
	return w.reconcile(ctx, tx)
}

// ensure creates a table only if it is absent, since even IF NOT EXISTS needs the privilege.
func ensure(ctx context.Context, tx pgx.Tx, name pgx.Identifier, create string) (*table, error) {
	if t, err := describe(ctx, tx, name); t != nil || err != nil {
		return t, err
	}
	if _, err := tx.Exec(ctx, create); hasCode(err, insufficientPrivilege) {
		return nil, fmt.Errorf("%w\nhave the schema's owner run this, and grant you the table: %s", err, create)
	} else if err != nil {
		return nil, fmt.Errorf("creating table %s: %w", quote(name...), err)
	}
	t, err := describe(ctx, tx, name)
	if t == nil && err == nil {
		err = fmt.Errorf("table %s is not to be found after creating it; name its schema", quote(name...))
	}
	return t, err
}

// checkFit finds a missing column, index or privilege before any input is read.
func (w *writer) checkFit(ctx context.Context, tx pgx.Tx) error {
	layout, err := remote.NewLayout(w.fields, w.key)
	if err != nil {
		return err
	}
	to, err := w.found.targetFor(layout, "leave the field out with `project`, or")
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "EXPLAIN "+to.insert, arrays(tuple.NewChunk(w.fields).Columns, nil, to.all)...)
	if hasCode(err, noMatchingConstraint) {
		return to.missingIndex("change the key, or")
	}
	return err
}

// refresh reads the table's columns again, under a lock that keeps them as they are
// until the commit. EXPLAIN takes that lock on any kind of table or view, and needs no
// more privileges than the rows do.
func (w *writer) refresh(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, "EXPLAIN INSERT INTO "+w.found.name+" DEFAULT VALUES")
	if hasCode(err, undefinedTable) {
		return w.refuseReplaced()
	} else if err != nil {
		return err
	}
	current, err := describe(ctx, tx, pgx.Identifier{w.found.schema, w.table[len(w.table)-1]})
	if err != nil {
		return err
	} else if current == nil || current.oid != w.found.oid {
		return w.refuseReplaced()
	}
	w.found = current
	return nil
}

func (w *writer) Deliver(ctx context.Context, delivery plugins.Delivery) ([]byte, error) {
	next := w.last.after(delivery)
	if delivery.Number > w.arrived {
		err := w.transact(ctx, func(tx pgx.Tx) error {
			if due, err := w.advance(ctx, tx, next); !due || err != nil {
				return err
			}
			if err := w.withTimeout(ctx, func(ctx context.Context) error { return w.refresh(ctx, tx) }); err != nil {
				return err
			}
			return w.load(ctx, tx, delivery.Payload)
		})
		if err != nil {
			return nil, err
		}
	}
	w.last = next
	return next.receipt(), nil
}

func (w *writer) Close() error {
	closePool(w.pool)
	return nil
}
