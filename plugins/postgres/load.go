package postgres

import (
	"bytes"
	"context"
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
		to, err := w.found.targetFor(rows.Layout, undeliveredNeed)
		if err != nil {
			return err
		}
		return load{w, tx, to, rows}.bisect(ctx, 0, rows.Len)
	})
}

// load is some rows on their way into a table.
type load struct {
	w    *writer
	tx   pgx.Tx
	to   *target
	rows *remote.Rows
}

// undeliveredNeed starts advice about stored rows, which no change to the topology reaches.
const undeliveredNeed = "rows that wait in the state folder need it, so"

// bisect writes the rows from start to end. If the server refuses them together it
// tries each half in turn, and so comes to the single rows that are to blame.
func (l load) bisect(ctx context.Context, start, end int) error {
	refusal, err := l.try(ctx, l.rows.Latest(start, end))
	switch middle := (start + end) / 2; {
	case err != nil || refusal == nil:
		return err
	case middle == start:
		return l.reject(ctx, start, refusal)
	default:
		if err := l.bisect(ctx, start, middle); err != nil {
			return err
		}
		return l.bisect(ctx, middle, end)
	}
}

// reject hands a refused row to on_error, unless the table would refuse any row.
func (l load) reject(ctx context.Context, row int, refusal error) error {
	if err := l.w.withTimeout(ctx, func(ctx context.Context) error { return l.checkTable(ctx, row, refusal) }); err != nil {
		return err
	}
	if err := l.rows.Reject(l.w.env, row, "table "+l.to.name, withDetail(refusal)); err != nil {
		return onErrorStop{err}
	}
	return nil
}

// try writes all the rows, or none. It returns a refusal if one of them may be to blame.
func (l load) try(ctx context.Context, rows []int) (refusal, err error) {
	var some []int
	refusal, err = l.inSavepoint(ctx, func() error {
		for some = range slices.Chunk(rows, 1+statementBytes/(1+l.rows.Bytes/l.rows.Len)) {
			if err := l.w.withTimeout(ctx, func(ctx context.Context) error { return l.write(ctx, some) }); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case err != nil || refusal == nil || mayBlameRow(refusal):
		return refusal, err
	case hasCode(refusal, noMatchingConstraint):
		return nil, l.to.missingIndex(undeliveredNeed)
	}
	if unreadable, err := l.hasUnreadableValue(ctx, some); unreadable || err != nil {
		return refusal, err
	}
	return nil, refusal
}

// inSavepoint undoes work that the server refuses, so that the transaction can go on.
func (l load) inSavepoint(ctx context.Context, work func() error) (refusal, err error) {
	if err := l.exec(ctx, "SAVEPOINT rows"); err != nil {
		return nil, err
	}
	switch err := work(); {
	case err == nil:
		return nil, l.exec(ctx, "RELEASE rows")
	case isRefusal(err):
		return err, l.exec(ctx, "ROLLBACK TO rows; RELEASE rows")
	default:
		return nil, err
	}
}

func (l load) exec(ctx context.Context, sql string, parameters ...any) error {
	return l.w.withTimeout(ctx, func(ctx context.Context) error {
		_, err := l.tx.Exec(ctx, sql, parameters...)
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
	rows, err := l.latestInTable(ctx, rows)
	if err != nil {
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
	if len(deleted) > 0 {
		remove := "DELETE FROM " + l.to.name + " AS t USING " + unnest(len(l.to.key), false) + " WHERE " + matches(l.to.key)
		if _, err := l.tx.Exec(ctx, remove, l.keys(deleted)...); err != nil {
			return err
		}
	}
	if len(kept) == 0 {
		return nil
	}
	_, err = l.tx.Exec(ctx, l.to.insert, arrays(l.rows.Columns, kept, l.to.all)...)
	return err
}

func (l load) keys(rows []int) []any { return arrays(pick(l.rows.Columns, l.rows.Key), rows, l.to.key) }

// latestInTable returns the rows that are the last of their key, as the table compares keys.
func (l load) latestInTable(ctx context.Context, rows []int) ([]int, error) {
	if !l.to.mergesKeys || len(rows) == 1 {
		return rows, nil
	}
	last := "SELECT max(u.n) - 1 FROM " + unnest(len(l.to.key), true) + " GROUP BY " + storedKey(l.to.key) + " ORDER BY 1"
	result, _ := l.tx.Query(ctx, last, l.keys(rows)...)
	positions, err := pgx.CollectRows(result, pgx.RowTo[int])
	return pick(rows, positions), err
}
