package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// OutputOptions are the keys of a sink that writes a format.
var OutputOptions = []config.Field{
	{Name: "format", Shape: config.Enum(formatJSONL, formatCSV, formatTSV, formatLines),
		Doc: "How tuples are written. The default follows the file's extension, or is jsonl."},
	{Name: "header", Shape: config.Bool, Default: "true", Doc: "csv, tsv: whether the first row names the fields."},
	{Name: "delimiter", Shape: config.String, Doc: "csv, tsv: the character between cells."},
	{Name: "decimal", Shape: config.String, Doc: `csv, tsv: the decimal mark, "." (the default) or ",".`},
	{Name: "escape_formulas", Shape: config.Bool, Default: "true",
		Doc: "csv, tsv: whether a ' goes before text that a spreadsheet would run as a formula."},
}

// Output is a checked output format.
type Output struct {
	format    string
	hasHeader bool
	cells     cellStyle
	schema    tuple.Schema // the first that was bound
}

// NewOutput reads OutputOptions from def, and reports mistakes on it. The
// extension of path gives the default format.
func NewOutput(def config.Value, path string) *Output {
	out := &Output{format: cmp.Or(formatOf(path), formatJSONL)}
	if format := def.Get("format"); isGiven(format) {
		out.format = format.Text()
	} else if format.IsSet() {
		return &Output{format: formatJSONL}
	}
	isTable := out.format == formatCSV || out.format == formatTSV
	refuseUnless(isTable, def, out.format, "csv and tsv", "header", "delimiter", "decimal", "escape_formulas")
	out.hasHeader = isTable && !isOff(def.Get("header"))
	out.cells = newCellStyle(
		cmp.Or(readDelimiter(def.Get("delimiter")), defaultDelimiter(out.format)),
		cmp.Or(readDecimal(def.Get("decimal")), '.'),
		!isOff(def.Get("escape_formulas")))
	return out
}

func isOff(v config.Value) bool { return isGiven(v) && !v.Bool() }

// NewCSVOutput returns csv with its default options.
func NewCSVOutput() *Output {
	return &Output{format: formatCSV, hasHeader: true, cells: newCellStyle(',', '.', true)}
}

// NewJSONLOutput returns jsonl.
func NewJSONLOutput() *Output { return &Output{format: formatJSONL} }

// Bind returns the encoder of tuples with these fields. Only jsonl can be bound
// to different lists of fields. Calls must not overlap.
func (o *Output) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	switch {
	case o.format == formatJSONL:
		return newMemberKeys(schema).encode, nil
	case o.format == formatLines && len(schema) != 1:
		return nil, fmt.Errorf("format lines writes exactly one field, and there are %d (%s); use `project`, or another format",
			len(schema), strings.Join(schema.Names(), ", "))
	case o.schema != nil && !slices.Equal(o.schema.Names(), schema.Names()):
		return nil, fmt.Errorf("format %s needs the same fields in the same order from every stream: one writes [%s], this one [%s]",
			o.format, strings.Join(o.schema.Names(), ", "), strings.Join(schema.Names(), ", "))
	}
	o.schema = schema
	if o.format == formatLines {
		return linesEncoder(schema[0].Name), nil
	}
	return o.cells.encode, nil
}

// Header returns what an empty destination must start with, once Bind has been
// called: the row of headings with its line end, or nothing.
func (o *Output) Header() []byte {
	if !o.hasHeader || o.schema == nil {
		return nil
	}
	var row []byte
	for i, f := range o.schema {
		if i > 0 {
			row = append(row, o.cells.delimiter)
		}
		row = o.cells.appendString(row, []byte(f.Name))
	}
	return append(row, '\n')
}
