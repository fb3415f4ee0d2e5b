// Package avro is the format of Apache Avro: container files, and messages that name their
// schema in a registry. See https://avro.apache.org/docs/current/specification/.
//
// Values are read as the writer's schema says, and found by name. There is no reader's
// schema: a field that the writer's lacks is nil.
package avro

import (
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/schemaregistry"
)

// Type is the format `avro`.
var Type = plugins.FormatType{
	Name:         "avro",
	Doc:          "Avro container files, or messages with a schema in a registry.",
	Extensions:   []string{".avro"},
	Envelopes:    []string{debezium.Envelope},
	ReadStream:   plugins.Codec[plugins.StreamDecoder]{Options: []config.Field{field.Option}, Configure: configureFiles},
	ReadMessage:  plugins.Codec[plugins.MessageDecoder]{Options: []config.Field{field.Option, schemaregistry.Option}, Configure: configureMessages},
	WriteFile:    plugins.Codec[plugins.FileEncoder]{Configure: configureFileEncoder},
	WriteMessage: plugins.Codec[plugins.MessageEncoder]{Options: []config.Field{schemaregistry.Option}, Configure: configureMessageEncoder},
}

func requireRegistry(def config.Value) *schemaregistry.Client {
	client := schemaregistry.Read(def)
	if client == nil {
		def.Get("format").Errorf("format avro needs `registry`, the URL of the schema registry")
	}
	return client
}
