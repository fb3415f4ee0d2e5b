package postgres

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

var sinkType = plugins.SinkType{
	Declaration: plugins.Declaration{
		Name: "postgres",
		Doc:  "Appends rows to a PostgreSQL table, or with key upserts them, exactly once.",
		Options: []config.Field{
			urlOption,
			{Name: "table", Shape: config.String, Required: true, Doc: "TABLE or SCHEMA.TABLE. It is created if it is absent."},
			{Name: "key", Shape: config.ListOf(config.String), Doc: "The fields that identify a row, which is then replaced instead of added."},
			remote.TimeoutOption,
		},
	},
	Configure: func(def config.Value) plugins.Sink {
		return &sink{url: readURL(def), table: readTable(def.Get("table")), key: def.Get("key").Texts(), timeout: remote.ReadTimeout(def)}
	},
}

type sink struct {
	url     string
	table   pgx.Identifier
	key     []string
	timeout time.Duration
	fields  tuple.Schema // of all the streams that write to it
}

func (s *sink) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	if len(schema) == 0 {
		return nil, errors.New("a row needs at least one field")
	}
	for _, f := range schema {
		if err := s.addField(f); err != nil {
			return nil, err
		}
	}
	layout, err := remote.NewLayout(schema, s.key)
	return layout.Writes(func(tuples *tuple.Chunk, row int) error {
		for i, v := range tuples.Columns {
			if v.Type == tuple.String && !v.IsNil(row) && bytes.IndexByte(v.Text(row), 0) >= 0 {
				return fmt.Errorf("field %q holds a zero byte, which PostgreSQL's text cannot", schema[i].Name)
			}
		}
		return nil
	}), err
}

func (s *sink) BindDeletions(schema tuple.Schema) (plugins.Encoder, error) {
	layout, err := remote.NewLayout(schema, s.key)
	return layout.Deletions(), err
}

func (s *sink) addField(f tuple.Field) error {
	switch i := s.fields.Index(f.Name); {
	case i < 0:
		s.fields = append(s.fields, f)
	case s.fields[i].Type == tuple.Nil:
		s.fields[i] = f
	case f.Type != tuple.Nil && typeFor(f.Type) != typeFor(s.fields[i].Type):
		return fmt.Errorf("field %q has type %s here, and %s in another stream that writes to it", f.Name, f.Type, s.fields[i].Type)
	}
	return checkName(f.Name)
}

func (s *sink) createStatement() string {
	parts := join(len(s.fields), ", ", func(i int) string { return quote(s.fields[i].Name) + " " + typeFor(s.fields[i].Type) })
	if len(s.key) > 0 {
		parts += ", PRIMARY KEY (" + join(len(s.key), ", ", func(i int) string { return quote(s.key[i]) }) + ")"
	}
	return "CREATE TABLE IF NOT EXISTS " + quote(s.table...) + " (" + parts + ")"
}

// target is how rows of one layout go into a table.
type target struct {
	*table
	all, key []column
	insert   string
	// mergesKeys is set if keys that differ here may be equal in the table, as two spellings of a UUID are.
	mergesKeys bool
}

// targetFor fails if a column is missing, with adviceStart and the statement that adds it.
func (t *table) targetFor(layout remote.Layout, adviceStart string) (*target, error) {
	columns, missing, err := t.columnsFor(layout.Fields)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s run: ALTER TABLE %s ADD %s %s", err, adviceStart, t.name, quote(missing.Name), typeFor(missing.Type))
	}
	to := &target{table: t, all: columns, key: pick(columns, layout.Key)}
	for _, i := range layout.Key {
		to.mergesKeys = to.mergesKeys || !columns[i].keepsApart(layout.Fields[i].Type)
	}
	// Like COPY, this may set an identity column.
	to.insert = fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s", t.name, names(columns), casts(columns), unnest(len(columns), false))
	values := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return slices.Contains(to.key, c) })
	switch {
	case len(to.key) == 0:
	case len(values) == 0:
		to.insert += " ON CONFLICT (" + names(to.key) + ") DO NOTHING"
	default:
		to.insert += " ON CONFLICT (" + names(to.key) + ") DO UPDATE SET " +
			join(len(values), ", ", func(i int) string { return values[i].name + " = excluded." + values[i].name })
	}
	return to, nil
}

// missingIndex is the error for a table that cannot take upserts.
func (to *target) missingIndex(adviceStart string) error {
	return fmt.Errorf("table %s has no unique index on the sink's key (%s); %s run: CREATE UNIQUE INDEX ON %[1]s (%[2]s)", to.name, names(to.key), adviceStart)
}
