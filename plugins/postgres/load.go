package postgres

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins/internal/remote"
)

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
	var refusal error
	err := l.w.promptly(ctx, func(ctx context.Context) error {
		if _, err := l.tx.Exec(ctx, "SAVEPOINT rows"); err != nil {
			return err
		}
		finish := "RELEASE rows"
		if err := l.write(ctx, l.rows.Latest(start, end)); isRowRefusal(err) || errors.Is(err, errKeysCollide) {
			refusal, finish = err, "ROLLBACK TO rows; RELEASE rows"
		} else if err != nil {
			return err
		}
		_, err := l.tx.Exec(ctx, finish)
		return err
	})
	switch middle := (start + end) / 2; {
	case err != nil || refusal == nil:
		return err
	case middle == start:
		return l.rows.Reject(l.w.env, start, "table "+l.to.name, withDetail(refusal))
	default:
		if err := l.sift(ctx, start, middle); err != nil {
			return err
		}
		return l.sift(ctx, middle, end)
	}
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
