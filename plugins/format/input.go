// Package format turns text into tuples and tuples into text: lines, csv, tsv,
// jsonl and regex.
//
// Reading has two steps. A Reader cuts a stream into pieces of whole records,
// which is cheap and sequential. Each Piece then parses itself, on any core.
package format

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

const (
	formatLines = "lines"
	formatJSONL = "jsonl"
	formatCSV   = "csv"
	formatTSV   = "tsv"
	formatRegex = "regex"

	defaultRecordBytes = 16 << 20
	// A piece and its rewritten values must fit the 32-bit offsets of a span.
	mostRecordBytes = 1 << 30
)

// InputOptions are the keys of a spout or a table that reads a format.
var InputOptions = []config.Field{
	{Name: "format", Shape: config.Enum(formatLines, formatJSONL, formatCSV, formatTSV, formatRegex),
		Doc: "How records are written. The default follows the file's extension."},
	{Name: "fields", Shape: fieldsShape, Doc: fieldsDoc},
	{Name: "header", Shape: config.Bool, Default: "true",
		Doc: "csv, tsv: whether columns are found by heading. If not, they are in the order of fields."},
	{Name: "delimiter", Shape: config.String,
		Doc: "csv, tsv: the character between cells. The default is found from the header."},
	{Name: "quote", Shape: config.String,
		Doc: `csv, tsv: none if quotes are plain text, or '"' if they enclose a cell even where its lines look like rows.`},
	{Name: "comment", Shape: config.String, Doc: "csv, tsv: the character that starts a comment line, such as '#', or none."},
	{Name: "decimal", Shape: config.String, Doc: `csv, tsv: the decimal mark, "." (the default) or ",".`},
	{Name: "thousands", Shape: config.String, Doc: "csv, tsv: the character between groups of digits."},
	{Name: "pattern", Shape: config.String, Doc: "regex: a regular expression with named groups."},
	{Name: "encoding", Shape: config.String, Default: "utf-8",
		Doc: "The character encoding, such as windows-1252. A byte order mark overrides it."},
	{Name: "max_record_bytes", Shape: config.Size, Default: "16MiB", Doc: "The size of the longest record."},
}

// Input is a checked input format. It may be used from many goroutines.
type Input struct {
	format      string
	fields      *Fields
	encoding    encoding.Encoding // nil for UTF-8
	recordBytes int
	ofMessages  bool // each record comes alone, not in a stream

	hasHeader      bool
	delimiter      byte // 0 if the header decides
	quote, comment byte // 0 for none
	// Once the user has set an option, nothing that it settles is in doubt.
	isQuoteSet, isCommentSet bool
	wanted                   []string // the keys of the headings that fields name
	members                  *member
	pattern                  *pattern

	decoders sync.Pool
	surveyed atomic.Bool // warnOfMisspelling has looked
}

// NewInput reads InputOptions from def, and reports mistakes on it. The extension
// of path gives the default format; meta lists what the spout offers to `meta:`.
// It returns nil if the fields are not known.
func NewInput(def config.Value, path string, meta tuple.Schema) *Input {
	return newInput(def, path, meta, false)
}

func newInput(def config.Value, path string, meta tuple.Schema, ofMessages bool) *Input {
	format := def.Get("format")
	if format.IsSet() && !format.IsValid() {
		return nil
	}
	in := &Input{
		format:      inputFormat(def, path),
		encoding:    readEncoding(def.Get("encoding")),
		recordBytes: readRecordBytes(def.Get("max_record_bytes")),
		ofMessages:  ofMessages,
	}
	refuseUnless(in.isTable(), def, in.format, "csv and tsv", "header", "delimiter", "quote", "comment", "decimal", "thousands")
	refuseUnless(in.format == formatRegex, def, in.format, formatRegex, "pattern")

	fields := def.Get("fields")
	switch {
	case fields.IsSet():
		in.fields = readFields(fields, meta)
	case in.format == formatLines:
		in.fields = stringFields("line")
	case in.format != formatRegex:
		def.Errorf("format %s needs `fields`, such as fields: {name: string, count: int}", in.format)
	}
	if in.fields == nil && (fields.IsSet() || in.format != formatRegex) {
		return nil
	}
	if !in.configure(def) {
		return nil
	}
	return in
}

func (in *Input) configure(def config.Value) bool {
	switch in.format {
	case formatLines:
		return in.configureLines(def)
	case formatRegex:
		return in.configureRegex(def)
	case formatJSONL:
		in.members = newMembers(in.fields.list)
	default:
		in.configureTable(def)
	}
	return true
}

// Schema returns the fields of the tuples that are read.
func (in *Input) Schema() tuple.Schema { return in.fields.Schema() }

func (in *Input) isTable() bool { return in.format == formatCSV || in.format == formatTSV }

func (in *Input) tooLong() error {
	return fmt.Errorf("the record is longer than max_record_bytes (%d)", in.recordBytes)
}

func inputFormat(def config.Value, path string) string {
	switch byExtension := formatOf(path); {
	case def.Get("format").IsSet():
		return def.Get("format").Text()
	case byExtension != "":
		return byExtension
	case def.Get("pattern").IsSet():
		return formatRegex
	case def.Get("fields").IsSet():
		return formatJSONL
	default:
		return formatLines
	}
}

// formatOf returns the format that a file's extension names, or "".
func formatOf(path string) string {
	path = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst")
	switch filepath.Ext(path) {
	case ".csv":
		return formatCSV
	case ".tsv", ".tab":
		return formatTSV
	case ".jsonl", ".ndjson", ".json":
		return formatJSONL
	default:
		return ""
	}
}

func refuseUnless(allowed bool, def config.Value, format, owners string, options ...string) {
	for _, name := range options {
		if option := def.Get(name); !allowed && option.IsSet() && option.IsValid() {
			option.Errorf("`%s` is an option of %s, but `format` is %s", name, owners, format)
		}
	}
}

// isGiven reports whether the user wrote a value that can be used.
func isGiven(v config.Value) bool { return v.IsSet() && v.IsValid() }

func readRecordBytes(v config.Value) int {
	if !isGiven(v) {
		return defaultRecordBytes
	}
	if v.Size() < 1 || v.Size() > mostRecordBytes {
		v.Errorf("max_record_bytes must be from 1 byte to 1GiB")
		return defaultRecordBytes
	}
	return v.Size()
}

// readDelimiter returns 0 if none is given.
func readDelimiter(v config.Value) byte {
	switch text := v.Text(); {
	case !isGiven(v):
		return 0
	case text == `\t` || text == "tab":
		return '\t'
	case len(text) == 1 && isDelimiter(text[0]):
		return text[0]
	default:
		v.Errorf(`the delimiter must be one ASCII character, such as ";" or "\t", and no quote or line end`)
		return 0
	}
}

func isDelimiter(c byte) bool { return c < 0x80 && !slices.Contains([]byte("\x00\"\r\n"), c) }

func defaultDelimiter(format string) byte {
	if format == formatTSV {
		return '\t'
	}
	return ','
}

// readDecimal returns 0 if none is given.
func readDecimal(v config.Value) byte {
	if !isGiven(v) {
		return 0
	}
	if v.Text() != "." && v.Text() != "," {
		v.Errorf(`decimal must be "." or ","`)
		return 0
	}
	return v.Text()[0]
}
