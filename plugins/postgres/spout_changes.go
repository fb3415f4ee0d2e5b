package postgres

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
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

// noValue is the cell of a null, and of a value that a change lacks. No other cell is like it,
// since the first byte of a changeWriter's text belongs to none.
var noValue tuple.Span

// changeWriter gathers changes as the server's text, reads them a column at a time, and gives them to a collector.
type changeWriter struct {
	table      *sourceTable
	out        plugins.ChangeCollector
	converters []converter // for each field, or nil
	changes    plugins.Changes
	text       []byte
	cells      [][]tuple.Span // for each field, where each change's value is in text
}

func newChangeWriter(t *sourceTable, out plugins.Collector) *changeWriter {
	w := &changeWriter{table: t, out: out.(plugins.ChangeCollector), text: make([]byte, 1), cells: make([][]tuple.Span, len(t.Schema()))}
	w.changes = plugins.Changes{Rows: tuple.NewChunk(t.Schema()), Keys: tuple.NewVector(tuple.String), Where: w.where}
	for i, f := range t.Schema() {
		w.converters = append(w.converters, converterFor(t.sources[i], f.Type))
	}
	return w
}

func (w *changeWriter) add(c *replication.Change) error {
	changes := &w.changes
	row := changes.Rows.Len
	changes.Rows.Len++
	changes.Keys.AppendText(c.Key)
	for i := range w.cells {
		cell := noValue
		if len(c.Values) > 0 && c.Values[i] != nil {
			cell.Start, w.text = uint32(len(w.text)), append(w.text, c.Values[i]...)
			cell.End = uint32(len(w.text))
		}
		w.cells[i] = append(w.cells[i], cell)
	}
	changes.Kinds = append(changes.Kinds, c.Kind)
	if c.OldKey != nil {
		changes.Moves = append(changes.Moves, plugins.KeyMove{Row: row, OldKey: c.OldKey})
	}
	for _, field := range c.Unchanged {
		changes.Unchanged = append(changes.Unchanged, plugins.UnchangedValue{Row: row, Field: field})
	}
	if !w.isFull() {
		return nil
	}
	return w.flush()
}

func (w *changeWriter) isFull() bool {
	return w.changes.Rows.Len == tuple.ChunkRows || len(w.text) >= chunkBytes
}

func (w *changeWriter) flush() error {
	c := &w.changes
	if c.Rows.Len == 0 {
		return nil
	}
	if err := w.readValues(); err != nil {
		return err
	}
	err := w.out.EmitChanges(c)
	c.Rows.Reset()
	c.Keys.Reset()
	c.Kinds, c.Moves, c.Unchanged, w.text = c.Kinds[:0], c.Moves[:0], c.Unchanged[:0], w.text[:1]
	for i := range w.cells {
		w.cells[i] = w.cells[i][:0]
	}
	return err
}

// readValues fills the rows. One with a value that cannot be read is rejected, and hidden with nil there.
func (w *changeWriter) readValues() error {
	c := &w.changes
	w.text = slices.Grow(w.text, plugins.SpareBytes)
	causes := map[int]error{} // the first of each row
	for field := range w.cells {
		w.readColumn(field, func(row int, cause error) { causes[row] = cmp.Or(causes[row], cause) })
	}
	for _, row := range slices.Sorted(maps.Keys(causes)) {
		if err := w.out.Reject(w.badRecord(row, causes[row])); err != nil {
			return err
		}
		if len(c.Kinds) == 0 {
			c.Kinds = slices.Repeat([]plugins.ChangeKind{plugins.Upsert}, c.Rows.Len)
		}
		c.Kinds[row] = plugins.Hide
	}
	return nil
}

func (w *changeWriter) readColumn(field int, refuse func(row int, cause error)) {
	column, cells, convert := w.changes.Rows.Columns[field], w.cells[field], w.converters[field]
	column.Resize(len(cells))
	if convert == nil && column.Type.IsNumber() {
		w.table.SetColumn(field, column, cells, w.text, refuse)
		return
	}
	for row, cell := range cells {
		if cell == noValue {
			column.SetNil(row)
			continue
		}
		text := w.text[cell.Start:cell.End]
		if convert != nil {
			text = convert(text)
		}
		if err := w.table.Set(field, column, row, text); err != nil {
			column.SetNil(row)
			refuse(row, err)
		}
	}
}

func (w *changeWriter) badRecord(row int, cause error) *plugins.BadRecord {
	record := []byte{'{'}
	for i, cells := range w.cells {
		if slices.Contains(w.changes.Unchanged, plugins.UnchangedValue{Row: row, Field: i}) {
			continue
		}
		record = append(tuple.QuoteJSON(record, []byte(w.table.Schema()[i].Name)), ':')
		if cell := cells[row]; cell == noValue {
			record = append(record, "null,"...)
		} else {
			record = append(tuple.QuoteJSON(record, w.text[cell.Start:cell.End]), ',')
		}
	}
	record[len(record)-1] = '}'
	return &plugins.BadRecord{Where: w.where(row), Cause: cause, Record: string(record)}
}

func (w *changeWriter) where(row int) string {
	key := bytes.ReplaceAll(w.changes.Keys.Text(row), []byte{0}, []byte(", "))
	return fmt.Sprintf("table %s, key (%s)=(%.200s)", w.table.name, strings.Join(w.table.key, ", "), key)
}
