package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// table is what the catalogue says of a table or view.
type table struct {
	oid      uint32
	schema   string
	name     string // with its schema, quoted
	copyable bool   // COPY refuses row security and most views, and ignores rules
	columns  map[string]column
}

type column struct {
	name string // quoted
	// base is the type as the server quotes it, without domains or a length. A cast to
	// those would cut text short where an assignment refuses it.
	base     string
	category string // pg_type.typcategory
}

const (
	arrayCategory     = "A"
	boolCategory      = "B"
	compositeCategory = "C"
	timeCategory      = "D"
	stringCategory    = "S"
)

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// describe returns nil if there is no such table.
func describe(ctx context.Context, db querier, name pgx.Identifier) (*table, error) {
	t := &table{columns: map[string]column{}}
	err := db.QueryRow(ctx, `
		SELECT c.oid, n.nspname, c.relkind IN ('r', 'p') AND NOT c.relrowsecurity AND NOT c.relhasrules
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.oid = to_regclass($1)`, quote(name...)).Scan(&t.oid, &t.schema, &t.copyable)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	t.name = quote(t.schema, name[len(name)-1])
	rows, _ := db.Query(ctx, `
		WITH RECURSIVE c (name, type) AS (
			SELECT attname, atttypid FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
			UNION ALL
			SELECT c.name, t.typbasetype FROM c JOIN pg_type t ON t.oid = c.type WHERE t.typtype = 'd')
		SELECT c.name, format_type(c.type, -1), t.typcategory::text
		FROM c JOIN pg_type t ON t.oid = c.type WHERE t.typtype <> 'd'`, t.oid)
	var plain, base, category string
	_, err = pgx.ForEachRow(rows, []any{&plain, &base, &category}, func() error {
		t.columns[plain] = column{quote(plain), base, category}
		return nil
	})
	return t, err
}

// columnsFor returns the column of each field. If one is missing, it returns that field too.
func (t *table) columnsFor(fields tuple.Schema) ([]column, tuple.Field, error) {
	columns := make([]column, len(fields))
	for i, f := range fields {
		var found bool
		if columns[i], found = t.columns[f.Name]; !found {
			names := slices.Sorted(maps.Keys(t.columns))
			return nil, f, fmt.Errorf("table %s has no column %q (it has %s)%s", t.name, f.Name, config.Listing(names), config.Suggest(f.Name, names))
		}
	}
	return columns, tuple.Field{}, nil
}

// unnest returns a FROM item called u, whose columns c0, c1, ... are n parameters' elements.
// If numbered is set, n counts its rows from 1.
func unnest(n int, numbered bool) string {
	arrays := join(n, ", ", func(i int) string { return fmt.Sprintf("$%d::text[]", i+1) })
	names := join(n, ", ", func(i int) string { return fmt.Sprintf("c%d", i) })
	if numbered {
		return "unnest(" + arrays + ") WITH ORDINALITY AS u (" + names + ", n)"
	}
	return "unnest(" + arrays + ") AS u (" + names + ")"
}

func cast(i int, to column) string { return fmt.Sprintf("u.c%d::%s", i, to.base) }

// casts lists the columns of u, each read as the one of columns in its place.
func casts(columns []column) string {
	return join(len(columns), ", ", func(i int) string { return cast(i, columns[i]) })
}

// matches is the condition that a row of t has the key in a row of u.
func matches(key []column) string {
	return join(len(key), " AND ", func(i int) string { return "t." + key[i].name + " = " + cast(i, key[i]) })
}

func names(columns []column) string {
	return join(len(columns), ", ", func(i int) string { return columns[i].name })
}

func join(n int, separator string, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = all[position]
	}
	return picked
}

// typeFor returns the type of the column that is created for a field.
func typeFor(t tuple.Type) string {
	switch t {
	case tuple.String, tuple.Nil:
		return "text"
	case tuple.Int:
		return "bigint"
	case tuple.Float:
		return "double precision"
	case tuple.Bool:
		return "boolean"
	case tuple.Time:
		return "timestamptz"
	default:
		return "jsonb"
	}
}
