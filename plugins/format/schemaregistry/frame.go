package schemaregistry

import (
	"encoding/binary"
	"errors"
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
)

// FrameBytes is the size of a frame: a zero byte, and the schema's id in big-endian order.
const FrameBytes = 5

// HasFrame reports whether a message starts with a frame.
func HasFrame(message []byte) bool { return len(message) >= FrameBytes && message[0] == 0 }

// ID returns the id in a message's frame.
func ID(message []byte) uint32 { return binary.BigEndian.Uint32(message[1:]) }

// SetID fills in a message's frame.
func SetID(message []byte, id uint32) { binary.BigEndian.PutUint32(message[1:], id) }

// NoFrame returns why a message without a frame is a bad record.
func NoFrame(message []byte) error {
	if len(message) == 0 {
		return errors.New("the message is empty, so it names no schema")
	}
	return fmt.Errorf("the message does not start with a zero byte and a schema's id, as a registry's serializer writes it: %s", field.Excerpt(message))
}

// StripFrames adds `registry` to a codec whose messages can be read without their schemas.
// The registry is never asked, and a message without a frame is read as it is.
func StripFrames(codec plugins.Codec[plugins.MessageDecoder]) plugins.Codec[plugins.MessageDecoder] {
	return plugins.Codec[plugins.MessageDecoder]{
		Options: append(codec.Options[:len(codec.Options):len(codec.Options)], Option),
		Configure: func(def config.Value, env plugins.FormatEnv) plugins.MessageDecoder {
			isFramed, decoder := Read(def) != nil, codec.Configure(def, env)
			if decoder == nil {
				return nil
			}
			return stripper{decoder, isFramed}
		},
	}
}

type stripper struct {
	plugins.MessageDecoder
	isFramed bool
}

func (s stripper) Decode(messages plugins.Messages, needed []bool, out plugins.Collector) error {
	if !s.isFramed {
		return s.MessageDecoder.Decode(messages, needed, adviser{out})
	}
	values := make([][]byte, len(messages.Values()))
	for i, value := range messages.Values() {
		if values[i] = value; HasFrame(value) {
			values[i] = value[FrameBytes:]
		}
	}
	return s.MessageDecoder.Decode(stripped{messages, values}, needed, out)
}

type stripped struct {
	plugins.Messages
	values [][]byte
}

func (s stripped) Values() [][]byte { return s.values }

// adviser names `registry` when a bad record has a frame.
type adviser struct{ plugins.Collector }

func (a adviser) Reject(bad *plugins.BadRecord) error {
	if HasFrame([]byte(bad.Record[:min(len(bad.Record), FrameBytes)])) {
		bad.Cause = fmt.Errorf("%w; the message seems to start with a schema's id, so set `registry`, and `format` if it is avro or protobuf", bad.Cause)
	}
	return a.Collector.Reject(bad)
}

func (a adviser) EmitChanges(changes *plugins.Changes) error {
	return a.Collector.(plugins.ChangeCollector).EmitChanges(changes)
}
