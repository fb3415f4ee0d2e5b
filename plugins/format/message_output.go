package format

import (
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// MessageOutputOptions are the keys of a sink that writes each tuple as a message.
var MessageOutputOptions = []config.Field{
	{Name: "format", Shape: config.Enum(formatJSONL, formatCSV, formatTSV, formatLines), Default: formatJSONL,
		Doc: "How a tuple is written as a message."},
	{Name: "delimiter", Shape: config.String, Doc: "csv, tsv: the character between cells."},
	{Name: "decimal", Shape: config.String, Doc: `csv, tsv: the decimal mark, "." (the default) or ",".`},
	{Name: "escape_formulas", Shape: config.Bool, Default: "false",
		Doc: "csv, tsv: whether a ' goes before text that a spreadsheet would run as a formula."},
}

// MessageOutput is a checked format for messages. They have no header and no line end.
type MessageOutput struct{ output *Output }

// MessageEncoder appends one row as a message. It may be called from many goroutines.
type MessageEncoder func(dst []byte, tuples *tuple.Chunk, row int) []byte

// NewMessageOutput reads MessageOutputOptions from def, and reports mistakes on it.
func NewMessageOutput(def config.Value) MessageOutput {
	out := NewOutput(def, "")
	out.cells = newCellStyle(out.cells.delimiter, out.cells.decimal, def.Get("escape_formulas").Bool())
	return MessageOutput{out}
}

// Bind is as Output.Bind.
func (m MessageOutput) Bind(schema tuple.Schema) (MessageEncoder, error) {
	if _, err := m.output.Bind(schema); err != nil {
		return nil, err
	}
	switch m.output.format {
	case formatJSONL:
		return newMemberKeys(schema).appendRow, nil
	case formatLines:
		return func(dst []byte, tuples *tuple.Chunk, row int) []byte { return tuples.Columns[0].FormatPlain(dst, row) }, nil
	default:
		return m.output.cells.appendRow, nil
	}
}
