package results

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink"
)

// Starting begins the owner of tables whose job has yet to be submitted.
const Starting = "starting-"

const (
	undefinedTable, undefinedSchema = "42P01", "3F000"
	// fixFormats overrides the server's settings for one transaction.
	fixFormats = "SELECT set_config('extra_float_digits', '3', true), set_config('TimeZone', 'UTC', true)"
	// chunkBytes ends a chunk of long rows early.
	chunkBytes = 1 << 20
)

// WithSinks returns a plan in which each table of a sink is a state too, so that it can be read like one.
func WithSinks(plan *topology.Plan, tables []*flink.ResultTable) *topology.Plan {
	wider := *plan
	wider.States = slices.Clone(plan.States)
	for _, t := range tables {
		if !slices.ContainsFunc(plan.States, func(s *topology.State) bool { return s.Name == t.Name }) {
			wider.States = append(wider.States, &topology.State{Name: t.Name, Key: t.Key, Values: t.Values})
		}
	}
	return &wider
}

func (d *Database) table(s *topology.State) (*flink.ResultTable, error) {
	i := slices.IndexFunc(d.tables, func(t *flink.ResultTable) bool { return t.Name == s.Name })
	if i < 0 {
		return nil, fmt.Errorf("state %q has no table of results", s.Name)
	}
	return d.tables[i], nil
}

// query lends visit each row of a statement on a table, if that holds this topology's results.
func (d *Database) query(ctx context.Context, t *flink.ResultTable, visit func(cells [][]byte) error, sql string, arguments ...any) error {
	// A batch is one transaction, so the table that is checked is locked until it has been read.
	var batch pgx.Batch
	batch.Queue(fixFormats + ", EXISTS (SELECT FROM " + t.Table + " WHERE false)")
	batch.Queue(selectLabel, t.Table)
	batch.Queue(sql, arguments...)
	results := d.pool.SendBatch(ctx, &batch)
	defer func() { _ = results.Close() }() // each result reports its own error
	_, err := results.Exec()
	if server, ok := errors.AsType[*pgconn.PgError](err); ok && (server.Code == undefinedTable || server.Code == undefinedSchema) {
		return fmt.Errorf("there is no table %s; first run the topology with --engine flink and this --results", t.Table)
	} else if err != nil {
		return d.explain(err)
	}
	var comment string
	if err := results.QueryRow().Scan(nil, &comment); err != nil {
		return d.explain(err)
	}
	if err := checkLabel(t, comment); err != nil {
		return err
	}
	rows, _ := results.Query()
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows.RawValues()); err != nil {
			return err
		}
	}
	return d.explain(rows.Err())
}

func checkLabel(t *flink.ResultTable, comment string) error {
	switch signature, owner, isOurs := flink.ParseLabel(comment); {
	case !isOurs:
		return errNotOurs(t)
	case signature != t.Signature:
		return fmt.Errorf("the table %s was filled by a topology that works %q out in another way\n"+
			"use the file and the variables of that job, or run this one with --engine flink", t.Table, t.Name)
	case strings.HasPrefix(owner, Starting):
		return fmt.Errorf("the job that fills the table %s is not known to have started; run it with --engine flink", t.Table)
	}
	return nil
}

// Count is part of executor.StateSource.
func (d *Database) Count(ctx context.Context, s *topology.State) (int, error) {
	return d.count(ctx, s, func(t *flink.ResultTable) string {
		return "SELECT coalesce(sum(" + copies(t) + "), 0) FROM " + t.Table
	})
}

// Estimate is Count from the server's statistics, which takes no pass over the table.
func (d *Database) Estimate(ctx context.Context, s *topology.State) (int, error) {
	return d.count(ctx, s, func(t *flink.ResultTable) string {
		return "SELECT pg_stat_get_live_tuples('" + t.Table + "'::regclass)"
	})
}

func (d *Database) count(ctx context.Context, s *topology.State, statement func(*flink.ResultTable) string) (rows int, err error) {
	t, err := d.table(s)
	if err != nil {
		return 0, err
	}
	err = d.query(ctx, t, func(cells [][]byte) (err error) {
		rows, err = strconv.Atoi(string(cells[0]))
		return err
	}, statement(t))
	return rows, err
}

func copies(t *flink.ResultTable) string {
	if t.Counted {
		return flink.CopiesColumn
	}
	return "1"
}

// Read is part of executor.StateSource.
func (d *Database) Read(ctx context.Context, s *topology.State, keys *tuple.Chunk, visit func(*tuple.Chunk) error) error {
	t, err := d.table(s)
	if err != nil {
		return err
	}
	fields := t.Fields()
	sql := "SELECT " + copies(t)
	for i, f := range fields {
		sql += ", " + asText(t.Columns[i], f.Type)
	}
	sql += " FROM " + t.Table
	var arguments []any
	if keys != nil {
		if digests, known := flink.KeyDigests(keys); known {
			sql, arguments = sql+" WHERE "+flink.KeyColumn+" = ANY ($1::text[])", []any{digests}
		}
	}
	rows := &collector{table: t, fields: fields, chunk: tuple.NewChunk(fields), visit: visit}
	if err := d.query(ctx, t, rows.add, sql, arguments...); err != nil {
		return err
	}
	return rows.flush()
}

// asText selects a column as Vector.ParsePlain reads it.
func asText(column string, typ tuple.Type) string {
	if typ == tuple.Time {
		return "to_json(" + column + ") #>> '{}'"
	}
	return column + "::text"
}

// collector gathers a table's rows into chunks.
type collector struct {
	table  *flink.ResultTable
	fields tuple.Schema
	chunk  *tuple.Chunk
	visit  func(*tuple.Chunk) error
}

// add takes a number of copies, and then the fields.
func (c *collector) add(cells [][]byte) error {
	copies, err := strconv.Atoi(string(cells[0]))
	for ; copies > 0 && err == nil; copies-- {
		err = c.addRow(cells[1:])
	}
	return err
}

func (c *collector) addRow(cells [][]byte) error {
	c.chunk.AppendNilRow()
	for i, cell := range cells {
		if cell == nil {
			continue
		}
		if c.fields[i].Type == tuple.String {
			cell = flink.UnescapeString(cell)
		}
		if err := c.chunk.Columns[i].ParsePlain(c.chunk.Len-1, cell); err != nil {
			return fmt.Errorf("the table %s has %.100q for the field %q, but %w", c.table.Table, cell, c.fields[i].Name, err)
		}
	}
	if c.chunk.Len < tuple.ChunkRows && c.chunk.Size() < chunkBytes {
		return nil
	}
	return c.flush()
}

func (c *collector) flush() error {
	if c.chunk.Len == 0 {
		return nil
	}
	defer c.chunk.Reset()
	return c.visit(c.chunk)
}
