package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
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

// query takes an array for each key column. A row of its result is a key's number, from 1, and the values.
type query struct {
	sql string
	key []column
}

func (r *reader) Lookup(ctx context.Context, keys *tuple.Chunk) (plugins.Answer, error) {
	asked := make([]int, keys.Len)
	for i := range asked {
		asked[i] = i
	}
	q, err := r.prepare(ctx)
	if err != nil {
		return plugins.Answer{}, explain(r.pool, err)
	}
	answer, err := r.fetch(ctx, q, keys, asked)
	if hasCode(err, dataException) {
		if asked, err = r.possible(ctx, q, keys, asked); err == nil {
			answer, err = r.fetch(ctx, q, keys, asked)
		}
	}
	if err != nil {
		r.query.Store(nil)
	}
	return answer, explain(r.pool, err)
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
	q := &query{sql: "SELECT u.n", key: pick(columns, r.Key())}
	for i, c := range q.key {
		if c.base == "integer" || c.base == "smallint" {
			q.key[i].base = "bigint" // which any int fits, and which the index can still compare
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
	rows, _ := r.pool.Query(ctx, q.sql, arrays(keys.Columns, asked, q.key)...)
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

// possible returns the keys that their columns could hold. Any other, such as a
// malformed UUID, is absent.
func (r *reader) possible(ctx context.Context, q *query, keys *tuple.Chunk, asked []int) ([]int, error) {
	prompt, cancel := context.WithTimeout(ctx, r.Timeout)
	_, err := r.pool.Exec(prompt, "SELECT "+casts(q.key)+" FROM "+unnest(len(q.key), false), arrays(keys.Columns, asked, q.key)...)
	cancel()
	switch {
	case !hasCode(err, dataException):
		return asked, err
	case len(asked) == 1:
		return nil, nil
	}
	left, err := r.possible(ctx, q, keys, asked[:len(asked)/2])
	if err != nil {
		return nil, err
	}
	right, err := r.possible(ctx, q, keys, asked[len(asked)/2:])
	return slices.Concat(left, right), err
}

func (r *reader) Close() error {
	r.pool.Close()
	return nil
}
