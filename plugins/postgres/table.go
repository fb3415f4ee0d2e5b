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
	sized    string // base with the column's length or precision
	category string // pg_type.typcategory
	element  string // of an array: the base of its elements
	// moneyPlaces is how many digits of a money value are after the point, which the server's lc_monetary decides.
	moneyPlaces int
	// collation is set, and quoted, if it makes different strings equal.
	collation string
	// typeID and modifier are what a result's description gives for the column.
	typeID   uint32
	modifier int32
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
		WITH RECURSIVE c (name, type, modifier, coll) AS (
			SELECT attname, atttypid, atttypmod, attcollation FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
			UNION ALL
			SELECT c.name, t.typbasetype, t.typtypmod, c.coll FROM c JOIN pg_type t ON t.oid = c.type WHERE t.typtype = 'd')
		SELECT c.name, format_type(c.type, -1), format_type(c.type, c.modifier), t.typcategory::text, c.type, c.modifier,
			coalesce((SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = c.coll AND NOT collisdeterministic), ''),
			(WITH RECURSIVE e (id, depth) AS (SELECT t.typelem, 0 UNION ALL SELECT typbasetype, depth + 1 FROM e JOIN pg_type ON oid = id WHERE typtype = 'd')
				SELECT format_type(id, -1) FROM e ORDER BY depth DESC LIMIT 1),
			scale(0::money::numeric)
		FROM c JOIN pg_type t ON t.oid = c.type WHERE t.typtype <> 'd'`, t.oid)
	var plain string
	var c column
	_, err = pgx.ForEachRow(rows, []any{&plain, &c.base, &c.sized, &c.category, &c.typeID, &c.modifier, &c.collation, &c.element, &c.moneyPlaces}, func() error {
		c.name = quote(plain)
		t.columns[plain] = c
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

// asStored reads column i of u as the table would store it, rounded to the column's
// precision. Text that is too long stays whole, and so equals no stored value.
func asStored(i int, to column) string {
	value := cast(i, to)
	sized := value + "::" + to.sized
	switch strings.TrimSuffix(to.base, "[]") {
	case "character varying":
		if to.category != arrayCategory && to.sized != to.base { // an assignment drops spaces past the length
			value = fmt.Sprintf("CASE WHEN rtrim(%[1]s) = rtrim(%[2]s) THEN %[1]s ELSE %[2]s END", sized, value)
		}
	case "bpchar", `"bit"`, "bit varying":
	default:
		if to.sized != to.base {
			value = sized
		}
	}
	if to.collation != "" {
		value += " COLLATE " + to.collation
	}
	return value
}

// storedKey lists the columns of u, each as the one of key in its place would store it.
func storedKey(key []column) string {
	return join(len(key), ", ", func(i int) string { return asStored(i, key[i]) })
}

// keepsApart reports whether values of a field that differ are sure to differ in the column too.
func (c column) keepsApart(field tuple.Type) bool {
	switch c.sized {
	case "text":
		return c.collation == ""
	case "bigint", "integer", "smallint":
		return field == tuple.Int
	}
	return false
}

// matches is the condition that a row of t has the key in a row of u.
func matches(key []column) string {
	return join(len(key), " AND ", func(i int) string { return "t." + key[i].name + " = " + asStored(i, key[i]) })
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
	if t.IsDecimal() {
		return "numeric" // with no scale, so that it keeps the places of each value
	}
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
	case tuple.Bytes:
		return "bytea"
	default:
		return "jsonb"
	}
}
