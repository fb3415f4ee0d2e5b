package format

import (
	"io"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/csv"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

const (
	defaultRecordBytes = 16 << 20
	// A piece and its rewritten values must fit the 32-bit offsets of a span.
	mostRecordBytes = 1 << 30
)

var recordBytesOption = config.Field{Name: "max_record_bytes", Shape: config.Size, Default: "16MiB", Doc: "The size of the longest record."}

var readingStreams = use{
	doc: "How records are written. The default follows the file's extension.", hasPath: true, isReading: true,
	options: func(t plugins.FormatType) ([]config.Field, bool) {
		if t.ReadStream.Configure != nil {
			return t.ReadStream.Options, true
		}
		return t.ReadFile.Options, t.ReadFile.Configure != nil
	},
}

// InputOptions are the keys of a spout or a table that reads a format.
var InputOptions = readingStreams.keys()

// Input is a checked input format. It may be used from many goroutines.
type Input struct {
	name         string
	schema       tuple.Schema
	recordBytes  int
	emitsChanges bool

	stream plugins.StreamDecoder // nil if the format needs random access
	text   plugins.TextDecoder   // nil unless stream is one
	file   plugins.FileDecoder
}

// NewInput reads InputOptions from def, and reports mistakes on it. The extension
// of path gives the default format; meta lists what the spout offers to `meta:`.
// It returns nil if the fields are not known.
func NewInput(def config.Value, path string, meta tuple.Schema) *Input {
	t, def, ok := readingStreams.choose(def, path)
	if !ok {
		return nil
	}
	env, ok := readingEnv(t, def, meta)
	if !ok {
		return nil
	}
	in := &Input{name: t.Name, recordBytes: env.MaxRecordBytes, emitsChanges: env.Envelope != ""}
	if t.ReadStream.Configure == nil {
		if in.file = t.ReadFile.Configure(def, env); in.file == nil {
			return nil
		}
		in.schema = in.file.Schema()
		return in
	}
	if in.stream = t.ReadStream.Configure(def, env); in.stream == nil {
		return nil
	}
	in.schema = in.stream.Schema()
	in.text, _ = in.stream.(plugins.TextDecoder)
	return in
}

func readingEnv(t plugins.FormatType, def config.Value, meta tuple.Schema) (env plugins.FormatEnv, ok bool) {
	env = plugins.FormatEnv{Name: t.Name, Meta: meta, MaxRecordBytes: defaultRecordBytes}
	switch v := def.Get("max_record_bytes"); {
	case !v.IsGiven():
	case v.Size() < 1 || v.Size() > mostRecordBytes:
		v.Errorf("max_record_bytes must be from 1 byte to 1GiB")
	default:
		env.MaxRecordBytes = v.Size()
	}
	if env.Envelope, ok = readEnvelope(t, def); env.Envelope == container.Envelope {
		env.Envelope, env.IsContainer, env.Meta = "", true, slices.Concat(meta, container.Meta)
	}
	return env, ok
}

// InputName returns the format that InputOptions and a path choose, such as "csv".
func InputName(def config.Value, path string) string {
	return readingStreams.catalogueOf(def).named(def, path).Name
}

// InputOptionsOf returns InputOptions as def was checked against them, which is with the
// formats of a registry.
func InputOptionsOf(def config.Value) []config.Field { return readingStreams.catalogueOf(def).Keys() }

// IsExtension reports whether a format that def could name is the default for an extension, such as ".csv".
func IsExtension(def config.Value, extension string) bool {
	return slices.ContainsFunc(readingStreams.catalogueOf(def).formats, func(t plugins.FormatType) bool {
		return slices.Contains(t.Extensions, extension)
	})
}

// Schema returns the fields of the tuples that are read.
func (in *Input) Schema() tuple.Schema { return in.schema }

// EmitsChanges reports whether the records are changes to a table, under EnvelopeOptions.
func (in *Input) EmitsChanges() bool { return in.emitsChanges }

// IsText reports whether the format is one of lines of text.
func (in *Input) IsText() bool { return in.text != nil }

// JoinsLines reports whether only the start of the next record ends one, as under `multiline`.
// A reader then holds the last one back until Reader.SetQuiet, or the end.
func (in *Input) JoinsLines() bool {
	joiner, ok := in.stream.(interface{ JoinsLines() bool })
	return ok && joiner.JoinsLines()
}

// IsUTF8 reports whether a stream that starts with head, three bytes or all
// there is, needs no Transcode.
func (in *Input) IsUTF8(head []byte) bool { return in.text == nil || in.text.IsUTF8(head) }

// Transcode returns r, from its start, as UTF-8. A stream that IsUTF8 passes
// unchanged, valid or not. Any other cannot be read again after io.EOF.
func (in *Input) Transcode(r io.Reader) io.Reader {
	if in.text == nil {
		return r
	}
	return in.text.Transcode(r)
}

// Unfold returns a whole text with one record a line. Under jsonl, a text that is
// one JSON document gives its object, or the elements of its array. Any other is unchanged.
func (in *Input) Unfold(whole []byte) []byte {
	if in.text == nil {
		return whole
	}
	return in.text.Unfold(whole)
}

// NotText returns an error that names the kind of a stream, if it starts like a well-known binary one.
func NotText(start []byte) error { return text.CheckNotBinary(start) }

// FindHeading returns the column that a field's heading names in a CSV header.
func FindHeading(headings []string, heading string) (int, error) {
	return csv.FindHeading(headings, heading)
}
