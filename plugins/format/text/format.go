// Package text is what the text formats share: encodings, line ends, the limit on a
// record, bad records, and turning cells of text into columns.
//
// A format that parses one line at a time needs only ByLine. A faster one implements
// Splitter, which works on thousands of records at once, and one whose records are
// not lines also implements Syntax.
package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/fastregexp"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/tuple"
)

// Format is what one text format adds to this package's decoding.
type Format struct {
	Fields field.List
	// NewSplitter is called once for each Decoder.
	NewSplitter func() Splitter
	// NewSyntax is called for each stream, with its name and what Syntax.State returned at the place
	// where reading resumes. If it is nil, records are lines.
	NewSyntax func(name string, state []byte) (Syntax, error)

	// Confine makes sure that a message is one record, and so cannot spoil the next. It
	// may change the message's bytes. It is called if messages hold a line end, Quote or Escape,
	// and may be nil if the splitter takes records as they are given.
	Confine       func(message []byte) error
	Quote, Escape byte
	// Unfold, if set, is that of plugins.TextDecoder.
	Unfold func(text []byte) []byte
	// MatchesNil is set if the splitter itself finds the cells that are `nil_values`.
	MatchesNil bool
}

// ContainerAdvice ends the message about a line that a container runtime has wrapped.
const ContainerAdvice = "; the line is from a container's log, so set envelope: container"

// ErrWrapped is for a format that would take the envelope of such a line for a part of the record.
var ErrWrapped = errors.New("the record is wrapped" + ContainerAdvice)

// Configure reads a format's options from def, and reports mistakes on it. It returns
// nil if the fields are not known.
type Configure func(def config.Value, env plugins.FormatEnv) *Format

var encodingOption = config.Field{Name: "encoding", Shape: config.String, Default: "utf-8",
	Doc: "The character encoding, such as windows-1252. A byte order mark overrides it."}

var invalidOption = config.Field{Name: "invalid_utf8", Shape: config.Enum("fail", "replace"), Default: "fail",
	Doc: "What a byte that is not UTF-8 does. With replace it becomes U+FFFD."}

// StreamCodec returns the codec that reads a stream of a text format. It takes `fields`,
// the given options, `nil_values`, `encoding` and `invalid_utf8`.
func StreamCodec(configure Configure, options ...config.Field) plugins.Codec[plugins.StreamDecoder] {
	return newCodec(configure, options, func(in *input) plugins.StreamDecoder { return in })
}

// MessageCodec is StreamCodec for records that come one to a message.
func MessageCodec(configure Configure, options ...config.Field) plugins.Codec[plugins.MessageDecoder] {
	return newCodec(configure, options, func(in *input) plugins.MessageDecoder { return in })
}

func newCodec[C any](configure Configure, options []config.Field, as func(*input) C) plugins.Codec[C] {
	return plugins.Codec[C]{
		Options: slices.Concat([]config.Field{field.Option}, options, []config.Field{field.NilOption, encodingOption, invalidOption}),
		Configure: func(def config.Value, env plugins.FormatEnv) (codec C) {
			charset := readEncoding(def.Get("encoding"))
			multiline := readMultiline(def.Get(MultilineOption.Name))
			if format := configure(def, env); format != nil {
				format.Fields.ReadNilValues(def)
				codec = as(&input{
					Format: *format, schema: format.Fields.Schema(), encoding: charset, recordBytes: env.MaxRecordBytes,
					replacesInvalid: def.Get(invalidOption.Name).Text() == "replace", multiline: multiline, isContainer: env.IsContainer,
				})
			}
			return codec
		},
	}
}

// input is a configured text format, for streams or for messages.
type input struct {
	Format
	schema      tuple.Schema
	encoding    encoding.Encoding // nil for UTF-8
	recordBytes int
	decoders    sync.Pool

	replacesInvalid bool
	multiline       *fastregexp.Regexp // for the first line of a record; may be nil
	isContainer     bool

	isMissingStartTold atomic.Bool
}

func (in *input) Schema() tuple.Schema { return in.schema }

// FieldList lets the folders of a file's path give values to the fields.
func (in *input) FieldList() field.List { return in.Fields }

// JoinsLines reports whether only the start of the next record ends one.
func (in *input) JoinsLines() bool { return in.multiline != nil }

func (in *input) Unfold(text []byte) []byte {
	if in.Format.Unfold == nil || in.encoding != nil {
		return text
	}
	return in.Format.Unfold(text)
}

func (in *input) syntax(name string, state []byte) (Syntax, error) {
	if in.multiline != nil || in.isContainer {
		return in.newJoiner(state)
	}
	if in.NewSyntax == nil {
		return Lines{}, nil
	}
	return in.NewSyntax(name, state)
}

func (in *input) tooLong() error {
	return fmt.Errorf("the record is longer than max_record_bytes (%d)", in.recordBytes)
}

// FixedFields is for an encoder that writes no names beside its values, so that every
// stream must give it the same fields.
type FixedFields struct {
	Format string       // its name
	Schema tuple.Schema // the last that was bound
}

// Check takes the fields of one more stream.
func (f *FixedFields) Check(schema tuple.Schema) error {
	if f.Schema != nil && !slices.Equal(f.Schema.Names(), schema.Names()) {
		return fmt.Errorf("format %s needs the same fields in the same order from every stream: one writes [%s], this one [%s]",
			f.Format, strings.Join(f.Schema.Names(), ", "), strings.Join(schema.Names(), ", "))
	}
	f.Schema = schema
	return nil
}
