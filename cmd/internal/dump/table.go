package dump

import (
	"bufio"
	"strings"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/plugins/tuple"
)

// maxWidth keeps one long cell from padding every other row. It is still printed whole.
const maxWidth = 64

var spaces = strings.Repeat(" ", maxWidth)

// table formats each cell twice, to measure it and to print it, so it holds none.
type table struct {
	out        *bufio.Writer
	schema     tuple.Schema
	widths     []int
	raw, shown []byte
}

func writeTable(out *bufio.Writer, schema tuple.Schema, rows Rows) error {
	t := table{out: out, schema: schema, widths: make([]int, len(schema))}
	heading := func(i int) []byte { return terminal.AppendEscaped(nil, []byte(schema[i].Name)) }
	for i := range schema {
		t.widen(i, heading(i))
	}
	if err := rows(t.measure); err != nil {
		return err
	}
	if err := t.writeLine(heading); err != nil {
		return err
	}
	return rows(t.writeRows)
}

func (t *table) widen(column int, text []byte) {
	t.widths[column] = min(max(t.widths[column], terminal.Width(text)), maxWidth)
}

func (t *table) measure(rows *tuple.Chunk) error {
	for i, column := range rows.Columns {
		for row := range rows.Len {
			t.widen(i, t.cell(column, row))
		}
	}
	return nil
}

func (t *table) writeRows(rows *tuple.Chunk) error {
	for row := range rows.Len {
		if err := t.writeLine(func(i int) []byte { return t.cell(rows.Columns[i], row) }); err != nil {
			return err
		}
	}
	return nil
}

// cell returns text that is valid until the next call.
func (t *table) cell(column *tuple.Vector, row int) []byte {
	t.raw = column.FormatPlain(t.raw[:0], row)
	t.shown = terminal.AppendEscaped(t.shown[:0], t.raw)
	return t.shown
}

func (t *table) writeLine(cell func(column int) []byte) error {
	for i, field := range t.schema {
		if i > 0 {
			t.out.WriteString("  ")
		}
		text := cell(i)
		padding := spaces[:max(0, t.widths[i]-terminal.Width(text))]
		if field.Type.IsNumber() {
			t.out.WriteString(padding)
			padding = ""
		}
		t.out.Write(text)
		if i < len(t.schema)-1 {
			t.out.WriteString(padding)
		}
	}
	return t.out.WriteByte('\n')
}
