package csv

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

// options is the checked definition of an input.
type options struct {
	variant
	fields      field.List
	wanted      []string // the keys of the headings that fields name
	fileName    string   // set if its folders give values to some fields, whose headings are not in wanted
	recordBytes int
	// takesHeadings is set if each heading is a value of its field, so a header would pass for a row.
	takesHeadings bool

	hasHeader              bool
	delimiter              byte // 0 if the header decides
	quote, comment, escape byte // 0 for none
	padsRows               bool
	// Text that reads in two ways stops the run only if the option that settles it is not set.
	isQuoteSet, isCommentSet bool
}

// readOptions returns nil if the fields are not known.
func (v variant) readOptions(def config.Value, env plugins.FormatEnv, hasHeader bool) *options {
	o := &options{variant: v, fields: field.Require(def, env), recordBytes: env.MaxRecordBytes, hasHeader: hasHeader}
	if o.fields == nil {
		return nil
	}
	o.readDialect(def)
	numbers := readNumberStyle(def)
	for _, f := range o.fields {
		if f.Numbers = numbers; f.InRecord() {
			o.wanted = append(o.wanted, headingKey(f.From))
		}
		if from := f.Def.Get("from"); from.IsGiven() && !hasHeader {
			from.Errorf("`from` names a heading, but there is no header; list a field for every column, in order")
		}
	}
	o.takesHeadings = !slices.ContainsFunc(o.fields, func(f *field.Field) bool {
		return f.InRecord() && (f.Type == tuple.Time || !takes(f, f.From)) // a time's format may have been refused
	})
	if len(o.wanted) == 0 {
		def.Get("fields").Errorf("format %s needs a field that is read from a column", env.Name)
	}
	return o
}

// forFile returns the options for one file. It need not have a column that a folder of its path gives.
func (o *options) forFile(name string) *options {
	if !slices.ContainsFunc(o.fields, func(f *field.Field) bool { return f.HasFolder(name) }) {
		return o
	}
	own := *o
	own.fileName, own.wanted = name, nil
	for _, f := range o.fields {
		if f.InRecord() && !f.HasFolder(name) {
			own.wanted = append(own.wanted, headingKey(f.From))
		}
	}
	// A heading that is absent cannot show a repeated header by being a bad value.
	own.takesHeadings = true
	return &own
}

func (o *options) readDialect(def config.Value) {
	o.delimiter, o.quote = readDelimiter(def.Get("delimiter")), '"'
	quote, comment := def.Get("quote"), def.Get("comment")
	o.isQuoteSet, o.isCommentSet = quote.IsGiven(), comment.IsGiven()
	switch given := quote.Text(); {
	case !o.isQuoteSet, given == `"`:
	case given == "none":
		o.quote = 0
	default:
		quote.Errorf(`quote must be '"' or none`)
	}
	switch given := comment.Text(); {
	case !o.isCommentSet, given == "none":
	case len(given) != 1 || !isDelimiter(given[0]) || text.IsPadding(given[0]):
		comment.Errorf("comment must be one ASCII character, such as '#', or none")
	case given[0] == cmp.Or(o.delimiter, o.usualDelimiter):
		comment.Errorf("comment and `delimiter` must differ, and both are %q", given)
	default:
		o.comment = given[0]
	}
	switch escape := def.Get("escape"); {
	case !escape.IsGiven(), escape.Text() == "none", escape.Text() == `"`: // A quote is escaped by another anyway.
	case len(escape.Text()) != 1 || !isDelimiter(escape.Text()[0]) || text.IsPadding(escape.Text()[0]):
		escape.Errorf(`escape must be one ASCII character, such as '\'`)
	case escape.Text()[0] == cmp.Or(o.delimiter, o.usualDelimiter), escape.Text()[0] == o.comment:
		escape.Errorf("escape must differ from `delimiter` and `comment`")
	default:
		o.escape = escape.Text()[0]
	}
	o.padsRows = def.Get("short_rows").Text() == "pad"
}

func (o *options) dialect(delimiter byte) dialect {
	return dialect{delimiter, o.quote, o.comment, o.escape}
}

// readDelimiter returns 0 if none is given.
func readDelimiter(v config.Value) byte {
	switch given := v.Text(); {
	case !v.IsGiven():
		return 0
	case given == `\t` || given == "tab":
		return '\t'
	case len(given) == 1 && isDelimiter(given[0]):
		return given[0]
	default:
		v.Errorf(`the delimiter must be one ASCII character, such as ";" or "\t", and no quote or line end`)
		return 0
	}
}

func isDelimiter(c byte) bool { return c < 0x80 && !slices.Contains([]byte("\x00\"\r\n"), c) }

// readDecimal returns 0 if none is given.
func readDecimal(v config.Value) byte {
	if !v.IsGiven() {
		return 0
	}
	if v.Text() != "." && v.Text() != "," {
		v.Errorf(`decimal must be "." or ","`)
		return 0
	}
	return v.Text()[0]
}

func isOff(v config.Value) bool { return v.IsGiven() && !v.Bool() }

func readNumberStyle(def config.Value) number.Style {
	style := number.Style{HasOptions: true, Decimal: readDecimal(def.Get("decimal"))}
	thousands := def.Get("thousands")
	if !thousands.IsGiven() {
		return style
	}
	mark, size := utf8.DecodeRuneInString(thousands.Text())
	switch mark = number.PlainMark(mark); {
	case size != len(thousands.Text()) || !strings.ContainsRune(",. '_", mark):
		thousands.Errorf(`thousands must be ",", ".", " ", "'" or "_"`)
	case mark == rune(style.Point()):
		thousands.Errorf("thousands and `decimal` must differ, and both are %q", string(mark))
	default:
		style.Thousands = mark
	}
	return style
}
