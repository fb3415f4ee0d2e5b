// Package jsonl is the format of JSON lines.
package jsonl

import (
	"sync/atomic"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/format/schemaregistry"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

// Type is the format `jsonl`.
var Type = plugins.FormatType{
	Name:            "jsonl",
	Doc:             "Each line is a JSON object. An array of objects, or indented objects in a row, is read too.",
	Extensions:      []string{".jsonl", ".ndjson", ".json"},
	ImpliedBy:       "fields",
	WritesByDefault: true,
	Envelopes:       []string{debezium.Envelope, container.Envelope},
	ReadStream:      text.StreamCodec(configure),
	ReadMessage:     schemaregistry.StripFrames(text.MessageCodec(configure)),
	WriteStream: plugins.Codec[plugins.StreamEncoder]{
		Configure: func(config.Value, plugins.FormatEnv) plugins.StreamEncoder { return encoder{} },
	},
	WriteMessage: plugins.Codec[plugins.MessageEncoder]{
		Configure: func(config.Value, plugins.FormatEnv) plugins.MessageEncoder { return encoder{} },
	},
}

func configure(def config.Value, env plugins.FormatEnv) *text.Format {
	fields := field.Require(def, env)
	if fields == nil {
		return nil
	}
	return &text.Format{
		Fields:      fields,
		NewSplitter: splitterMaker(def, env, fields),
		NewSyntax:   func(_ string, state []byte) (text.Syntax, error) { return newSyntax(state, env.MaxRecordBytes) },
		Confine:     joinLines,
		Unfold:      unfold,
	}
}

func splitterMaker(def config.Value, env plugins.FormatEnv, fields field.List) func() text.Splitter {
	isSpellingChecked := new(atomic.Bool)
	if env.Envelope != "" {
		layout := newEventLayout(fields, debezium.ReadKey(def, fields))
		return func() text.Splitter { return newChangeSplitter(layout, isSpellingChecked) }
	}
	root := jsontext.NewPaths()
	for i, f := range fields {
		if f.InRecord() {
			root.Add(f.From, i)
		}
	}
	return func() text.Splitter {
		return &splitter{Walker: jsontext.Walker{Found: make([]tuple.Span, len(fields))}, root: root, isSpellingChecked: isSpellingChecked}
	}
}

func joinLines(message []byte) error {
	flatten(message)
	return nil
}
