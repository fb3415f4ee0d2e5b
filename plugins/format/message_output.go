package format

import (
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/jsonl"
	"tridentctl/plugins/format/schemaregistry"
	"tridentctl/plugins/tuple"
)

var writingMessages = use{
	doc: "How a tuple is written as a message.",
	options: func(t plugins.FormatType) ([]config.Field, bool) {
		return t.WriteMessage.Options, t.WriteMessage.Configure != nil
	},
}

// MessageOutputOptions are the keys of a sink that writes each tuple as a message.
var MessageOutputOptions = writingMessages.keys()

// MessageOutput is a checked format for messages. They have no header and no line end.
type MessageOutput struct{ encoder plugins.MessageEncoder }

// MessageEncoder appends one row as a message. It may be called from many goroutines.
type MessageEncoder func(dst []byte, tuples *tuple.Chunk, row int) []byte

// NewMessageOutput reads MessageOutputOptions from def, and reports mistakes on it.
func NewMessageOutput(def config.Value) MessageOutput {
	t, def, ok := writingMessages.choose(def, "")
	if !ok {
		t = jsonl.Type // which takes any fields, so no further mistake follows from this one
	}
	return MessageOutput{t.WriteMessage.Configure(def, plugins.FormatEnv{Name: t.Name})}
}

// Bind is as Output.Bind. It refuses the formats that need BindSchema.
func (m MessageOutput) Bind(schema tuple.Schema) (MessageEncoder, error) {
	encode, err := m.encoder.BindMessages(schema)
	if err != nil {
		return nil, err
	}
	return MessageEncoder(encode), nil
}

// BindSchema is Bind for a sink that can reject a tuple and register a schema, and so can write every format.
func (m MessageOutput) BindSchema(fields tuple.Schema) (schemaregistry.Binding, error) {
	if encoder, hasSchema := m.encoder.(*schemaregistry.Encoder); hasSchema {
		return encoder.BindSchema(fields)
	}
	encode, err := m.encoder.BindMessages(fields)
	return schemaregistry.Binding{Encode: func(dst []byte, tuples *tuple.Chunk, row int) ([]byte, error) { return encode(dst, tuples, row), nil }}, err
}

// Registry returns where schemas are to be registered, or nil.
func (m MessageOutput) Registry() *schemaregistry.Client {
	if encoder, hasSchema := m.encoder.(*schemaregistry.Encoder); hasSchema {
		return encoder.Client
	}
	return nil
}
