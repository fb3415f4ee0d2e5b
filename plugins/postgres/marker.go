package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
)

// The marker table has a row for each sink of each store that writes into its schema.
const markerTable = "tridentctl_deliveries"

// A regclass follows a table through a rename, and through a dump and restore of the
// whole database, but not to a new table of the same name.
func (w *writer) createMarkers() string {
	return "CREATE TABLE IF NOT EXISTS " + w.markers + " (store_id text, sink text, table_name text NOT NULL, table_id regclass NOT NULL, " +
		"delivery bigint NOT NULL, checksum bigint NOT NULL, PRIMARY KEY (store_id, sink))"
}

const ownMarker = " WHERE store_id = $1 AND sink = $2"

// mark identifies a delivery. Its checksum covers the earlier ones too, so copies
// of a store that have gone different ways are told apart.
type mark struct{ number, checksum int64 }

func (m mark) after(delivery plugins.Delivery) mark {
	hash := xxh3.NewSeed(uint64(m.checksum))
	for _, part := range delivery.Payload {
		_, _ = hash.Write(part) // never fails
	}
	return mark{int64(delivery.Number), int64(hash.Sum64())}
}

// A receipt is this, then the checksum in 8 bytes, little-endian.
const receiptPrefix = "pg1"

func (m mark) receipt() []byte {
	return binary.LittleEndian.AppendUint64([]byte(receiptPrefix), uint64(m.checksum))
}

func decodeReceipt(delivered uint64, receipt []byte) (mark, error) {
	if delivered == 0 {
		return mark{}, nil
	}
	checksum, ours := strings.CutPrefix(string(receipt), receiptPrefix)
	if !ours || len(checksum) != 8 {
		return mark{}, errors.New("the store remembers this sink as another type, or was written by a newer tridentctl; give the sink a new name, and it gets the rows from here on")
	}
	return mark{int64(delivered), int64(binary.LittleEndian.Uint64([]byte(checksum)))}, nil
}

// marker is a sink's row in the marker table.
type marker struct {
	mark
	tableName string
	tableID   uint32
}

// readMarker returns nil if there is none. It waits for a transaction that a
// killed run or a lost connection may still be committing.
func (w *writer) readMarker(ctx context.Context, tx pgx.Tx) (*marker, error) {
	var m marker
	err := tx.QueryRow(ctx, "SELECT delivery, checksum, table_name, table_id::oid FROM "+w.markers+ownMarker+" FOR UPDATE",
		w.env.StoreID, w.env.Name).Scan(&m.number, &m.checksum, &m.tableName, &m.tableID)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return &m, err
}

// reconcile checks that the marker is of the last delivery or of one that is pending,
// and makes it this table's.
func (w *writer) reconcile(ctx context.Context, tx pgx.Tx) error {
	m, err := w.readMarker(ctx, tx)
	switch {
	case err != nil:
		return err
	case m == nil && w.last.number == 0:
		m = new(marker)
	case m == nil || !w.isKnown(m.mark):
		return w.refuseMarker(m)
	}
	w.arrived = uint64(m.number)
	if m.tableID != w.found.oid {
		if m.number > 0 && m.tableName == w.found.name {
			return w.refuseReplaced()
		}
		if err := w.takeOver(ctx, tx); err != nil {
			return err
		}
		if m.number > 0 && m.tableName != "" {
			w.env.Log.Warn("the sink's table has changed; earlier rows stay in the old one", "sink", w.env.Name, "old", m.tableName, "new", w.found.name)
		}
	}
	_, err = tx.Exec(ctx, "INSERT INTO "+w.markers+" (store_id, sink, table_name, table_id, delivery, checksum) VALUES ($1, $2, $3, $4::oid, 0, 0) "+
		"ON CONFLICT (store_id, sink) DO UPDATE SET table_name = excluded.table_name, table_id = excluded.table_id",
		w.env.StoreID, w.env.Name, w.found.name, w.found.oid)
	return err
}

// isKnown reports whether a mark is of the last delivery or of one that is pending.
func (w *writer) isKnown(found mark) bool {
	known := w.last
	for _, delivery := range w.env.Owed {
		if known.number < found.number {
			known = known.after(delivery)
		}
	}
	return known == found
}

