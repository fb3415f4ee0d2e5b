package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

var stateType = plugins.StateType{
	Declaration: plugins.Declaration{
		Name: "postgres",
		Doc:  "A read-only PostgreSQL table or view, looked up with one query a batch. Keys may repeat.",
		Options: slices.Concat([]config.Field{
			urlOption,
			{Name: "table", Shape: config.String, Required: true, Doc: "TABLE or SCHEMA.TABLE, with a column named like each field."},
		}, remote.StateOptions),
	},
	Configure: func(def config.Value) plugins.State {
		s := &state{remote.ReadState(def), readURL(def), readTable(def.Get("table"))}
		if s.State == nil {
			return nil
		}
		return s
	},
}

type state struct {
	*remote.State
	url   string
	table pgx.Identifier
}

func (s *state) NewReader() (plugins.StateReader, error) {
	pool, err := newPool(s.url, s.Timeout)
	if err != nil {
		return nil, err
	}
	return &reader{state: s, pool: pool}, nil
}

type reader struct {
	*state
	pool  *pgxpool.Pool
	query atomic.Pointer[query] // nil until the table has been described
}

// query is a lookup, for the types that the table's columns had when it was made.
type query struct {
	// sql takes an array for each key column. A row of its result is a key's number, from 1, and the values.
	sql string
	key []column
	// probe selects no rows of the columns, and so shows their present types.
	probe   string
	columns []column
}

var errTableAltered = errors.New("the table's columns changed during a lookup")

func (r *reader) Lookup(ctx context.Context, keys *tuple.Chunk) (plugins.Answer, error) {
	answer, err := r.lookUp(ctx, keys)
	if errors.Is(err, errTableAltered) {
		answer, err = r.lookUp(ctx, keys)
	}
	if errors.Is(err, errTableAltered) {
		return answer, plugins.Temporary(err)
	}
	return answer, explain(r.pool, err)
}

func (r *reader) lookUp(ctx context.Context, keys *tuple.Chunk) (plugins.Answer, error) {
	asked := make([]int, keys.Len)
	for i := range asked {
		asked[i] = i
	}
	q, err := r.prepare(ctx)
	if err != nil {
		return plugins.Answer{}, err
	}
	answer, err := r.fetch(ctx, q, keys, asked)
	// Types refuse text with all sorts of codes. A key can be the cause only if a list of no keys is taken.
	if isRefusal(err) && r.readKeys(ctx, q, keys, nil) == nil {
		if asked, err = r.readable(ctx, q, keys, asked); err == nil {
			answer, err = r.fetch(ctx, q, keys, asked)
		}
	}
	if err != nil {
		r.query.Store(nil)
	}
	return answer, err
}

func (r *reader) prepare(ctx context.Context) (*query, error) {
	if q := r.query.Load(); q != nil {
		return q, nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	t, err := describe(ctx, r.pool, r.table)
	if err != nil {
		return nil, err
	} else if t == nil {
		return nil, fmt.Errorf("there is no table %s; upper and lower case count", quote(r.table...))
	}
	columns, _, err := t.columnsFor(r.Schema())
	if err != nil {
		return nil, err
	}
	q := &query{sql: "SELECT u.n", key: pick(columns, r.Key()), columns: columns, probe: "SELECT " + names(columns) + " FROM " + t.name + " WHERE false"}
	for i, c := range q.key {
		if c.base == "integer" || c.base == "smallint" {
			q.key[i].base, q.key[i].sized = "bigint", "bigint" // which any int fits, and which the index can still compare
		}
	}
	for _, i := range r.Values {
		q.sql += ", " + selection(columns[i], r.Schema()[i].Type)
	}
	q.sql += " FROM " + unnest(len(q.key), true) + " JOIN " + t.name + " AS t ON " + matches(q.key)
	r.query.Store(q)
	return q, nil
}

// selection gives a column as text that a field can read, whatever the server's DateStyle.
func selection(c column, field tuple.Type) string {
	value := "t." + c.name
	switch {
	case c.category == stringCategory, c.category == boolCategory:
		return value + "::text"
	case c.base == "bytea" && field == tuple.Bytes:
		return "encode(" + value + ", 'base64')"
	case c.base == "money" && field.IsNumber():
		return value + "::numeric"
	case field == tuple.JSON || field.IsList():
		return "to_json(" + value + ")"
	case c.category == timeCategory, c.category == arrayCategory, c.category == compositeCategory, c.base == "json", c.base == "jsonb":
		return "to_json(" + value + ") #>> '{}'"
	}
	return value
}

func (r *reader) fetch(ctx context.Context, q *query, keys *tuple.Chunk, asked []int) (plugins.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	answer := r.NewAnswer()
	// A batch is one round trip and one transaction, so the probe's lock holds the types for the query.
	var batch pgx.Batch
	batch.Queue(q.probe)
	batch.Queue(q.sql, arrays(keys.Columns, asked, q.key)...)
	results := r.pool.SendBatch(ctx, &batch)
	defer func() { _ = results.Close() }() // each result reports its own error
	if err := q.checkTypes(results); err != nil {
		return answer.Answer, err
	}
	rows, _ := results.Query()
	defer rows.Close()
	for rows.Next() {
		cells := rows.RawValues()
		n, err := strconv.Atoi(string(cells[0]))
		if err != nil {
			return answer.Answer, err
		}
		key := asked[n-1]
		if err := answer.Add(uint32(key), cells[1:]); err != nil {
			answer.Bad[uint32(key)] = fmt.Errorf("the row for key %s: %w", keys.FormatArray(nil, key), err)
		}
	}
	return answer.Answer, rows.Err()
}

// checkTypes reads the result of the query's probe.
func (q *query) checkTypes(results pgx.BatchResults) error {
	rows, err := results.Query()
	same := err == nil && slices.EqualFunc(rows.FieldDescriptions(), q.columns, func(now pgconn.FieldDescription, then column) bool {
		return now.DataTypeOID == then.typeID && now.TypeModifier == then.modifier
	})
	rows.Close()
	err = cmp.Or(err, rows.Err())
	if hasCode(err, undefinedColumn, undefinedTable) || err == nil && !same {
		return errTableAltered
	}
	return err
}

// readKeys has the server read keys as the types of their columns.
func (r *reader) readKeys(ctx context.Context, q *query, keys *tuple.Chunk, asked []int) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	_, err := r.pool.Exec(ctx, "SELECT "+storedKey(q.key)+" FROM "+unnest(len(q.key), false), arrays(keys.Columns, asked, q.key)...)
	return err
}

// readable returns the keys that their columns could hold. Any other, such as a
// malformed UUID, is absent.
func (r *reader) readable(ctx context.Context, q *query, keys *tuple.Chunk, asked []int) ([]int, error) {
	switch err := r.readKeys(ctx, q, keys, asked); {
	case !isRefusal(err):
		return asked, err
	case len(asked) <= 1:
		return nil, nil
	}
	left, err := r.readable(ctx, q, keys, asked[:len(asked)/2])
	if err != nil {
		return nil, err
	}
	right, err := r.readable(ctx, q, keys, asked[len(asked)/2:])
	return slices.Concat(left, right), err
}

func (r *reader) Close() error {
	closePool(r.pool)
	return nil
}
