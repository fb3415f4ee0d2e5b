package postgres

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins/internal/remote"
)

// statementBytes is about the most stored bytes of rows in one statement, and so bounds its time.
const statementBytes = 256 << 10

func (w *writer) load(ctx context.Context, tx pgx.Tx, payload [][]byte) error {
	size := 4 * statementBytes
	if len(w.key) > 0 {
		size = remote.KeyedBytes
	}
	return remote.EachRows(payload, size, func(rows *remote.Rows) error {
		to, err := w.found.targetFor(rows.Layout)
		if err != nil {
			return err
		}
		return load{w, tx, to, rows}.sift(ctx, 0, rows.Len)
	})
}

// load is some rows on their way into a table.
type load struct {
	w    *writer
	tx   pgx.Tx
	to   *target
	rows *remote.Rows
}

// errKeysCollide stands for keys that differ here but are equal to the server, as two spellings of a UUID are.
var errKeysCollide = errors.New("two keys are equal in the table")

// sift writes the rows from start to end. If the server refuses them together it
// tries each half in turn, and so comes to the single rows that are to blame.
func (l load) sift(ctx context.Context, start, end int) error {
	refusal, err := l.try(ctx, l.rows.Latest(start, end))
	switch middle := (start + end) / 2; {
	case err != nil || refusal == nil:
		return err
	case middle == start:
		if err := l.rows.Reject(l.w.env, start, "table "+l.to.name, withDetail(refusal)); err != nil {
			return verdict{err}
		}
		return nil
	default:
		if err := l.sift(ctx, start, middle); err != nil {
			return err
		}
		return l.sift(ctx, middle, end)
	}
}

// try writes all the rows or, if the server refuses one, none.
func (l load) try(ctx context.Context, rows []int) (refusal, err error) {
	if err := l.command(ctx, "SAVEPOINT rows"); err != nil {
		return nil, err
	}
	for some := range slices.Chunk(rows, 1+statementBytes/(1+l.rows.Bytes/l.rows.Len)) {
		err := l.w.promptly(ctx, func(ctx context.Context) error { return l.write(ctx, some) })
		if isRowRefusal(err) || errors.Is(err, errKeysCollide) {
			return err, l.command(ctx, "ROLLBACK TO rows; RELEASE rows")
		} else if err != nil {
			return nil, err
		}
	}
	return nil, l.command(ctx, "RELEASE rows")
}

func (l load) command(ctx context.Context, sql string) error {
	return l.w.promptly(ctx, func(ctx context.Context) error {
		_, err := l.tx.Exec(ctx, sql)
		return err
	})
}

// write sends rows that have no key twice, so their order does not matter.
func (l load) write(ctx context.Context, rows []int) error {
	if len(l.to.key) == 0 && l.to.copyable {
		l.w.buffer = appendCopyRows(l.w.buffer[:0], l.rows.Columns, rows, l.to.all)
		_, err := l.tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(l.w.buffer), "COPY "+l.to.name+" ("+names(l.to.all)+") FROM STDIN")
		return err
	}
	var kept, deleted []int
	for _, row := range rows {
		if l.rows.Deleted[row] {
			deleted = append(deleted, row)
		} else {
			kept = append(kept, row)
		}
	}
	if err := l.checkDistinct(ctx, rows); err != nil {
		return err
	}
	if len(deleted) > 0 {
		remove := "DELETE FROM " + l.to.name + " AS t USING " + unnest(len(l.to.key), false) + " WHERE " + matches(l.to.key)
		if _, err := l.tx.Exec(ctx, remove, l.keys(deleted)...); err != nil {
			return err
		}
	}
	if len(kept) == 0 {
		return nil
	}
	_, err := l.tx.Exec(ctx, l.to.insert, arrays(l.rows.Columns, kept, l.to.all)...)
	return err
}

func (l load) keys(rows []int) []any { return arrays(pick(l.rows.Columns, l.rows.Key), rows, l.to.key) }

// checkDistinct asks whether a deletion's key equals another row's in the table.
// Among upserts alone, the server notices by itself.
func (l load) checkDistinct(ctx context.Context, rows []int) error {
	mixed := slices.ContainsFunc(rows, func(row int) bool { return l.rows.Deleted[row] != l.rows.Deleted[rows[0]] })
	if !mixed {
		return nil
	}
	var distinct int
	count := "SELECT count(*) FROM (SELECT DISTINCT " + casts(l.to.key) + " FROM " + unnest(len(l.to.key), false) + ") AS keys"
	if err := l.tx.QueryRow(ctx, count, l.keys(rows)...).Scan(&distinct); err != nil || distinct == len(rows) {
		return err
	}
	return errKeysCollide
}