// takeOver starts on a table that other stores may have written to. It removes the
// marker of this sink's name, so that the store which left it cannot go on unnoticed.
func (w *writer) takeOver(ctx context.Context, tx pgx.Tx) error {
	const others = " WHERE store_id <> $1 AND (table_name = $3 OR table_id = $4::oid)"
	var sameName, otherName, filled bool
	err := tx.QueryRow(ctx, "WITH removed AS (DELETE FROM "+w.markers+others+" AND sink = $2 RETURNING delivery) "+
		"SELECT EXISTS (SELECT FROM removed WHERE delivery > 0), EXISTS (SELECT FROM "+w.markers+others+" AND sink <> $2 AND delivery > 0)",
		w.env.StoreID, w.env.Name, w.found.name, w.found.oid).Scan(&sameName, &otherName)
	if err == nil && (sameName || otherName) {
		err = tx.QueryRow(ctx, "SELECT NOT has_table_privilege($1::oid, 'SELECT')", w.found.oid).Scan(&filled)
		if err == nil && !filled {
			err = tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+w.found.name+")").Scan(&filled)
		}
	}
	switch {
	case err != nil || !filled:
	case len(w.key) > 0:
		w.env.Log.Warn("the table holds rows from another state, which stay until their keys are written", "sink", w.env.Name, "table", w.found.name)
	case sameName:
		return w.refuseForeign()
	default:
		w.env.Log.Warn("the table holds rows from another state; if that read the same input, they will be there twice", "sink", w.env.Name, "table", w.found.name)
	}
	return err
}

// advance moves the marker on, and reports whether the delivery's rows are still to be written.
func (w *writer) advance(ctx context.Context, tx pgx.Tx, next mark) (due bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	moved, err := tx.Exec(ctx, "UPDATE "+w.markers+" SET delivery = $3, checksum = $4"+ownMarker+" AND delivery = $5 AND checksum = $6",
		w.env.StoreID, w.env.Name, next.number, next.checksum, w.last.number, w.last.checksum)
	if err != nil || moved.RowsAffected() == 1 {
		return true, err
	}
	m, err := w.readMarker(ctx, tx)
	if err == nil && (m == nil || m.mark != next) {
		err = w.refuseMarker(m)
	}
	return false, err
}

const rebuild = "only if the spouts can still read all their input: empty the table, and run `tridentctl state reset`, " +
	"which empties every state and gives every sink its rows again. Whatever came from input that is gone is lost"

func (w *writer) refuseMarker(m *marker) error {
	store, sink := literal(w.env.StoreID), literal(w.env.Name)
	agree := fmt.Sprintf(", run: UPDATE %s SET delivery = %d, checksum = %d WHERE store_id = %s AND sink = %s",
		w.markers, w.last.number, w.last.checksum, store, sink)
	switch {
	case m == nil:
		return w.refuse(fmt.Sprintf("should hold this state's deliveries up to number %d, but %s has no marker of them: "+
			"the database is another one or an old backup, or another state's sink of this name took the table over", w.last.number, w.markers),
			"use the database and the state that belong together", rebuild,
			fmt.Sprintf("to write only the rows from here on, run: %s; INSERT INTO %s VALUES (%s, %s, '', 0, %d, %d)",
				w.createMarkers(), w.markers, store, sink, w.last.number, w.last.checksum))
	case m.number < w.last.number:
		return w.refuse(fmt.Sprintf("holds only %d of this state's %d deliveries: the database was restored from a backup, or failed over to a replica that was behind",
			m.number, w.last.number), "restore the state from a backup of the same moment, if the spouts can still read the input since then", rebuild, "to go on without the lost rows"+agree)
	default:
		return w.refuse(fmt.Sprintf("holds deliveries, up to number %d, that this state did not make: the state is from a backup, or a copy of it has run", m.number),
			"use the state that made them", rebuild, "to go on, and write their rows again"+agree)
	}
}

func (w *writer) refuseReplaced() error {
	return w.refuse("was dropped or replaced after this state wrote to it",
		fmt.Sprintf("once the table has its rows, run: UPDATE %s SET table_id = table_name::regclass WHERE table_name = %s", w.markers, literal(w.found.name)),
		"set the sink's table to a new one, which gets the rows from here on", rebuild)
}

func (w *writer) refuseForeign() error {
	return w.refuse("holds rows that a sink of this name wrote from another state, as after `state reset` or an --ephemeral run, and they might be written again",
		"empty the table, which loses any row that the input no longer gives", "set the sink's table to a new one",
		"give the sink a new name, to add to the rows that are there, even if they are the same")
}

func (w *writer) refuse(problem string, ways ...string) error {
	return errors.New("table " + w.found.name + " " + problem + ". Nothing was written. Either:\n  - " + strings.Join(ways, "\n  - "))
}
