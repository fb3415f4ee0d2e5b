package postgres

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"
)

// A run with a replica marks its transactions with a shared advisory lock, which blocks nobody.
// Its keys are takeoverClass, "trid" in ASCII, and a hash of the store and the sink.
const takeoverClass = 0x74726964

const endTransactions = `SELECT pg_terminate_backend(pid) FROM pg_locks
	WHERE locktype = 'advisory' AND classid = %d AND objid = %d AND objsubid = 2
	AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

// endReplacedRun ends the transaction of a run that this one has replaced. If that run is only
// paused, it would keep the marker locked.
func (w *writer) endReplacedRun(ctx context.Context) {
	key := uint32(xxh3.HashString(w.env.StoreID+w.env.Name)) >> 1
	w.begin += fmt.Sprintf("; SELECT pg_advisory_xact_lock_shared(%d, %d)", takeoverClass, key)
	// If this is not allowed, deliveries wait for that transaction to end by itself.
	_ = w.withTimeout(ctx, func(ctx context.Context) error {
		_, err := w.pool.Exec(ctx, fmt.Sprintf(endTransactions, takeoverClass, key))
		return err
	})
}
