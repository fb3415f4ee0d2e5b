package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"tridentctl/plugins/tuple"
)

// sourceTable is what the catalogue says of a spout's table.
type sourceTable struct {
	member
	*table
	sources   []column // of each field
	key       []string // the columns of the primary key
	leaves    []uint32 // the table or, if it is partitioned, the partitions that hold rows
	relations []uint32 // the ids under which the publication gives its changes
	described string   // the fingerprint from just before all this was read
}

// inspect describes a spout's table, and refuses one whose changes cannot be followed.
func inspect(ctx context.Context, pool *pgxpool.Pool, m member) (*sourceTable, error) {
	t := &sourceTable{member: m}
	if err := t.describe(ctx, pool); err != nil {
		return nil, fmt.Errorf("the table of spout %q: %w", m.spoutName, err)
	}
	return t, nil
}

func (t *sourceTable) describe(ctx context.Context, pool *pgxpool.Pool) (err error) {
	name, user := t.tableName, quote(pool.Config().ConnConfig.User)
	t.table, err = describe(ctx, pool, name)
	switch {
	case hasCode(err, insufficientPrivilege):
		return fmt.Errorf("%w; have its owner run: GRANT USAGE ON SCHEMA %s TO %s", err, quote(name[0]), user)
	case err != nil:
		return err
	case t.table == nil:
		return fmt.Errorf("there is no table %s; upper and lower case count", quote(name...))
	}
	var wanted tuple.Schema
	for _, column := range t.from {
		wanted = append(wanted, tuple.Field{Name: column})
	}
	if t.sources, _, err = t.columnsFor(wanted); err != nil {
		return err
	}
	if err := t.readPartitions(ctx, pool); err != nil {
		return err
	}
	return t.readKey(ctx, pool, user)
}

// tableTree is a table, given by its quoted name as $1, with all that inherit from it.
const tableTree = `WITH RECURSIVE tree (id) AS (SELECT to_regclass($1)::oid UNION ALL SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id)`

// hasUsableIdentity holds for the pg_class row c if its updates and deletes are logged with the primary key.
const hasUsableIdentity = `(c.relreplident IN ('d', 'f') OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indisreplident))`

// readPartitions must come before publishing: the server refuses updates to a published table that has no replica identity.
func (t *sourceTable) readPartitions(ctx context.Context, db querier) error {
	rows, _ := db.Query(ctx, tableTree+`
		SELECT c.oid, c.oid::regclass::text, c.relkind::text, c.relpersistence = 'p', c.relispartition, `+hasUsableIdentity+`
		FROM tree JOIN pg_class c ON c.oid = id ORDER BY c.oid`, t.name)
	var id uint32
	var name, kind string
	var logged, isPartition, hasIdentity bool
	_, err := pgx.ForEachRow(rows, []any{&id, &name, &kind, &logged, &isPartition, &hasIdentity}, func() error {
		switch {
		case kind != "r" && kind != "p":
			return fmt.Errorf("%s is not an ordinary table, so its changes are not in the log; read the tables behind it, and join them in the topology", name)
		case id != t.oid && !isPartition:
			return fmt.Errorf("%s inherits from it, so its primary key does not identify a row; give each child table a spout, and merge them", name)
		case !logged:
			return fmt.Errorf("%s is not logged; have its owner run: ALTER TABLE %[1]s SET LOGGED", name)
		case !hasIdentity:
			return fmt.Errorf("the replica identity of %s is not its primary key; have its owner run: ALTER TABLE %[1]s REPLICA IDENTITY DEFAULT", name)
		case kind == "r":
			t.leaves = append(t.leaves, id)
		}
		return nil
	})
	return err
}

