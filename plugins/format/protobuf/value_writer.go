package protobuf

import (
	"errors"
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/tuple"
)

var errNilElement = errors.New("a repeated field cannot hold nil")

// valueWriter appends a value that is not nil, with its tag.
type valueWriter func(dst []byte, v *tuple.Vector, row int) ([]byte, error)

// writerFor returns nil unless values of a type can be written straight to a member.
func writerFor(m *member, t tuple.Type) valueWriter {
	if !m.isRepeated {
		return taggedWriter(m, t)
	}
	if !t.IsList() || t == tuple.List {
		return nil
	}
	write := taggedWriter(m, t.Elem())
	if write == nil {
		return nil
	}
	return func(dst []byte, v *tuple.Vector, row int) (_ []byte, err error) {
		for i := int(v.Spans[row].Start); i < int(v.Spans[row].End) && err == nil; i++ {
			if isNil(v.Elems, i) {
				return dst, errNilElement
			}
			dst, err = write(dst, v.Elems, i)
		}
		return dst, err
	}
}

func taggedWriter(m *member, t tuple.Type) valueWriter {
	write := untaggedWriter(m, t)
	if write == nil {
		return nil
	}
	return func(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
		return write(protowire.AppendTag(dst, m.number, m.wire), v, row)
	}
}

func untaggedWriter(m *member, t tuple.Type) valueWriter {
	isKnown := func(name protoreflect.FullName) bool {
		return m.message != nil && m.message.asValue != nil && m.message.descriptor.FullName() == name
	}
	switch {
	case m.kind == protoreflect.StringKind && t == tuple.String, m.kind == protoreflect.BytesKind && (t == tuple.Bytes || t == tuple.String):
		return func(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
			return protowire.AppendBytes(dst, v.Text(row)), nil
		}
	case m.kind == protoreflect.StringKind:
		return func(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
			return protowire.AppendBytes(dst, v.FormatPlain(make([]byte, 0, 64), row)), nil
		}
	case m.kind == protoreflect.EnumKind && t == tuple.String:
		return symbolWriter(m)
	case m.kind == protoreflect.DoubleKind || m.kind == protoreflect.FloatKind:
		return floatWriter(m.kind, t)
	case m.kind == protoreflect.BoolKind && t == tuple.Bool, m.kind != protoreflect.BoolKind && m.message == nil && m.wire != protowire.BytesType && t == tuple.Int:
		return intWriter(m)
	case isKnown(timestampType) && t == tuple.Time:
		return writeTimestamp
	case isKnown(decimalType) && t.IsDecimal():
		return writeDecimal
	case m.message != nil && isWrapper(m.message.descriptor):
		return wrapperWriter(taggedWriter(&m.message.members[0], t))
	default:
		return nil
	}
}

func wrapperWriter(write valueWriter) valueWriter {
	if write == nil {
		return nil
	}
	return func(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
		inner, err := write(nil, v, row)
		return protowire.AppendBytes(dst, inner), err
	}
}

func symbolWriter(m *member) valueWriter {
	numbers := map[string]int32{}
	for number, name := range m.symbols {
		numbers[string(name)] = number
	}
	return func(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
		number, isKnown := numbers[string(v.Text(row))]
		if !isKnown {
			return dst, fmt.Errorf("its enum has no value %.40q", v.Text(row))
		}
		return protowire.AppendVarint(dst, uint64(number)), nil
	}
}

func floatWriter(kind protoreflect.Kind, t tuple.Type) valueWriter {
	if t != tuple.Float && t != tuple.Int {
		return nil
	}
	return func(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
		var x float64
		if t == tuple.Int {
			x = float64(v.Ints[row])
		} else {
			x = v.Floats[row]
		}
		switch {
		case kind == protoreflect.DoubleKind:
			return protowire.AppendFixed64(dst, math.Float64bits(x)), nil
		case math.Abs(x) > math.MaxFloat32:
			return dst, fmt.Errorf("%g is too large for a float", x)
		default:
			return protowire.AppendFixed32(dst, math.Float32bits(float32(x))), nil
		}
	}
}

func intWriter(m *member) valueWriter {
	return func(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
		bits := uint64(v.Ints[row])
		switch {
		case m.kind == protoreflect.Sint32Kind || m.kind == protoreflect.Sint64Kind:
			bits = protowire.EncodeZigZag(v.Ints[row])
		case m.wire == protowire.Fixed32Type:
			bits &= math.MaxUint32
		}
		var back record.Value
		switch m.scalar(&back, &slot{number: bits}); {
		case back.Int != v.Ints[row] || back.Kind == record.Uint:
			return dst, fmt.Errorf("%d is out of range for %s", v.Ints[row], m.kind)
		case m.wire == protowire.Fixed32Type:
			return protowire.AppendFixed32(dst, uint32(bits)), nil
		case m.wire == protowire.Fixed64Type:
			return protowire.AppendFixed64(dst, bits), nil
		default:
			return protowire.AppendVarint(dst, bits), nil
		}
	}
}

func appendNumber(dst []byte, number protowire.Number, x int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(dst, number, protowire.VarintType), uint64(x))
}

func writeTimestamp(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
	at := time.Unix(0, v.Ints[row])
	return protowire.AppendBytes(dst, appendNumber(appendNumber(make([]byte, 0, 24), 1, at.Unix()), 2, int64(at.Nanosecond()))), nil
}

func writeDecimal(dst []byte, v *tuple.Vector, row int) ([]byte, error) {
	digits := record.AppendDigits(make([]byte, 0, 16), v.Decimals[row])
	inner := protowire.AppendBytes(protowire.AppendTag(make([]byte, 0, 32), 1, protowire.BytesType), digits)
	return protowire.AppendBytes(dst, appendNumber(inner, 3, int64(v.Type.Scale()))), nil
}
