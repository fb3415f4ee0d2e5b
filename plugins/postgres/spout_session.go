package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"tridentctl/plugins/postgres/internal/replication"
)

// session is one replication connection, and what was found when it was made.
type session struct {
	conn              *pgconn.PgConn
	slot, publication string
	tables            []*sourceTable // for each member
	positions         []position     // for each member, after what has been emitted
	snapshot          *snapshot      // until it is emitted, if any table needs one
	stream            *replication.Stream
}

// connect fills in the session, so that its first batch follows these positions.
func (s *source) connect(ctx context.Context, from []position) (err error) {
	n := s.session
	if s.env.Confirm != nil { // or a run that has been replaced would undo its successor's edits, or take its slot
		if err := s.env.Confirm(); err != nil {
			return err
		}
	}
	if err := s.withTimeout(ctx, func(ctx context.Context) error { return s.prepareServer(ctx, from) }); err != nil {
		return err
	}
	first, err := s.ensureSlot(ctx, from)
	if err != nil {
		return err
	}
	if err := s.withTimeout(ctx, s.describeTables); err != nil {
		return err
	}
	var system pglogrepl.IdentifySystemResult
	if err := s.withTimeout(ctx, func(ctx context.Context) (err error) {
		system, err = pglogrepl.IdentifySystem(ctx, n.conn)
		return err
	}); err != nil {
		return err
	}
	created := s.createdSlot || slices.ContainsFunc(from, func(p position) bool { return p.Slot == n.slot && p.CreatedSlot })
	var stale []*sourceTable
	for i, t := range n.tables {
		now := position{n.slot, created, fmt.Sprint(system.SystemID, "/", system.Timeline), t.described, t.definition, from[i].LSN}
		n.positions = append(n.positions, now)
		if why := cmp.Or(s.reloads[i], from[i].whyReload(now, first, system.XLogPos)); why != "" {
			stale = append(stale, t)
			if from[i].LSN != 0 {
				s.env.Log.Warn("loading a table again, since "+why, "spout", t.spoutName, "table", t.name)
			}
		}
	}
	if len(stale) > 0 {
		if n.snapshot, err = s.takeSnapshot(ctx, stale); err != nil {
			return err
		}
	}
	return s.startStream(ctx, stale)
}

func (s *source) withTimeout(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return request(ctx)
}

