package kafka

import (
	"context"
	"encoding/json"
	"errors"

	"tridentctl/plugins/format/schemaregistry"
)

var errNoRegistry = errors.New("the pending output of this sink has a schema to register; put `format` and `registry` back for one run")

// setSchemaIDs registers the schemas of some messages, and puts their ids in the messages' frames.
func (w *writer) setSchemaIDs(ctx context.Context, messages []message) error {
	var schema []byte
	var id uint32
	for _, m := range messages {
		if m.schema == nil || m.value == nil {
			continue
		}
		if !schemaregistry.HasFrame(m.value) {
			return errBadPayload
		}
		if len(m.schema) != len(schema) || len(schema) == 0 || &m.schema[0] != &schema[0] { // messages in a row share one slice
			var err error
			if id, err = w.register(ctx, m.schema); err != nil {
				return err
			}
			schema = m.schema
		}
		schemaregistry.SetID(m.value, id)
	}
	return nil
}

func (w *writer) register(ctx context.Context, stored []byte) (uint32, error) {
	if id, isKnown := w.schemaIDs[string(stored)]; isKnown {
		return id, nil
	}
	var schema schemaregistry.Schema
	switch {
	case json.Unmarshal(stored, &schema) != nil:
		return 0, errBadPayload
	case w.output.Registry() == nil:
		return 0, errNoRegistry
	}
	id, err := w.output.Registry().Register(ctx, w.topic+"-value", schema)
	if err == nil {
		w.schemaIDs[string(stored)] = id
	}
	return id, err
}
