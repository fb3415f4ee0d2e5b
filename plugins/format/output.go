package format

import (
	"io"
	"iter"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/csv"
	"tridentctl/plugins/format/jsonl"
	"tridentctl/plugins/tuple"
)

var writingStreams = use{
	doc: "How tuples are written. The default follows the file's extension, or is jsonl.", hasPath: true,
	options: func(t plugins.FormatType) ([]config.Field, bool) {
		if t.WriteStream.Configure != nil {
			return t.WriteStream.Options, true
		}
		return t.WriteFile.Options, t.WriteFile.Configure != nil
	},
}

// OutputOptions are the keys of a sink that writes a format.
var OutputOptions = writingStreams.keys()

// Output is a checked output format.
type Output struct {
	name, extension string

	stream plugins.StreamEncoder // nil if the format writes only whole files
	file   plugins.FileEncoder
}

// NewOutput reads OutputOptions from def, and reports mistakes on it. The
// extension of path gives the default format.
func NewOutput(def config.Value, path string) *Output {
	out := NewFileOutput(def, path)
	if out.stream == nil {
		def.Get("format").Errorf("format %s writes only whole files, so nothing can be appended; use another format, or a file sink whose path ends in /, for a folder of parts",
			OutputName(def, path))
	}
	return out
}

// NewFileOutput is NewOutput for a sink that writes with WriteFile.
func NewFileOutput(def config.Value, path string) *Output {
	t, def, ok := writingStreams.choose(def, path)
	if !ok {
		return NewJSONLOutput() // which takes any fields, so no further mistake follows from this one
	}
	return newOutput(t, def)
}

func newOutput(t plugins.FormatType, def config.Value) *Output {
	env := plugins.FormatEnv{Name: t.Name}
	o := &Output{name: t.Name, extension: "." + t.Name}
	if len(t.Extensions) > 0 {
		o.extension = t.Extensions[0]
	}
	if t.WriteStream.Configure == nil {
		o.file = t.WriteFile.Configure(def, env)
	} else {
		o.stream = t.WriteStream.Configure(def, env)
	}
	return o
}

// Name returns the format's, such as "csv".
func (o *Output) Name() string { return o.name }

// Extension returns the one for files of the format, such as ".csv".
func (o *Output) Extension() string { return o.extension }

// IsStream reports whether the output can be appended to. Any other format compresses its files by itself.
func (o *Output) IsStream() bool { return o.stream != nil }

// NewCSVOutput returns csv with its default options.
func NewCSVOutput() *Output {
	return newOutput(csv.Type, config.Value{}.As(config.Object(csv.Type.WriteStream.Options...)))
}

// NewJSONLOutput returns jsonl.
func NewJSONLOutput() *Output { return newOutput(jsonl.Type, config.Value{}) }

// OutputName returns the format that OutputOptions and a path choose.
func OutputName(def config.Value, path string) string {
	return writingStreams.catalogueOf(def).named(def, path).Name
}

// Bind returns the encoder of tuples with these fields. Most formats cannot be bound
// to different lists of fields. Calls must not overlap.
func (o *Output) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	if o.stream == nil {
		return o.file.Bind(schema)
	}
	return o.stream.Bind(schema)
}

// Header returns what an empty destination must start with, once Bind has been
// called: the row of headings with its line end, or nothing.
func (o *Output) Header() []byte {
	if o.stream == nil {
		return nil
	}
	return o.stream.Header()
}

// WriteFile writes a whole file, of the parts that the encoders gave.
func (o *Output) WriteFile(w io.Writer, parts iter.Seq[[]byte], options plugins.FileOptions) error {
	if o.stream == nil {
		return o.file.WriteFile(w, parts, options)
	}
	if _, err := w.Write(o.Header()); err != nil {
		return err
	}
	for part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
