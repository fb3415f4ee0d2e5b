package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"tridentctl/plugins"
	"tridentctl/plugins/postgres/internal/replication"
)

const (
	// rangeBytes is about how much of a table one piece copies.
	rangeBytes = 16 << 20
	// mostCopiers bounds the connections that a snapshot takes from the server.
	mostCopiers = 4
)

// snapshot is some tables as they were at one point in the log. Each of its pieces copies
// a range of pages while it is decoded, so the server and the engine work side by side.
type snapshot struct {
	lsn      replication.LSN
	lifetime context.Context
	timeout  time.Duration
	pieces   map[*sourceTable][]plugins.Piece
	conns    []*pgconn.PgConn
	idle     chan *pgconn.PgConn
	users    atomic.Int64 // the session, and the pieces that were handed out
	// failure is the first of a COPY. It spoils its connection, so the errors of later pieces would only hide it.
	failure atomic.Pointer[error]
}

// takeSnapshot gets its snapshot from a temporary slot, since only a new slot gives one
// together with its LSN. The lasting slot is older, and so can give the log from there.
func (s *source) takeSnapshot(ctx context.Context, tables []*sourceTable) (*snapshot, error) {
	exporter, err := s.dialReplication(ctx)
	if err != nil {
		return nil, err
	}
	defer hangUp(exporter)
	name, lsn, err := s.createSlot(ctx, exporter, fmt.Sprint(temporaryPrefix, exporter.PID()),
		pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT"})
	if err != nil {
		return nil, err
	}
	p := &snapshot{lsn: lsn, lifetime: s.lifetime, timeout: s.timeout, pieces: map[*sourceTable][]plugins.Piece{}, idle: make(chan *pgconn.PgConn, mostCopiers)}
	p.users.Store(1)
	if err := s.withTimeout(ctx, func(ctx context.Context) error { return p.open(ctx, s, name, tables) }); err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

// open makes all the connections at once. One that asked for its locks later could queue
// behind an ALTER TABLE that waits for the others, a deadlock that the server cannot see.
func (p *snapshot) open(ctx context.Context, s *source, name string, tables []*sourceTable) error {
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT " + literal(name) +
		"; LOCK TABLE " + join(len(tables), ", ", func(i int) string { return tables[i].name }) + " IN ACCESS SHARE MODE"
	addConnection := func() error {
		conn, err := s.dial(ctx, map[string]string{"row_security": "off", "enable_seqscan": "off", "jit": "off", "max_parallel_workers_per_gather": "0"})
		if err != nil {
			return err
		}
		p.conns = append(p.conns, conn)
		p.idle <- conn
		return conn.Exec(ctx, begin).Close()
	}
	if err := addConnection(); err != nil {
		return err
	}
	ranges := 0
	for _, t := range tables {
		if err := p.divide(ctx, t); err != nil {
			return err
		}
		ranges += len(p.pieces[t])
	}
	for len(p.conns) < min(ranges, mostCopiers, runtime.GOMAXPROCS(0)) {
		if err := addConnection(); err != nil {
			return err
		}
	}
	return nil
}

// divide cuts a table into ranges of pages. A range covers those pages of every partition.
func (p *snapshot) divide(ctx context.Context, t *sourceTable) error {
	leaves := "'{" + join(len(t.leaves), ",", func(i int) string { return fmt.Sprint(t.leaves[i]) }) + "}'::oid[]"
	// pg_class is read as of the snapshot, and the functions tell the present.
	result := p.conns[0].ExecParams(ctx, `
		SELECT count(*) FILTER (WHERE relfilenode IS DISTINCT FROM pg_relation_filenode(oid)), coalesce(sum(pg_relation_size(oid)), 0),
			coalesce(max(pg_relation_size(oid)), 0) / current_setting('block_size')::int
		FROM pg_class WHERE oid = ANY (`+leaves+`)`, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return result.Err
	}
	var rewritten, bytes, pages int
	for i, number := range []*int{&rewritten, &bytes, &pages} {
		var err error
		if *number, err = strconv.Atoi(string(result.Rows[0][i])); err != nil {
			return err
		}
	}
	if rewritten > 0 { // by TRUNCATE or ALTER TABLE before the lock, and to an older snapshot it now looks empty
		return errTableChanged
	}
	var selected []string // in the order of the fields, which costs the server least if it is the table's
	for _, column := range slices.Concat(t.from, t.key) {
		if !slices.Contains(selected, column) {
			selected = append(selected, column)
		}
	}
	query := "SELECT " + join(len(selected), ", ", func(i int) string { return quote(selected[i]) }) + " FROM " + t.name + " WHERE "
	if !slices.Contains(t.leaves, t.oid) { // the lock does not keep a partition from being attached
		query += "tableoid = ANY (" + leaves + ") AND "
	}
	count := 1 + bytes/rangeBytes
	for i := range count {
		pageRange := fmt.Sprintf("ctid >= '(%d,0)' AND ctid < '(%d,0)'", pages*i/count, pages*(i+1)/count)
		p.pieces[t] = append(p.pieces[t], &copyPiece{p, t, "COPY (" + query + pageRange + ") TO STDOUT", selected, bytes / count, i == 0})
	}
	return nil
}

// piecesOf hands out the pieces that replace a table's rows. A nil snapshot has none.
func (p *snapshot) piecesOf(t *sourceTable) []plugins.Piece {
	if p == nil {
		return nil
	}
	p.users.Add(int64(len(p.pieces[t])))
	return p.pieces[t]
}

// release ends one use of the snapshot, which may be nil. The last closes its connections.
func (p *snapshot) release() {
	if p == nil {
		return
	}
	if left := p.users.Add(-1); left == 0 {
		for _, conn := range p.conns {
			hangUp(conn)
		}
	}
}

// copyPiece is a range of a table's pages.
type copyPiece struct {
	snapshot  *snapshot
	table     *sourceTable
	statement string
	selected  []string // the statement's columns
	size      int
	first     bool // so it begins by removing the stored rows
}

func (c *copyPiece) Size() int { return c.size }
func (c *copyPiece) Release()  { c.snapshot.release() }

func (c *copyPiece) Decode(out plugins.Collector) error {
	p := c.snapshot
	conn := <-p.idle
	defer func() { p.idle <- conn }()
	ctx, cancel := context.WithCancelCause(p.lifetime)
	defer cancel(nil)
	silence := time.AfterFunc(p.timeout, func() { cancel(os.ErrDeadlineExceeded) })
	defer silence.Stop()
	changes := newChangeWriter(c.table, out)
	changes.changes.Distinct = true
	if c.first {
		if err := errors.Join(changes.add(&replication.Change{Kind: plugins.Truncate}), changes.flush()); err != nil {
			return err
		}
	}
	rows := newCopyReader(changes, c.selected, func() { silence.Reset(p.timeout) })
	_, err := conn.CopyTo(ctx, rows, c.statement)
	switch {
	case rows.err != nil:
		return rows.err
	case err == nil:
		return rows.flush()
	case errors.Is(err, context.Canceled):
		err = context.Cause(ctx)
	}
	p.failure.CompareAndSwap(nil, new(classify(fmt.Errorf("copying table %s: %w", c.table.name, err))))
	return *p.failure.Load()
}
