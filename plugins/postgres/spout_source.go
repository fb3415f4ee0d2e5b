package postgres

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"tridentctl/plugins"
	"tridentctl/plugins/postgres/internal/replication"
)

const (
	// quietInterval is the least time between commits that only move the slot on.
	quietInterval = time.Second
	// lagInterval is the least time between two measurements of the backlog.
	lagInterval = time.Second
)

// source reads the tables of the spouts that share a slot.
//
// The engine stores each table's rows and passes on only what changes. So whatever the
// log cannot express is mended in one way: the table is emptied and loaded again, in one batch.
type source struct {
	env               plugins.SharedEnv
	lifetime          context.Context
	members, others   []member
	slot, publication string // as the topology names them, or empty
	timeout           time.Duration
	pool              *pgxpool.Pool

	session *session // or nil
	// target is where the log ended when the run first connected.
	target replication.LSN
	// createdSlot is set once this run has created a slot that the topology names.
	createdSlot bool
	reloads     map[int]string    // why members must be loaded again, as the log has shown
	unconfirmed map[uint64]func() // by txid, what moves the slot on after the commit
	movedAt     time.Time

	emitted    replication.LSN
	logEnd     atomic.Uint64
	measuredAt time.Time
}

func (s *source) Emit(ctx context.Context, txid uint64, from []plugins.Position, limit plugins.Limit) ([]plugins.Emission, error) {
	positions := make([]position, len(from))
	for i, stored := range from {
		positions[i] = decodePosition(stored)
	}
	if s.session != nil && !slices.Equal(s.session.positions, positions) {
		s.disconnect()
	}
	emissions, err := s.emit(ctx, positions, limit)
	if err == nil {
		stream, lsn := s.session.stream, s.session.positions[0].LSN
		s.emitted, s.unconfirmed[txid] = lsn, func() { stream.Confirm(lsn) }
		return emissions, nil
	}
	s.disconnect()
	if reload, found := errors.AsType[*replication.ReloadError](err); found {
		s.reloads[reload.Table] = reload.Cause
	} else if !errors.Is(err, errTableChanged) && !errors.Is(err, replication.ErrPaused) {
		return nil, explain(s.pool, err)
	}
	return s.Emit(ctx, txid, from, limit) // no batch may commit without these spouts' snapshot
}

var errTableChanged = errors.New("a table has changed since it was described")

func (s *source) emit(ctx context.Context, from []position, limit plugins.Limit) ([]plugins.Emission, error) {
	if s.session == nil {
		s.session = new(session)
		if err := s.connect(ctx, from); err != nil {
			return nil, err
		}
	}
	n := s.session
	before := replication.LSN(math.MaxUint64)
	if s.env.Drain {
		before = s.target
	}
	batch, err := n.stream.Take(limit, before)
	if err != nil {
		return nil, err
	}
	if s.isWorthACommit(batch, from) {
		if err := s.checkUnchanged(ctx); err != nil {
			batch.Release()
			return nil, err
		}
		s.movedAt = time.Now()
		for i := range n.positions {
			n.positions[i].LSN = batch.End
		}
	}
	progress := plugins.CaughtUp
	if n.positions[0].LSN < s.target || batch.More && !s.env.Drain {
		progress = plugins.Ready
	}
	emissions := make([]plugins.Emission, len(n.tables))
	for i, t := range n.tables {
		emissions[i] = plugins.Emission{Pieces: n.snapshot.piecesOf(t), To: n.positions[i].encode(), Progress: progress}
		if batch.Blocks != nil {
			for _, block := range batch.Blocks[i] {
				emissions[i].Pieces = append(emissions[i].Pieces, logPiece{block, t})
			}
		}
	}
	n.snapshot.release()
	n.snapshot = nil
	clear(s.reloads)
	return emissions, nil
}

// isWorthACommit spares the store a commit for each change to tables that are not read.
func (s *source) isWorthACommit(batch replication.Batch, from []position) bool {
	at := s.session.positions[0].LSN
	switch {
	case batch.Bytes > 0, !slices.Equal(s.session.positions, from), slices.ContainsFunc(from, func(p position) bool { return p.LSN != at }):
		return true
	case at < s.target && s.target <= batch.End:
		return true
	}
	return at < batch.End && time.Since(s.movedAt) >= quietInterval
}

// checkUnchanged looks for what the log does not carry, such as a column whose type was
// altered or a partition that was dropped. Coming after the transactions have been
// received, it sees every such change that came before them.
func (s *source) checkUnchanged(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	for i, t := range s.session.tables {
		now, err := t.fingerprint(ctx, s.pool, s.session.publication)
		if err != nil {
			return err
		}
		if now != s.session.positions[i].Table {
			return errTableChanged
		}
	}
	return nil
}

func (s *source) Ack(txid uint64) {
	if confirm := s.unconfirmed[txid]; confirm != nil {
		confirm()
	}
	delete(s.unconfirmed, txid)
}

// Backlog gives the bytes of the server's log that were unread when it was last asked.
func (s *source) Backlog() plugins.Backlog {
	if s.emitted == 0 {
		return plugins.Backlog{}
	}
	if time.Since(s.measuredAt) >= lagInterval {
		s.measuredAt = time.Now()
		go func() {
			ctx, cancel := context.WithTimeout(s.lifetime, s.timeout)
			defer cancel()
			var end replication.LSN
			if s.pool.QueryRow(ctx, "SELECT pg_current_wal_flush_lsn()::text").Scan(&end) == nil { // Emit reports an outage
				s.logEnd.Store(uint64(end))
			}
		}()
	}
	return plugins.Backlog{Bytes: max(0, int64(s.logEnd.Load())-int64(s.emitted))}
}

func (s *source) Close() error {
	s.disconnect()
	closePool(s.pool)
	return nil
}
