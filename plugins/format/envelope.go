package format

import (
	"reflect"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/debezium"
)

// EnvelopeOptions are further keys for a spout that reads a format, and that is a
// plugins.ChangeSpout if its Input or MessageInput EmitsChanges.
var EnvelopeOptions = []config.Field{
	{Name: "envelope", Shape: config.Enum(debezium.Envelope, container.Envelope),
		Doc: "With debezium, records are change events, and the stream holds the table's current rows. " +
			"With container, lines of CRI or Docker logs are unwrapped first."},
	{Name: "key", Shape: config.ListOf(config.String), Doc: "With envelope debezium: the fields of the table's primary key."},
}

// readEnvelope returns the `envelope` of a definition that was checked against
// EnvelopeOptions, if it has one. After a mistake, ok is false.
func readEnvelope(t plugins.FormatType, def config.Value) (name string, ok bool) {
	envelope, key := def.Get("envelope"), def.Get("key")
	switch {
	case !reflect.DeepEqual(def.Declared("envelope"), EnvelopeOptions[0]):
		return "", true // a connector's own keys may have these names
	case !envelope.IsValid():
		return "", false
	case envelope.Text() != debezium.Envelope && key.IsGiven():
		key.Errorf("`key` is for change events; set envelope: debezium, or remove it")
		return "", false
	case envelope.Text() == container.Envelope && !slices.Contains(t.Envelopes, container.Envelope):
		envelope.Errorf("format %s cannot be read from a container's log; set `format` to lines, jsonl, logfmt, syslog or regex", t.Name)
		return "", false
	case envelope.IsSet() && !slices.Contains(t.Envelopes, envelope.Text()):
		envelope.Errorf("format %s cannot hold %s events; set format: jsonl, and list the table's columns in `fields`", t.Name, envelope.Text())
		return "", false
	}
	return envelope.Text(), true
}
