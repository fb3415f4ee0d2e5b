package protobuf

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"tridentctl/plugins/format/internal/record"
)

// messageType is what reading needs of a descriptor, whose methods are too slow for each value.
type messageType struct {
	descriptor protoreflect.MessageDescriptor
	members    []member
	low        [64]*member // by number
	high       map[protowire.Number]*member
	required   []*member
	// asValue is set for a well-known type that stands for one value, such as a time.
	asValue valueReader
}

// member is a field of a message.
type member struct {
	name       string
	index      int
	number     protowire.Number
	kind       protoreflect.Kind
	wire       protowire.Type
	isRepeated bool
	isMap      bool
	absent     record.Value     // what a singular field is when a message lacks it
	oneof      []int            // the indexes of its oneof's members
	symbols    map[int32][]byte // of an enum
	message    *messageType
}

func (t *messageType) member(number protowire.Number) *member {
	if int(number) < len(t.low) {
		return t.low[number]
	}
	return t.high[number]
}

// isPacked reports whether a run of the member's values may come as one string of bytes.
func (m *member) isPacked(wire protowire.Type) bool {
	return m.isRepeated && wire == protowire.BytesType && m.wire != protowire.BytesType && m.wire != protowire.StartGroupType
}

// messageTypes has the types that have been converted. Those of a recursive schema form a cycle.
type messageTypes map[protoreflect.FullName]*messageType

func (types messageTypes) of(d protoreflect.MessageDescriptor) *messageType {
	if t := types[d.FullName()]; t != nil {
		return t
	}
	t := &messageType{descriptor: d, members: make([]member, d.Fields().Len()), high: map[protowire.Number]*member{}}
	types[d.FullName()] = t
	for i := range t.members {
		f, m := d.Fields().Get(i), &t.members[i]
		*m = newMember(f)
		if f.Message() != nil {
			m.message = types.of(f.Message())
		}
		if uint(m.number) < uint(len(t.low)) {
			t.low[m.number] = m
		} else {
			t.high[m.number] = m
		}
		if f.Cardinality() == protoreflect.Required {
			t.required = append(t.required, m)
		}
	}
	t.asValue = wellKnownReader(t)
	return t
}

func newMember(f protoreflect.FieldDescriptor) member {
	m := member{
		name: string(f.Name()), index: f.Index(), number: f.Number(), kind: f.Kind(), wire: wireOf(f.Kind()),
		isRepeated: f.Cardinality() == protoreflect.Repeated, isMap: f.IsMap(),
	}
	if oneof := f.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
		for i := range oneof.Fields().Len() {
			m.oneof = append(m.oneof, oneof.Fields().Get(i).Index())
		}
	}
	if enum := f.Enum(); enum != nil {
		m.symbols = map[int32][]byte{}
		for i := enum.Values().Len() - 1; i >= 0; i-- { // so that the first of two aliases stays
			m.symbols[int32(enum.Values().Get(i).Number())] = []byte(enum.Values().Get(i).Name())
		}
	}
	hasDefault := f.HasDefault() && m.oneof == nil || !f.HasPresence() || f.ContainingMessage().IsMapEntry()
	if hasDefault && f.Message() == nil && !m.isRepeated {
		m.absent = m.defaultOf(f)
	}
	return m
}

func (m *member) defaultOf(f protoreflect.FieldDescriptor) (v record.Value) {
	m.scalar(&v, &slot{})
	switch given := f.Default().Interface().(type) {
	case protoreflect.EnumNumber:
		m.scalar(&v, &slot{number: uint64(given)})
	case bool:
		m.scalar(&v, &slot{number: protowire.EncodeBool(given)})
	case int32, int64:
		v.Int = f.Default().Int()
	case uint32, uint64:
		v.Kind, v.Int = record.Uint, int64(f.Default().Uint())
	case float32, float64:
		v.Float = f.Default().Float()
	case string:
		v.Bytes = []byte(given)
	case []byte:
		v.Bytes = given
	}
	return v
}

func wireOf(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	default:
		return protowire.VarintType
	}
}
