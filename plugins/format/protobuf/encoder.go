package protobuf

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/schemaregistry"
	"tridentctl/plugins/tuple"
)

var errTwoOfOneof = errors.New("another field of its oneof has a value too")

func configureEncoder(def config.Value, env plugins.FormatEnv) plugins.MessageEncoder {
	s := readSettings(def)
	if name := def.Get("message"); name.IsSet() && !def.Get("schema").IsSet() {
		name.Errorf("a sink's `message` needs `schema`; without both, the schema is made from the fields")
	}
	return &schemaregistry.Encoder{Format: env.Name, Client: s.registry, Bind: s.bind}
}

// encoder writes tuples with certain fields as one type of message.
type encoder struct {
	message protoreflect.MessageDescriptor
	prefix  []byte // the frame and the indexes, if there is a registry
	columns []column
	// hasRequired is set if the type or one inside it has a required field.
	hasRequired bool
}

// column is a tuple's field and the message's field that it goes to.
type column struct {
	member
	write valueWriter // or nil, if it goes through JSON
}

func (s settings) bind(fields tuple.Schema) (b schemaregistry.Binding, err error) {
	e := &encoder{message: s.message}
	switch {
	case s.message == nil:
		if b.Schema, e.message, err = generate(fields); err != nil {
			return b, err
		}
	case s.registry != nil:
		b.Schema = s.sources.schemaOf(s.message.ParentFile())
	}
	if b.Schema != nil {
		e.prefix = appendIndexes(make([]byte, schemaregistry.FrameBytes), e.message)
	}
	types := messageTypes{}
	root := &member{message: types.of(e.message)}
	for _, t := range types {
		e.hasRequired = e.hasRequired || len(t.required) > 0
	}
	for _, f := range fields {
		m, names := root.find(f.Name)
		if m == nil {
			return b, fmt.Errorf("%s has no field %q%s", e.message.FullName(), f.Name, config.Suggest(f.Name, names))
		}
		c, err := newColumn(m, f.Type)
		if err != nil {
			return b, err
		}
		e.columns = append(e.columns, c)
	}
	for _, m := range root.message.required {
		if !slices.ContainsFunc(e.columns, func(c column) bool { return c.index == m.index }) {
			return b, fmt.Errorf("%s requires the field %q", e.message.FullName(), m.name)
		}
	}
	b.Encode = e.encode
	return b, nil
}

func newColumn(m *member, t tuple.Type) (column, error) {
	c := column{member: *m, write: writerFor(m, t)}
	fits, name := m.message != nil && (t == tuple.JSON || takesFromJSON(m.message, t)), m.kind.String()
	if m.message != nil {
		name = string(m.message.descriptor.FullName())
	}
	if m.isRepeated {
		fits, name = t == tuple.JSON || t.IsList(), "repeated "+name
	}
	if !fits && c.write == nil && t != tuple.Nil {
		return c, fmt.Errorf("field %q has type %s, which cannot be written as %s", m.name, t, name)
	}
	return c, nil
}

// takesFromJSON reports whether a well-known type can be made from the JSON of a plain value.
func takesFromJSON(m *messageType, t tuple.Type) bool {
	switch m.descriptor.FullName() {
	case "google.protobuf.Value":
		return true
	case "google.protobuf.ListValue":
		return t.IsList()
	case timestampType, "google.protobuf.Duration":
		return t == tuple.String
	default:
		return false
	}
}

func (e *encoder) encode(dst []byte, tuples *tuple.Chunk, row int) (_ []byte, err error) {
	dst = append(dst, e.prefix...)
	start := len(dst)
	for i := range e.columns {
		switch c, v := &e.columns[i], tuples.Columns[i]; {
		case isNil(v, row):
		case c.oneof != nil && e.hasOneOf(c.oneof, tuples.Columns[:i], row):
			err = errTwoOfOneof
		case c.write != nil:
			dst, err = c.write(dst, v, row)
		default:
			dst, err = e.writeThroughJSON(dst, c, v, row)
		}
		if err != nil {
			return dst, fmt.Errorf("field %q cannot be written to %s: %w", e.columns[i].name, e.message.FullName(), err)
		}
	}
	if e.hasRequired {
		err = proto.Unmarshal(dst[start:], dynamicpb.NewMessage(e.message))
	}
	return dst, err
}

func isNil(v *tuple.Vector, row int) bool { return v.Type == tuple.Nil || v.IsNil(row) }

func (e *encoder) hasOneOf(oneof []int, columns []*tuple.Vector, row int) bool {
	for i, v := range columns {
		if !isNil(v, row) && slices.Contains(oneof, e.columns[i].index) {
			return true
		}
	}
	return false
}

// writeThroughJSON appends a message with just this field, by Protobuf's own mapping from JSON.
func (e *encoder) writeThroughJSON(dst []byte, c *column, v *tuple.Vector, row int) ([]byte, error) {
	text := v.FormatJSON(fmt.Appendf(nil, "{%q:", c.name), row)
	m := dynamicpb.NewMessage(e.message)
	if err := (protojson.UnmarshalOptions{AllowPartial: true, RecursionLimit: mostNesting}).Unmarshal(append(text, '}'), m); err != nil {
		return dst, err
	}
	return proto.MarshalOptions{AllowPartial: true, Deterministic: true}.MarshalAppend(dst, m)
}
