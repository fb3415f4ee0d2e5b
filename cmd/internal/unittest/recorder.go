package unittest

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// recorder keeps what is committed to a sink. It encodes a tuple as the number of its
// schema, then its values.
type recorder struct {
	original plugins.Sink // nil if an unset variable leaves it unknown
	schemas  []tuple.Schema
	encoded  []byte
	// key is set if the last of the schemas is that of deletions, and only each key's last row counts.
	key row
}

func recordersOf(plan *topology.Plan) map[string]*recorder {
	recorders := map[string]*recorder{}
	for _, sink := range plan.Sinks {
		recorders[sink.Name] = sink.Plugin.(interface{ self() *recorder }).self()
	}
	return recorders
}

func (r *recorder) self() *recorder { return r }

func (r *recorder) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	if r.original != nil {
		if _, err := r.original.Bind(schema); err != nil {
			return nil, err
		}
	}
	number := uint64(len(r.schemas))
	r.schemas = append(r.schemas, schema)
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for i := range tuples.Len {
			dst = binary.AppendUvarint(dst, number)
			for _, column := range tuples.Columns {
				dst = column.EncodeValue(dst, i)
			}
		}
		return dst, nil
	}, nil
}

func (r *recorder) rows() (rows []row, err error) {
	for rest := r.encoded; len(rest) > 0; {
		number, size := binary.Uvarint(rest)
		rest = rest[size:]
		one := tuple.NewChunk(r.schemas[number])
		for _, column := range one.Columns {
			if rest, err = column.DecodeValue(rest); err != nil {
				return nil, err
			}
		}
		one.Len = 1
		latest := rowsOf(r.schemas[number], one)[0]
		if r.key != nil {
			rows = slices.DeleteFunc(rows, func(earlier row) bool { return earlier.project(r.key) == latest.project(r.key) })
		}
		if r.key == nil || int(number) < len(r.schemas)-1 {
			rows = append(rows, latest)
		}
	}
	return rows, nil
}

// streamStandIn keeps every row.
type streamStandIn struct{ *recorder }

func (s streamStandIn) Open(context.Context, plugins.SinkEnv) (plugins.SinkWriter, error) {
	return s, nil
}
func (streamStandIn) Close() error { return nil }

func (s streamStandIn) Deliver(_ context.Context, delivery plugins.Delivery) ([]byte, error) {
	for _, part := range delivery.Payload {
		s.encoded = append(s.encoded, part...)
	}
	return nil, nil
}

// messagesStandIn is for a sink whose key only places a message. It keeps every row, unless
// an updating stream writes it, and so deletes by that key.
type messagesStandIn struct {
	streamStandIn
	keyNames config.Value
}

func (s messagesStandIn) BindDeletions(schema tuple.Schema) (plugins.Encoder, error) {
	for _, name := range s.keyNames.Items() {
		s.key = append(s.key, cell{name: name.Text()})
	}
	return s.Bind(schema)
}

// reportStandIn keeps the last row of each key.
type reportStandIn struct{ *recorder }

func (s reportStandIn) Replace(_ context.Context, parts iter.Seq[[]byte]) error {
	s.encoded = nil
	for part := range parts {
		s.encoded = append(s.encoded, part...)
	}
	return nil
}
