package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
	"tridentctl/plugins/postgres/internal/replication"
)

// temporaryPrefix, and the process id of a replication connection, name what is of use only while that lasts.
const temporaryPrefix = "tridentctl_temporary_"

// storePrefix starts the names that a store gives its slots and publications.
func storePrefix(storeID string) string {
	return fmt.Sprintf("tridentctl_%016x_", xxh3.HashString(storeID))
}

// defaultName is that of the slot and the publication that are named after a spout.
func (s *source) defaultName(m member) string {
	return fmt.Sprintf("%s%016x", storePrefix(s.env.StoreID), xxh3.HashString(m.spoutName))
}

// chooseNames keeps the slot that is named after a member, if one is in use. So when an
// edit splits a batch group, exactly one of the parts goes on with the old slot.
func (s *source) chooseNames(from []position, pid uint32) (slot, publication string) {
	if s.env.Ephemeral {
		name := fmt.Sprint(temporaryPrefix, pid)
		return name, cmp.Or(s.publication, name)
	}
	if s.slot != "" {
		return s.slot, cmp.Or(s.publication, s.defaultName(member{spoutName: "slot " + s.slot}))
	}
	name := s.defaultName(s.members[0])
	for i, m := range slices.Backward(s.members) {
		if from[i].Slot == s.defaultName(m) {
			name = from[i].Slot
		}
	}
	return name, cmp.Or(s.publication, name)
}

// slotState is a row of pg_replication_slots.
type slotState struct {
	Usable, Active, Lost bool
	Confirmed            replication.LSN
}

// readSlot returns nil if there is no such slot. It gives a reader that has just gone some time to let go.
func (s *source) readSlot(ctx context.Context, name string) (*slotState, error) {
	const patience, pause = 2 * time.Second, 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, s.timeout+patience)
	defer cancel()
	for start := time.Now(); ; time.Sleep(pause) {
		rows, _ := s.pool.Query(ctx, `
			SELECT coalesce(plugin = 'pgoutput' AND database = current_database(), false), active,
				coalesce(wal_status = 'lost', true), coalesce(confirmed_flush_lsn, '0/0')::text
			FROM pg_replication_slots WHERE slot_name = $1`, name)
		slot, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[slotState])
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, nil
		} else if err != nil || !slot.Active || time.Since(start) > patience {
			return slot, err
		}
	}
}

// ensureSlot creates the session's slot if it is absent, and returns the first LSN that it can give.
func (s *source) ensureSlot(ctx context.Context, from []position) (replication.LSN, error) {
	n := s.session
	wasRead := !s.env.Ephemeral && slices.ContainsFunc(from, func(p position) bool { return p.Slot == n.slot })
	if s.env.Confirm != nil && s.emitted == 0 && (wasRead || s.slot == "") {
		if err := s.endReplacedReader(ctx, n.slot); err != nil {
			return 0, err
		}
	}
	slot, err := s.readSlot(ctx, n.slot)
	if err != nil {
		return 0, err
	}
	const thenReload = "The next run loads the tables again, and passes on the difference, once you run: "
	create := "SELECT pg_create_logical_replication_slot(" + literal(n.slot) + ", 'pgoutput')"
	switch {
	case slot == nil && wasRead:
		return 0, fmt.Errorf("replication slot %s is gone, with the changes that it held: it was dropped, or the server is another one. %s%s", n.slot, thenReload, create)
	case slot == nil:
		_, lsn, err := s.createSlot(ctx, n.conn, n.slot, pglogrepl.CreateReplicationSlotOptions{Temporary: s.env.Ephemeral, SnapshotAction: "NOEXPORT_SNAPSHOT"})
		s.createdSlot = s.createdSlot || err == nil && n.slot == s.slot
		return lsn, err
	case !slot.Usable:
		return 0, fmt.Errorf("replication slot %s is not a pgoutput slot of this database; set slot to another name, and the run creates it", n.slot)
	case slot.Active:
		return 0, plugins.Temporary(fmt.Errorf("replication slot %s is in use by another reader", n.slot))
	case slot.Lost:
		return 0, fmt.Errorf("replication slot %s is lost: the server removed log that it held, as it does past max_slot_wal_keep_size. %s%s; %s",
			n.slot, thenReload, dropSlotStatement(n.slot), create)
	}
	return slot.Confirmed, nil
}

func dropSlotStatement(name string) string {
	return "SELECT pg_drop_replication_slot(" + literal(name) + ")"
}

