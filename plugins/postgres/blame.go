package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

// This file decides whether a refusal is a row's fault, and follows on_error, or the
// table's, and stops the run. An error's code alone does not tell.

// rowSecurityCheck is the server's routine that holds a new row against the table's policies.
const rowSecurityCheck = "ExecWithCheckOptions"

// mayBlameRow reports whether an error is of a kind that a row's values can cause.
func mayBlameRow(err error) bool {
	server, found := errors.AsType[*pgconn.PgError](err)
	switch {
	case !found, server.Code == sequenceExhausted, server.Routine == "GetNewTransactionId", server.Routine == "GetNewMultiXactId":
		return false
	case server.Code == insufficientPrivilege:
		return server.Routine == rowSecurityCheck
	case server.Routine == "exec_stmt_raise": // a trigger may choose its own code
		return !hasCode(err, syntaxOrAccessError)
	case server.Code == syntaxError: // in a value, as for to_tsquery in an index, unless it is in a statement or a function
		return server.Position == 0 && server.InternalPosition == 0 && (server.Where == "" || strings.HasPrefix(server.Where, "COPY "))
	}
	return hasCode(err, cardinalityViolation, dataException, constraintViolation, checkOptionViolation, programLimitExceeded, raisedByTrigger)
}

// hasUnreadableValue reports whether a column's type refuses the text of one of these rows.
// Types do so with all sorts of codes: hstore's is that of an internal error.
func (l load) hasUnreadableValue(ctx context.Context, rows []int) (bool, error) {
	read := func(rows []int) (refusal, err error) {
		return l.inSavepoint(ctx, func() error {
			return l.exec(ctx, "SELECT "+casts(l.to.all)+" FROM "+unnest(len(l.to.all), false), arrays(l.rows.Columns, rows, l.to.all)...)
		})
	}
	if refusal, err := read(nil); refusal != nil || err != nil {
		return false, err
	}
	refusal, err := read(rows)
	return refusal != nil, err
}

// checkTable returns an error if the refusal of a row does not depend on the row's values.
func (l load) checkTable(ctx context.Context, row int, refusal error) error {
	server, _ := errors.AsType[*pgconn.PgError](refusal)
	switch {
	case server.Code == insufficientPrivilege:
		return l.checkPolicies(ctx, refusal)
	case hasCode(refusal, constraintViolation) && server.TableName != "":
		return l.checkConstraint(ctx, row, server)
	case hasCode(refusal, dataException, constraintViolation) && !l.rows.Deleted[row]:
		return l.checkDefaults(ctx)
	}
	return nil
}

// checkPolicies fails if row security is on and no policy lets this user insert anything.
func (l load) checkPolicies(ctx context.Context, refusal error) error {
	var closed bool
	err := l.tx.QueryRow(ctx, `
		SELECT row_security_active($1::oid) AND NOT EXISTS (
			SELECT FROM pg_policy, unnest(polroles) AS r (id)
			WHERE polrelid = $1::oid AND polpermissive AND polcmd IN ('*', 'a') AND (r.id = 0 OR pg_has_role(r.id, 'USAGE')))`, l.to.oid).Scan(&closed)
	if err == nil && closed {
		return fmt.Errorf("%w\nno policy lets this user insert any row; have the owner of %s add one with CREATE POLICY", refusal, l.to.name)
	}
	return err
}

// involvedColumns lists the columns of table $1. It tells whether each is covered by the
// violated constraint or index $2, is the column $3, or failing both is in the partition
// key; and whether the server computes it from the row, as a generated column or in a trigger.
const involvedColumns = `
	SELECT a.attname,
		a.attname = $3 OR EXISTS (
			SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum AND (classid, objid) IN (
				SELECT tableoid, oid FROM pg_constraint WHERE conrelid = a.attrelid AND conname = $2
				UNION ALL SELECT tableoid, oid FROM pg_class WHERE relkind = 'i' AND relname = $2)
		) OR $2 = '' AND $3 = '' AND EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = a.attrelid AND a.attnum = ANY (partattrs)),
		a.attgenerated <> '' OR EXISTS (
			SELECT FROM pg_trigger g JOIN pg_proc p ON p.oid = g.tgfoid
			WHERE g.tgrelid = a.attrelid AND g.tgtype & 3 = 3 AND strpos(lower(replace(p.prosrc, '"', '')), 'new.' || lower(a.attname)) > 0)
	FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE ARRAY[n.nspname::text, c.relname::text] = $1::text[] AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`

// checkConstraint fails if a violated constraint covers only columns that the row does
// not fill, as when a NOT NULL column has no default or a sequence gives an id that is taken.
func (l load) checkConstraint(ctx context.Context, row int, refusal *pgconn.PgError) error {
	if l.rows.Deleted[row] {
		return nil
	}
	var name string
	var involved, computed, fromRow bool
	var unfilled []string
	shared := 0
	rows, _ := l.tx.Query(ctx, involvedColumns, []string{refusal.SchemaName, refusal.TableName}, refusal.ConstraintName, refusal.ColumnName)
	_, err := pgx.ForEachRow(rows, []any{&name, &involved, &computed}, func() error {
		written := l.rows.Fields.Index(name) >= 0
		if written {
			shared++
		}
		if involved {
			unfilled, fromRow = append(unfilled, quote(name)), fromRow || written || computed
		}
		return nil
	})
	if err != nil || fromRow || len(unfilled) == 0 {
		return err
	}
	// Behind a view or a trigger, fields may fill columns of other names. Then only one
	// thing is sure: a row without a nil did not put a null there.
	hasNil := slices.ContainsFunc(l.rows.Columns, func(v *tuple.Vector) bool { return remote.IsNil(v, row) })
	if shared < len(l.rows.Fields) && (refusal.Code != notNullViolation || hasNil) {
		return nil
	}
	return fmt.Errorf("the sink does not write %s of table %s, so no row is at fault; give it a default that the table accepts: %w",
		strings.Join(unfilled, ", "), quote(refusal.SchemaName, refusal.TableName), refusal)
}

// checkDefaults fails if a column that the rows do not fill cannot take its own default,
// as when a sequence has outgrown an integer.
func (l load) checkDefaults(ctx context.Context) error {
	rows, _ := l.tx.Query(ctx, `
		SELECT a.attname, format('SELECT (%s)::%s', coalesce(pg_get_expr(d.adbin, d.adrelid), t.typdefault, 'NULL'), format_type(a.atttypid, a.atttypmod))
		FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
		WHERE a.attrelid = $1 AND a.attgenerated = '' AND (a.atthasdef OR t.typtype = 'd') AND a.attname <> ALL ($2::text[])`, l.to.oid, l.rows.Fields.Names())
	defaults, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Column, Query string }])
	if err != nil {
		return err
	}
	for _, d := range defaults {
		if _, err := l.tx.Exec(ctx, d.Query); err != nil {
			return fmt.Errorf("column %s of table %s cannot take its default, so no row is at fault: %w", quote(d.Column), l.to.name, err)
		}
	}
	return nil
}