func (t *sourceTable) readKey(ctx context.Context, db querier, user string) error {
	var generated []string
	var constraint string
	var deferrable, readable, filtered bool
	err := db.QueryRow(ctx, `
		SELECT ARRAY(SELECT attname::text FROM unnest(k.conkey) WITH ORDINALITY AS u (num, n) JOIN pg_attribute ON (attrelid, attnum) = (c.oid, num) ORDER BY n),
			ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> ''),
			coalesce(k.conname, ''), coalesce(k.condeferrable, false), has_table_privilege(c.oid, 'SELECT'), row_security_active(c.oid)
		FROM pg_class c LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p' WHERE c.oid = $1`, t.oid).
		Scan(&t.key, &generated, &constraint, &deferrable, &readable, &filtered)
	name := t.name
	computed := slices.IndexFunc(generated, func(column string) bool { return slices.Contains(t.from, column) || slices.Contains(t.key, column) })
	switch {
	case err != nil:
		return err
	case len(t.key) == 0:
		return fmt.Errorf("%s has no primary key; with the columns that identify a row, have its owner run: ALTER TABLE %[1]s ADD PRIMARY KEY (%s)", name, t.likelyKey())
	case deferrable:
		return fmt.Errorf("the primary key of %s is deferrable, so it cannot identify a row in the log; have its owner run: ALTER TABLE %[1]s DROP CONSTRAINT %s, ADD PRIMARY KEY (%s)",
			name, quote(constraint), join(len(t.key), ", ", func(i int) string { return quote(t.key[i]) }))
	case computed >= 0:
		return fmt.Errorf("column %s of %s is generated, so it is not in the log; read the columns that it is made from, and compute it with `each`", quote(generated[computed]), name)
	case !readable:
		return fmt.Errorf("the user may not read %s; have its owner run: GRANT SELECT ON %[1]s TO %s", name, user)
	case filtered:
		return fmt.Errorf("row security hides rows of %s from the snapshot, but not from the log; have a superuser run: ALTER ROLE %s BYPASSRLS", name, user)
	}
	return nil
}

func (t *sourceTable) likelyKey() string {
	if id, found := t.columns["id"]; found {
		return id.name
	}
	return t.sources[0].name
}

// fingerprintQuery digests what can change a table's rows, or what is published of them, with no
// trace in the stream. A catalogue row's xmin changes whenever the row does, so it also shows an
// ALTER ... USING that keeps the type, and a change that was undone.
//
// A table's new file shows two things. A publication that gives a partition's changes as its
// parent's leaves out TRUNCATE. And unless a publication lists the table itself, it may be unlogged for a while.
const fingerprintQuery = tableTree + `,
	publication AS (SELECT oid, xmin, pubviaroot FROM pg_publication WHERE pubname = $3)
	SELECT md5(concat_ws('/',
		(SELECT concat_ws(',', oid, xmin) FROM publication),
		(SELECT string_agg(objid::text, ',' ORDER BY objid) FROM pg_depend, publication p
			WHERE (refclassid, refobjid, classid) = ('pg_publication'::regclass, p.oid, to_regclass('pg_catalog.pg_publication_namespace'))),
		(SELECT string_agg(r.oid::text, ',' ORDER BY r.oid) FROM pg_publication_rel r, publication p, pg_partition_ancestors(to_regclass($1))
			WHERE (r.prrelid, r.prpubid) = (relid, p.oid)),
		(SELECT string_agg(concat_ws(',', c.oid, c.relnamespace, c.relpersistence, ` + hasUsableIdentity + `,
			(SELECT min(xmin::text) FROM pg_inherits WHERE inhrelid = c.oid),
			r.oid, CASE WHEN r.oid IS NULL OR p.pubviaroot AND c.relispartition THEN c.relfilenode END), ';' ORDER BY c.oid)
			FROM tree JOIN pg_class c ON c.oid = id LEFT JOIN publication p ON true LEFT JOIN pg_publication_rel r ON (r.prrelid, r.prpubid) = (c.oid, p.oid)),
		(SELECT string_agg(concat_ws(',', k.oid, a.attnum, a.xmin,
			(SELECT string_agg(enumlabel, ',' ORDER BY oid) FROM pg_enum WHERE enumtypid IN (t.oid, t.typelem, t.typbasetype))), ';' ORDER BY a.attnum)
			FROM pg_constraint k JOIN pg_attribute a ON a.attrelid = k.conrelid JOIN pg_type t ON t.oid = a.atttypid
			WHERE k.conrelid = to_regclass($1) AND k.contype = 'p' AND (a.attname = ANY ($2::text[]) OR a.attnum = ANY (k.conkey)))))`

// fingerprint is asked for before every batch, so its statement is kept prepared.
func (s *spout) fingerprint(ctx context.Context, db querier, publication string) (digest string, err error) {
	err = db.QueryRow(ctx, fingerprintQuery, pgx.QueryExecModeCacheStatement, quote(s.tableName...), s.from, publication).Scan(&digest)
	return digest, err
}
