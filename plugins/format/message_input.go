package format

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

var readingMessages = use{
	doc: "How a message is written. The default is regex with a pattern, jsonl with fields, and otherwise lines.", isReading: true,
	options: func(t plugins.FormatType) ([]config.Field, bool) {
		return t.ReadMessage.Options, t.ReadMessage.Configure != nil
	},
}

// MessageInputOptions are the keys of a spout whose records come one to a message.
var MessageInputOptions = readingMessages.keys()

// Messages is a run of records that came one to a message.
type Messages interface{ plugins.Messages }

// MessageInput is a checked format for messages. It may be used from many goroutines.
type MessageInput struct {
	decoder      plugins.MessageDecoder
	meta         []string // the meta fields that are read
	emitsChanges bool
}

// NewMessageInput is NewInput for MessageInputOptions.
func NewMessageInput(def config.Value, meta tuple.Schema) *MessageInput {
	t, def, ok := readingMessages.choose(def, "")
	if !ok {
		return nil
	}
	env, ok := readingEnv(t, def, meta)
	if !ok {
		return nil
	}
	if env.IsContainer {
		def.Get("envelope").Errorf("envelope container is for files and streams, since a line's parts may be in several messages")
		return nil
	}
	m := &MessageInput{decoder: t.ReadMessage.Configure(def, env), emitsChanges: env.Envelope != ""}
	if m.decoder == nil {
		return nil
	}
	for _, e := range def.Get("fields").Entries() {
		m.meta = append(m.meta, e.Value.Get("meta").Text())
	}
	return m
}

// Schema returns the fields of the tuples that are read.
func (m *MessageInput) Schema() tuple.Schema { return m.decoder.Schema() }

// EmitsChanges is as Input.EmitsChanges.
func (m *MessageInput) EmitsChanges() bool { return m.emitsChanges }

// HasMeta reports whether a field takes the named meta field.
func (m *MessageInput) HasMeta(name string) bool { return slices.Contains(m.meta, name) }

// Decode parses messages as Piece.Decode does records. Needed is as in Origin.
func (m *MessageInput) Decode(messages Messages, needed []bool, out plugins.Collector) error {
	return m.decoder.Decode(messages, needed, out)
}
