package format

import (
	"cmp"
	"slices"
	"sync"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// MessageInputOptions are the keys of a spout whose records come one to a message.
var MessageInputOptions = []config.Field{
	{Name: "format", Shape: config.Enum(formatLines, formatJSONL, formatCSV, formatTSV, formatRegex),
		Doc: "How a message is written. The default is regex with a pattern, jsonl with fields, and otherwise lines."},
	{Name: "fields", Shape: fieldsShape, Doc: fieldsDoc},
	{Name: "header", Shape: config.Bool, Default: "false",
		Doc: "csv, tsv: a message has no header, so its cells are in the order of fields."},
	{Name: "delimiter", Shape: config.String, Doc: "csv, tsv: the character between cells."},
	inputOption("quote"), inputOption("decimal"), inputOption("thousands"), inputOption("pattern"), inputOption("encoding"), inputOption("max_record_bytes"),
}

func inputOption(name string) config.Field {
	return InputOptions[slices.IndexFunc(InputOptions, func(f config.Field) bool { return f.Name == name })]
}

// Messages is a run of records that came one to a message, with their envelopes.
type Messages interface {
	// Values returns the text of each message. A nil value gives a tuple of nils.
	Values() [][]byte
	// Where names a message's place, for an error.
	Where(message int) string
	// AppendMeta appends the named meta field of each of these messages to out.
	AppendMeta(out *tuple.Vector, name string, messages []uint32)
}

// MessageInput is a checked format for messages. It may be used from many goroutines.
type MessageInput struct {
	input    *Input
	table    *table // nil unless the format is csv or tsv
	decoders sync.Pool
}

// NewMessageInput is NewInput for MessageInputOptions.
func NewMessageInput(def config.Value, meta tuple.Schema) *MessageInput {
	in := newInput(def, "", meta, true)
	if in == nil {
		return nil
	}
	m := &MessageInput{input: in}
	if in.isTable() {
		if header := def.Get("header"); header.Bool() {
			header.Errorf("a message is one row and has no header; list a field for every column, in order")
		}
		m.table, _ = in.newTable(cmp.Or(in.delimiter, defaultDelimiter(in.format)), nil) // only headings can be wrong
	}
	return m
}

// Schema returns the fields of the tuples that are read.
func (m *MessageInput) Schema() tuple.Schema { return m.input.Schema() }

// HasMeta reports whether a field takes the named meta field.
func (m *MessageInput) HasMeta(name string) bool {
	return slices.ContainsFunc(m.input.fields.list, func(f *field) bool { return f.meta == name })
}

// Decode parses messages as Piece.Decode does records. Needed is as in Origin.
func (m *MessageInput) Decode(messages Messages, needed []bool, out plugins.Collector) error {
	d, _ := m.decoders.Get().(*messageDecoder)
	if d == nil {
		d = &messageDecoder{decoder: newDecoder(m.input), input: m.input}
		d.table = m.table
	}
	values := messages.Values()
	for first := 0; first < len(values); first += len(d.placed) {
		d.join(values[first:])
		d.parse(needed)
		if err := d.deliver(messages, first, out); err != nil {
			return err
		}
	}
	// Scratch that grew for a huge message is not worth keeping.
	if cap(d.joined) <= 4*pieceBytes {
		m.decoders.Put(d)
	}
	return nil
}
