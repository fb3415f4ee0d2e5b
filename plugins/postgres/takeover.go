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

// endReplacedReader frees one of the store's slots from a run that this one has replaced. If that run
// is paused or its machine is gone, the server would notice only after the spout's timeout.
func (s *source) endReplacedReader(ctx context.Context, slot string) error {
	var pid int32
	err := s.withTimeout(ctx, func(ctx context.Context) error {
		return s.pool.QueryRow(ctx, "SELECT coalesce(max(active_pid), 0) FROM pg_replication_slots WHERE slot_name = $1", slot).Scan(&pid)
	})
	if err != nil || pid == 0 {
		return err
	}
	// The reader was found first, so it cannot be this run's own successor.
	if err := s.env.Confirm(); err != nil {
		return err
	}
	// If this is not allowed, the spout waits for that timeout.
	_ = s.withTimeout(ctx, func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = $1 AND active_pid = $2::int", slot, pid)
		return err
	})
	return nil
}