// createSlot returns the name of the slot's snapshot, if that is exported, and its LSN. It has
// no timeout, since the server first waits for every transaction that is writing.
func (s *source) createSlot(ctx context.Context, conn *pgconn.PgConn, name string, options pglogrepl.CreateReplicationSlotOptions) (string, replication.LSN, error) {
	slow := time.AfterFunc(min(s.timeout, 10*time.Second), func() {
		s.env.Log.Warn("waiting for the server's open transactions to end; pg_stat_activity lists them", "spout", s.members[0].spoutName)
	})
	defer slow.Stop()
	created, err := pglogrepl.CreateReplicationSlot(ctx, conn, quote(name), "pgoutput", options)
	if hasCode(err, configurationLimitExceeded) {
		return "", 0, errors.New("the server has no free replication slot, and a snapshot needs a second one for a moment; drop one that is unused, " +
			"or restart the server after you raise the limit, as with: ALTER SYSTEM SET max_replication_slots = 20")
	} else if err != nil {
		return "", 0, err
	}
	lsn, err := pglogrepl.ParseLSN(created.ConsistentPoint)
	return created.SnapshotName, lsn, err
}

// dropUnused drops what this store made for spouts that an edit has removed, renamed or brought
// into one group, and what killed --ephemeral runs left. An unread slot would fill the server's disk.
func (s *source) dropUnused(ctx context.Context, from []position) {
	inUse := []string{s.session.slot, s.session.publication}
	for _, other := range s.others {
		inUse = append(inUse, s.defaultName(other), other.slot, s.defaultName(member{spoutName: "slot " + other.slot}))
	}
	var created []string
	for _, p := range from {
		if p.CreatedSlot {
			created = append(created, p.Slot)
		}
	}
	if err := (leftovers{prefix: storePrefix(s.env.StoreID), slots: created, keep: inUse}).drop(ctx, s.pool, s.env.Log.Info); err != nil {
		s.env.Log.Warn("cannot drop a slot or a publication that is no longer used", "error", err)
	}
}

// leftovers picks slots and publications to drop.
type leftovers struct {
	prefix  string   // of names
	slots   []string // others, by name
	comment string   // of other publications, or empty
	keep    []string
}

func (l leftovers) drop(ctx context.Context, pool *pgxpool.Pool, report func(string, ...any)) error {
	rows, _ := pool.Query(ctx, `
		SELECT 'replication slot ' || slot_name, format('SELECT pg_drop_replication_slot(%L)', slot_name) FROM pg_replication_slots
		WHERE database = current_database() AND (starts_with(slot_name, $1) OR slot_name = ANY ($2::text[])) AND slot_name <> ALL (coalesce($4::text[], '{}'))
		UNION ALL
		SELECT 'publication ' || pubname, format('DROP PUBLICATION IF EXISTS %I', pubname) FROM pg_publication
		WHERE pg_has_role(pubowner, 'USAGE') AND pubname <> ALL (coalesce($4::text[], '{}')) AND (
			starts_with(pubname, $1) OR obj_description(oid, 'pg_publication') = $3
			OR starts_with(pubname, $5) AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE $5 || pid = pubname))`,
		l.prefix, l.slots, l.comment, l.keep, temporaryPrefix)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ What, Statement string }])
	for _, f := range found {
		switch _, failure := pool.Exec(ctx, f.Statement); {
		case failure == nil:
			report("dropped " + f.What)
		case !hasCode(failure, undefinedObject): // another batch group may have been first
			err = errors.Join(err, fmt.Errorf("%s: %w", f.What, failure))
		}
	}
	return err
}

// Reset drops the slots and the publications that the store's runs created.
func (s *spout) Reset(ctx context.Context, env plugins.ResetEnv) error {
	l := leftovers{prefix: storePrefix(env.StoreID), comment: ownerComment(env.StoreID)}
	which := "starts_with(slot_name, " + literal(l.prefix) + ")"
	if p := decodePosition(env.Position); p.CreatedSlot {
		l.slots, which = []string{p.Slot}, which+" OR slot_name = "+literal(p.Slot)
	}
	pool, err := newPool(s.url, s.timeout)
	if s.url == "" { // pgx would fall back on a server of its own choosing
		err = errors.New("its url is not known")
	}
	if err == nil {
		defer closePool(pool)
		ctx, cancel := context.WithTimeout(ctx, s.timeout)
		defer cancel()
		err = l.drop(ctx, pool, env.Log.Info)
	}
	if err != nil {
		return fmt.Errorf("%w\na slot that is left keeps the server's log until its disk is full, so in that database run: "+
			"SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE %s", oneLine{err}, which)
	}
	return nil
}
