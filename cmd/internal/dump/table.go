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

func writeTable(out *bufio.Writer, schema tuple.Schema, rows *tuple.Chunk, selected []uint32) error {
	t := table{out: out, schema: schema, widths: make([]int, len(schema))}
	heading := func(i int) []byte { return terminal.AppendEscaped(nil, []byte(schema[i].Name)) }
	for i, column := range rows.Columns {
		width := terminal.Width(heading(i))
		for _, row := range selected {
			width = max(width, terminal.Width(t.cell(column, row)))
		}
		t.widths[i] = min(width, maxWidth)
	}
	if err := t.writeLine(heading); err != nil {
		return err
	}
	for _, row := range selected {
		if err := t.writeLine(func(i int) []byte { return t.cell(rows.Columns[i], row) }); err != nil {
			return err
		}
	}
	return nil
}

// cell returns text that is valid until the next call.
func (t *table) cell(column *tuple.Vector, row uint32) []byte {
	t.raw = column.FormatPlain(t.raw[:0], int(row))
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
