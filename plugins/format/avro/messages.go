package avro

import (
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/schemaregistry"
)

type messageDecoder struct {
	*record.Layout
	plans schemaregistry.Cache[*plan]
}

func configureMessages(def config.Value, env plugins.FormatEnv) plugins.MessageDecoder {
	client, layout := requireRegistry(def), record.NewLayout(def, env)
	if layout == nil {
		return nil
	}
	d := &messageDecoder{Layout: layout}
	d.plans.Client, d.plans.Type, d.plans.Compile = client, schemaregistry.Avro, d.compile
	return d
}

func (d *messageDecoder) compile(s schemaregistry.Schema) (*plan, error) {
	var texts []string
	for _, reference := range s.References {
		texts = append(texts, reference.Text)
	}
	schema, err := parseSchema(append(texts, s.Text)...)
	if err != nil {
		return nil, err
	}
	return newPlan(schema, d.Layout), nil
}

func (d *messageDecoder) Decode(messages plugins.Messages, needed []bool, out plugins.Collector) error {
	ctx, log := schemaregistry.RunOf(messages)
	r := reader{jsonBytes: d.RecordBytes}
	var last *plan
	var lastID uint32
	return d.DecodeMessages(messages, needed, out, func(rows *record.Rows, value []byte) (cause, err error) {
		if !schemaregistry.HasFrame(value) {
			return schemaregistry.NoFrame(value), nil
		}
		if id := schemaregistry.ID(value); last == nil || id != lastID {
			if last, cause, err = d.plans.Get(ctx, id); last == nil {
				return cause, err
			}
			if lastID = id; len(last.absences) > 0 {
				d.Warn(log, fmt.Sprint("schema ", id), last.absences)
			}
		}
		r.reset(value[schemaregistry.FrameBytes:])
		r.read(&last.root, rows)
		switch {
		case r.err != nil:
			return fmt.Errorf("the message does not fit schema %d: %w", lastID, r.err), nil
		case r.at < len(r.data):
			return fmt.Errorf("the message does not fit schema %d: %d bytes are left over", lastID, len(r.data)-r.at), nil
		default:
			return nil, nil
		}
	})
}
