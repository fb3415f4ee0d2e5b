package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// ownerComment marks a publication that a store created, whatever its name.
func ownerComment(storeID string) string {
	return "created by " + strings.TrimSuffix(storePrefix(storeID), "_")
}

// publish creates the session's publication, or keeps the tables of one that this store
// created up to date. It leaves any other publication alone.
func (s *source) publish(ctx context.Context) error {
	n := s.session
	var tables []string
	for _, t := range n.tables {
		tables = append(tables, t.name)
	}
	tables = slices.Compact(slices.Sorted(slices.Values(tables)))
	var statement string
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1::bigint)", setUpLock); err != nil {
			return err
		}
		var isOurs bool
		var listed []string
		err = tx.QueryRow(ctx, `
			SELECT coalesce(obj_description(p.oid, 'pg_publication') = $2, false), ARRAY(
				SELECT '"' || replace(n.nspname, '"', '""') || '"."' || replace(c.relname, '"', '""') || '"'
				FROM pg_publication_rel r JOIN pg_class c ON c.oid = r.prrelid JOIN pg_namespace n ON n.oid = c.relnamespace WHERE r.prpubid = p.oid)
			FROM pg_publication p WHERE pubname = $1`, n.publication, ownerComment(s.env.StoreID)).Scan(&isOurs, &listed)
		name := quote(n.publication)
		switch {
		case errors.Is(err, pgx.ErrNoRows) && s.env.Ephemeral && s.publication != "":
			return fmt.Errorf("there is no publication %s, and an --ephemeral run leaves none behind; take the key out, or run: CREATE PUBLICATION %[1]s FOR TABLE %s",
				name, strings.Join(tables, ", "))
		case errors.Is(err, pgx.ErrNoRows):
			statement = "CREATE PUBLICATION " + name + " FOR TABLE " + strings.Join(tables, ", ")
			_, err = tx.Exec(ctx, statement+"; COMMENT ON PUBLICATION "+name+" IS "+literal(ownerComment(s.env.StoreID)))
			return err
		case err != nil || !isOurs:
			return err
		case s.publication != "": // which other batch groups may read too
			tables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(tables, listed))))
		}
		if !slices.Equal(tables, slices.Sorted(slices.Values(listed))) {
			statement = "ALTER PUBLICATION " + name + " SET TABLE " + strings.Join(tables, ", ")
			_, err = tx.Exec(ctx, statement)
		}
		return err
	})
	switch {
	case !hasCode(err, insufficientPrivilege):
		return err
	case s.env.Ephemeral:
		return fmt.Errorf("%w\nset publication to tridentctl, and have the tables' owner run: CREATE PUBLICATION tridentctl FOR TABLE %s", err, strings.Join(tables, ", "))
	}
	return fmt.Errorf("%w\nhave the tables' owner, or a superuser, run: %s", err, statement)
}

// checkPublished makes sure that a publication gives every change to the table, and notes under which ids.
func (t *sourceTable) checkPublished(ctx context.Context, db querier, publication string) error {
	var allKinds bool
	err := db.QueryRow(ctx, "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate FROM pg_publication WHERE pubname = $1", publication).Scan(&allKinds)
	if errors.Is(err, pgx.ErrNoRows) {
		return errTableChanged // dropped this moment, and created again at the next try
	} else if err != nil {
		return err
	}
	alter := "ALTER PUBLICATION " + quote(publication)
	if !allKinds {
		return fmt.Errorf("publication %s leaves out some kinds of change; name another, or run: %s SET (publish = 'insert, update, delete, truncate')", quote(publication), alter)
	}
	// Row filters and column lists came with PostgreSQL 15, so their columns are read through JSON.
	rows, _ := db.Query(ctx, `
		SELECT c.oid, to_jsonb(p) ->> 'rowfilter' IS NULL AND coalesce(to_jsonb(p) -> 'attnames' ?& $3::text[], true)
		FROM pg_publication_tables p JOIN pg_namespace n ON n.nspname = p.schemaname JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, p.tablename)
		WHERE p.pubname = $1 AND c.oid = ANY ($2::oid[])`, publication, append([]uint32{t.oid}, t.leaves...), slices.Concat(t.from, t.key))
	var id uint32
	var whole bool
	_, err = pgx.ForEachRow(rows, []any{&id, &whole}, func() error {
		if !whole {
			return fmt.Errorf("publication %s leaves out rows or columns of table %s; name another, or run: %s DROP TABLE %[2]s; %[3]s ADD TABLE %[2]s",
				quote(publication), t.name, alter)
		}
		t.relations = append(t.relations, id)
		return nil
	})
	if err == nil && !slices.Contains(t.relations, t.oid) && len(t.relations) < len(t.leaves) {
		return fmt.Errorf("publication %s does not publish table %s under its own name; have its owner run: %s ADD TABLE %[2]s", quote(publication), t.name, alter)
	}
	return err
}
