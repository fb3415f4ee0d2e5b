package protobuf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/schemaregistry"
)

var errFramed = errors.New("the message seems to start with a schema's id, so set `registry`")

type decoder struct {
	*record.Layout
	settings
	local   *plan // that of `schema`, which then reads every message
	files   schemaregistry.Cache[protoreflect.FileDescriptor]
	plans   sync.Map // by protoreflect.MessageDescriptor
	readers sync.Pool
}

func configureDecoder(def config.Value, env plugins.FormatEnv) plugins.MessageDecoder {
	d := &decoder{settings: readSettings(def), Layout: record.NewLayout(def, env)}
	if d.Layout == nil {
		return nil
	}
	d.files.Client, d.files.Type, d.files.Compile = d.registry, schemaregistry.Protobuf, compileRegistered
	d.readers.New = func() any { return &reader{jsonBytes: d.RecordBytes} }
	if d.message != nil {
		d.local, d.name = newPlan(d.message, d.Layout), string(d.message.FullName())
		d.Refuse(d.name, d.local.absences)
	}
	return d
}

func (d *decoder) Decode(messages plugins.Messages, needed []bool, out plugins.Collector) error {
	ctx, log := schemaregistry.RunOf(messages)
	r := d.readers.Get().(*reader)
	defer d.readers.Put(r)
	last := d.local
	var frame []byte // of the last message, with its indexes
	return d.DecodeMessages(messages, needed, out, func(rows *record.Rows, value []byte) (cause, err error) {
		switch {
		case d.registry == nil && schemaregistry.HasFrame(value):
			return errFramed, nil
		case d.registry != nil && (frame == nil || !bytes.HasPrefix(value, frame)):
			if last, frame, cause, err = d.planFor(ctx, log, value); last == nil {
				return cause, err
			}
		}
		r.err, r.depth = nil, 0
		if r.read(&last.root, &slot{isSet: true, bytes: value[len(frame):]}, rows); r.err != nil {
			return fmt.Errorf("the message is not a %s: %w", last.root.message.descriptor.FullName(), r.err), nil
		}
		return nil, nil
	})
}

// planFor returns the plan for the type that a message's frame names. Cause and err are as in a record.ReadMessage.
func (d *decoder) planFor(ctx context.Context, log *slog.Logger, value []byte) (p *plan, frame []byte, cause, err error) {
	if !schemaregistry.HasFrame(value) {
		return nil, nil, schemaregistry.NoFrame(value), nil
	}
	id := schemaregistry.ID(value)
	file, cause, err := d.files.Get(ctx, id)
	if file == nil {
		return nil, nil, cause, err
	}
	m, size, cause := readIndexes(value[schemaregistry.FrameBytes:], file)
	frame = value[:schemaregistry.FrameBytes+size]
	switch {
	case cause != nil:
		return nil, nil, fmt.Errorf("the message names schema %d, but %w", id, cause), nil
	case d.name != "" && !hasName(m, d.name):
		return nil, nil, fmt.Errorf("the message is a %s, and not a %s", m.FullName(), d.name), nil
	case d.local != nil:
		return d.local, frame, nil, nil
	}
	found, isKnown := d.plans.Load(m)
	if !isKnown {
		found, _ = d.plans.LoadOrStore(m, newPlan(m, d.Layout))
		d.Warn(log, fmt.Sprint("schema ", id), found.(*plan).absences)
	}
	return found.(*plan), frame, nil, nil
}
