// Package lines is the format in which each line is one value.
package lines

import (
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/text"
)

// Type is the format `lines`.
var Type = plugins.FormatType{
	Name:           "lines",
	Doc:            "Each line is a tuple of one field, `line`.",
	ReadsByDefault: true,
	Envelopes:      []string{container.Envelope},
	ReadStream:     text.StreamCodec(configure, text.MultilineOption),
	ReadMessage:    text.MessageCodec(configure),
	WriteStream: plugins.Codec[plugins.StreamEncoder]{
		Configure: func(_ config.Value, env plugins.FormatEnv) plugins.StreamEncoder { return newEncoder(env) },
	},
	WriteMessage: plugins.Codec[plugins.MessageEncoder]{
		Configure: func(_ config.Value, env plugins.FormatEnv) plugins.MessageEncoder { return newEncoder(env) },
	},
}

// configure lets `fields` rename the line, type it, and add meta fields.
func configure(def config.Value, env plugins.FormatEnv) *text.Format {
	fields, section := field.Strings("line"), def.Get("fields")
	if section.IsSet() {
		fields = field.Read(section, env.Meta)
	}
	if fields == nil {
		return nil
	}
	for _, f := range fields {
		if f.InRecord() && f.From != "line" {
			section.Errorf("format lines has one field, `line`, and no %q; to split lines, set `format` to csv, jsonl, logfmt, syslog or regex", f.From)
			return nil
		}
	}
	return &text.Format{
		Fields:      fields,
		NewSplitter: func() text.Splitter { return splitter{} },
		NewSyntax:   func(string, []byte) (text.Syntax, error) { return syntax{}, nil },
	}
}

// syntax takes blank lines for records too.
type syntax struct{ text.Lines }

func (syntax) IsBlank([]byte) bool { return false }

type splitter struct{}

func (splitter) Start(d *text.Decoder) { d.FindLines() }

func (splitter) Split(d *text.Decoder, ends []uint32) {
	for _, end := range ends {
		if record := d.NextRecord(end); d.IsUTF8 || d.CheckUTF8(record) {
			d.Records = append(d.Records, record)
		}
	}
	for i := range d.Columns {
		if c := &d.Columns[i]; c.IsUsed() {
			for row, record := range d.Records {
				c.Cells[row] = d.Content(record)
			}
		}
	}
}