// prepareServer checks the server and the tables before it creates anything, and then publishes the tables.
func (s *source) prepareServer(ctx context.Context, from []position) (err error) {
	n := s.session
	if err := s.checkServer(ctx); err != nil {
		return err
	}
	for _, m := range s.members {
		t, err := inspect(ctx, s.pool, m)
		if err != nil {
			return err
		}
		n.tables = append(n.tables, t)
	}
	if n.conn, err = s.dialReplication(ctx); err != nil {
		return err
	}
	n.slot, n.publication = s.chooseNames(from, n.conn.PID())
	s.dropUnused(ctx, from)
	if err := s.publish(ctx); err != nil {
		return err
	}
	for _, t := range n.tables {
		if err := t.checkPublished(ctx, s.pool, n.publication); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) checkServer(ctx context.Context) error {
	const oldest = 14 // the first to scan a range of ctids
	var level string
	var version int
	var standby bool
	err := s.pool.QueryRow(ctx, "SELECT current_setting('wal_level'), current_setting('server_version_num')::int / 10000, pg_is_in_recovery()").
		Scan(&level, &version, &standby)
	switch {
	case err != nil:
		return err
	case version < oldest:
		return fmt.Errorf("the server is PostgreSQL %d, and the spout needs %d or later", version, oldest)
	case standby:
		return fmt.Errorf("the url must lead to the primary: %w", pgconn.ErrStandbyConnection)
	case level != "logical":
		return fmt.Errorf("the server's wal_level is %s; restart it after you run: ALTER SYSTEM SET wal_level = logical", level)
	case s.target != 0:
		return nil
	}
	// Only flushed log is sent. Taking a transaction id makes a commit, which has the rest flushed soon.
	return s.pool.QueryRow(ctx, "SELECT lsn::text, CASE WHEN lsn > pg_current_wal_flush_lsn() THEN pg_current_xact_id() END "+
		"FROM pg_current_wal_insert_lsn() AS lsn").Scan(&s.target, nil)
}

// describeTables describes the tables again, now that they are published. Each fingerprint comes
// first, so that a change which the description misses is noticed before the next batch.
func (s *source) describeTables(ctx context.Context) error {
	n := s.session
	for i, m := range s.members {
		fingerprint, err := m.fingerprint(ctx, s.pool, n.publication)
		if err != nil {
			return err
		}
		t, err := inspect(ctx, s.pool, m)
		if err != nil {
			return err
		}
		if err := t.checkPublished(ctx, s.pool, n.publication); err != nil {
			return err
		}
		t.described, n.tables[i] = fingerprint, t
	}
	return nil
}

func (s *source) startStream(ctx context.Context, stale []*sourceTable) (err error) {
	n := s.session
	options := replication.Options{
		Slot: n.slot, Publication: n.publication, Temporary: s.env.Ephemeral, Timeout: s.timeout, Wake: s.env.Wake, Target: s.target,
	}
	for i, t := range n.tables {
		if slices.Contains(stale, t) {
			n.positions[i].LSN = n.snapshot.lsn
		}
		options.Tables = append(options.Tables, replication.Table{Columns: t.from, Key: t.key, Relations: t.relations, Since: n.positions[i].LSN})
	}
	n.stream, err = replication.Start(ctx, n.conn, options)
	return err
}

// textSettings fix how the server writes values, so that a key's text is the same in
// a snapshot and in the log, and in every run.
var textSettings = map[string]string{
	"datestyle": "ISO", "timezone": "UTC", "intervalstyle": "postgres", "extra_float_digits": "3", "bytea_output": "hex", "lc_monetary": "C",
	"statement_timeout": "0", "idle_in_transaction_session_timeout": "0", "idle_session_timeout": "0",
}

// dial makes a connection outside the pool, with textSettings and some more.
func (s *source) dial(ctx context.Context, settings map[string]string) (*pgconn.PgConn, error) {
	config := &s.pool.Config().ConnConfig.Config // a copy
	maps.DeleteFunc(config.RuntimeParams, func(name, _ string) bool { return textSettings[strings.ToLower(name)] != "" })
	maps.Copy(config.RuntimeParams, textSettings)
	maps.Copy(config.RuntimeParams, settings)
	return pgconn.ConnectConfig(ctx, config)
}

func (s *source) dialReplication(ctx context.Context) (*pgconn.PgConn, error) {
	conn, err := s.dial(ctx, map[string]string{"replication": "database", "wal_sender_timeout": strconv.FormatInt(s.timeout.Milliseconds(), 10)})
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case hasCode(err, insufficientPrivilege):
		return nil, fmt.Errorf("%s; have a superuser run: ALTER ROLE %s REPLICATION", refusal.Message, quote(s.pool.Config().ConnConfig.User))
	case refused && strings.HasPrefix(refusal.Message, "unsupported startup parameter"):
		return nil, fmt.Errorf("%s; the spout's url must lead to the server itself, not to a pooler", refusal.Message)
	}
	return conn, err
}

const (
	// closeTime bounds the closing of a connection.
	closeTime = time.Second
	// dropTime bounds the dropping of a temporary publication, which may need a new connection and a commit.
	dropTime = 10 * time.Second
)

// hangUp closes a connection, which may be nil or closed already.
func hangUp(conn *pgconn.PgConn) {
	if conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed whatever the error
}

func (s *source) disconnect() {
	n := s.session
	if n == nil {
		return
	}
	s.session = nil
	if n.stream != nil {
		n.stream.Close()
	}
	hangUp(n.conn)
	n.snapshot.release()
	if strings.HasPrefix(n.publication, temporaryPrefix) {
		ctx, cancel := context.WithTimeout(context.Background(), min(s.timeout, dropTime))
		defer cancel()
		_, _ = s.pool.Exec(ctx, "DROP PUBLICATION IF EXISTS "+quote(n.publication)) // or else the next run does
	}
}
