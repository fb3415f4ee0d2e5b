// Package csv is the formats csv and tsv.
package csv

import (
	"bytes"
	"cmp"
	"errors"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/text"
)

// Type and TabType are the formats `csv` and `tsv`, which differ only in their usual delimiter.
var (
	Type    = newType("csv", "Rows of cells with commas between them, under a header.", ',', ".csv")
	TabType = newType("tsv", "As csv, with tabs between the cells.", '\t', ".tsv", ".tab")
)

var (
	delimiterOption = config.Field{Name: "delimiter", Shape: config.String, Doc: "The character between cells."}
	decimalOption   = config.Field{Name: "decimal", Shape: config.String, Doc: `The decimal mark, "." (the default) or ",".`}
	thousandsOption = config.Field{Name: "thousands", Shape: config.String, Doc: "The character between groups of digits."}
	quoteOption     = config.Field{Name: "quote", Shape: config.String,
		Doc: `With none, quotes are plain text. With '"', they enclose a cell even where its lines look like rows.`}
	escapeCharOption = config.Field{Name: "escape", Shape: config.String, Doc: `The character that escapes the next one, such as '\' in MySQL's exports.`}
	shortRowsOption  = config.Field{Name: "short_rows", Shape: config.Enum("fail", "pad"), Default: "fail",
		Doc: "What a row with too few cells does. With pad, the missing ones are nil."}

	streamOptions = []config.Field{
		{Name: "header", Shape: config.Bool, Default: "true",
			Doc: "Whether columns are found by heading. If not, they are in the order of fields."},
		{Name: "delimiter", Shape: config.String, Doc: "The character between cells. The default is found from the header."},
		quoteOption, escapeCharOption,
		{Name: "comment", Shape: config.String, Doc: "The character that starts a comment line, such as '#', or none."},
		shortRowsOption, decimalOption, thousandsOption,
	}
	messageOptions = []config.Field{
		{Name: "header", Shape: config.Bool, Default: "false", Doc: "A message has no header, so its cells are in the order of fields."},
		delimiterOption, quoteOption, escapeCharOption, shortRowsOption, decimalOption, thousandsOption,
	}
	writeHeaderOption = config.Field{Name: "header", Shape: config.Bool, Default: "true", Doc: "Whether the first row names the fields."}
)

func escapeOption(usual string) config.Field {
	return config.Field{Name: "escape_formulas", Shape: config.Bool, Default: usual,
		Doc: "Whether a ' goes before text that a spreadsheet would run as a formula."}
}

// variant is csv or tsv.
type variant struct{ usualDelimiter byte }

func newType(name, doc string, delimiter byte, extensions ...string) plugins.FormatType {
	v := variant{delimiter}
	return plugins.FormatType{
		Name: name, Doc: doc, Extensions: extensions,
		ReadStream:  text.StreamCodec(v.configureStream, streamOptions...),
		ReadMessage: text.MessageCodec(v.configureMessages, messageOptions...),
		WriteStream: plugins.Codec[plugins.StreamEncoder]{
			Options:   []config.Field{writeHeaderOption, delimiterOption, decimalOption, escapeOption("true")},
			Configure: func(def config.Value, env plugins.FormatEnv) plugins.StreamEncoder { return v.newEncoder(def, env) },
		},
		WriteMessage: plugins.Codec[plugins.MessageEncoder]{
			Options:   []config.Field{delimiterOption, decimalOption, escapeOption("false")},
			Configure: func(def config.Value, env plugins.FormatEnv) plugins.MessageEncoder { return v.newEncoder(def, env) },
		},
	}
}

func (v variant) configureStream(def config.Value, env plugins.FormatEnv) *text.Format {
	o := v.readOptions(def, env, !isOff(def.Get("header")))
	if o == nil {
		return nil
	}
	return &text.Format{Fields: o.fields, NewSplitter: newSplitter, NewSyntax: o.resumeStream, MatchesNil: o.escape != 0}
}

func (v variant) configureMessages(def config.Value, env plugins.FormatEnv) *text.Format {
	o := v.readOptions(def, env, false)
	if o == nil {
		return nil
	}
	if header := def.Get("header"); header.Bool() {
		header.Errorf("a message is one row and has no header; list a field for every column, in order")
	}
	t, _ := o.newTable(cmp.Or(o.delimiter, v.usualDelimiter), nil) // only headings can be wrong
	return &text.Format{
		Fields: o.fields, NewSplitter: newSplitter, Confine: t.checkOneRow, Quote: t.quote, Escape: o.escape, MatchesNil: o.escape != 0,
		NewSyntax: func(string, []byte) (text.Syntax, error) { return &stream{options: o, table: t, ofMessages: true}, nil },
	}
}

var errManyRows = errors.New("the message holds more than one row")

func (d dialect) checkOneRow(message []byte) error {
	scanner := recordScanner{dialect: d}
	switch _, next := scanner.find(message, len(message), true); {
	case scanner.state&isEscaped != 0:
		return errLastEscape
	case scanner.state == inQuotedCell:
		return errOpenQuote
	case next < len(message) || bytes.HasSuffix(message, []byte{'\n'}) && !d.isEscapedAt(message, len(message)-1):
		return errManyRows
	}
	return nil
}
