package postgres

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/postgres/internal/replication"
	"tridentctl/plugins/tuple"
)

// logPiece is a run of a table's changes from the log.
type logPiece struct {
	*replication.Block
	table *sourceTable
}

func (p logPiece) Decode(out plugins.Collector) error {
	w := newChangeWriter(p.table, out)
	if err := p.Each(w.add); err != nil {
		return err
	}
	return w.flush()
}

// chunkBytes ends a chunk of large values early.
const chunkBytes = 1 << 20

// changeWriter reads changes from the server's text into vectors, and gives them to a collector.
type changeWriter struct {
	table      *sourceTable
	out        plugins.ChangeCollector
	converters []converter // for each field, or nil
	isNumber   []bool      // for each field, whether both it and its column are
	changes    plugins.Changes
	bytes      int
}

func newChangeWriter(t *sourceTable, out plugins.Collector) *changeWriter {
	w := &changeWriter{table: t, out: out.(plugins.ChangeCollector)}
	w.changes = plugins.Changes{Rows: tuple.NewChunk(t.Schema()), Keys: tuple.NewVector(tuple.String), Where: w.where}
	for i, f := range t.Schema() {
		w.converters = append(w.converters, converterFor(t.sources[i], f.Type))
		w.isNumber = append(w.isNumber, f.Type.IsNumber() && t.sources[i].category == numberCategory)
	}
	return w
}

func (w *changeWriter) add(c *replication.Change) error {
	changes := &w.changes
	row := changes.Rows.Len
	if row == changes.Rows.Columns[0].Len() {
		w.resize(min(max(16, 8*row), tuple.ChunkRows))
	}
	changes.Rows.Len++
	changes.Keys.AppendText(c.Key)
	kind := c.Kind
	if cause := w.setValues(row, c.Values); cause != nil {
		if err := w.out.Reject(w.badRecord(c, cause)); err != nil {
			return err
		}
		kind = plugins.Hide
	}
	if kind != plugins.Upsert || len(changes.Kinds) > 0 {
		for len(changes.Kinds) < row {
			changes.Kinds = append(changes.Kinds, plugins.Upsert)
		}
		changes.Kinds = append(changes.Kinds, kind)
	}
	if c.OldKey != nil {
		changes.Moves = append(changes.Moves, plugins.KeyMove{Row: row, OldKey: c.OldKey})
	}
	for _, field := range c.Unchanged {
		changes.Unchanged = append(changes.Unchanged, plugins.UnchangedValue{Row: row, Field: field})
	}
	if changes.Rows.Len < tuple.ChunkRows && w.bytes < chunkBytes {
		return nil
	}
	return w.flush()
}

func (w *changeWriter) resize(rows int) {
	for _, column := range w.changes.Rows.Columns {
		column.Resize(rows)
	}
}

// setValues returns the first reason why a value cannot be read. Such a value is nil, as is one that is absent.
func (w *changeWriter) setValues(row int, values [][]byte) (cause error) {
	for i, column := range w.changes.Rows.Columns {
		if len(values) == 0 || values[i] == nil {
			column.SetNil(row)
			continue
		}
		text := values[i]
		w.bytes += len(text)
		if convert := w.converters[i]; convert != nil {
			text = convert(text)
		}
		if err := w.set(i, column, row, text); err != nil {
			column.SetNil(row)
			cause = cmp.Or(cause, err)
		}
	}
	return cause
}

// set takes a number as the server spells it, and leaves the rest, and all messages, to the field.
func (w *changeWriter) set(field int, column *tuple.Vector, row int, text []byte) error {
	if w.isNumber[field] {
		if err := column.ParsePlain(row, text); err == nil {
			return nil
		}
	}
	return w.table.Set(field, column, row, text)
}

func (w *changeWriter) badRecord(c *replication.Change, cause error) *plugins.BadRecord {
	record := []byte{'{'}
	for i, value := range c.Values {
		if slices.Contains(c.Unchanged, i) {
			continue
		}
		record = append(tuple.QuoteJSON(record, []byte(w.table.Schema()[i].Name)), ':')
		if value == nil {
			record = append(record, "null,"...)
		} else {
			record = append(tuple.QuoteJSON(record, value), ',')
		}
	}
	record[len(record)-1] = '}'
	return &plugins.BadRecord{Where: w.where(w.changes.Rows.Len - 1), Cause: cause, Record: string(record)}
}

func (w *changeWriter) where(row int) string {
	key := bytes.ReplaceAll(w.changes.Keys.Text(row), []byte{0}, []byte(", "))
	return fmt.Sprintf("table %s, key (%s)=(%.200s)", w.table.name, strings.Join(w.table.key, ", "), key)
}

func (w *changeWriter) flush() error {
	c := &w.changes
	if c.Rows.Len == 0 {
		return nil
	}
	w.resize(c.Rows.Len)
	err := w.out.EmitChanges(c)
	c.Rows.Reset()
	c.Keys.Reset()
	c.Kinds, c.Moves, c.Unchanged, w.bytes = c.Kinds[:0], c.Moves[:0], c.Unchanged[:0], 0
	return err
}
