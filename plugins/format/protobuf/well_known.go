package protobuf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"tridentctl/plugins/format/internal/record"
)

const (
	timestampType = "google.protobuf.Timestamp"
	decimalType   = "confluent.type.Decimal"
)

var errBadTimestamp = errors.New("a Timestamp is outside the years 1 to 9999, or its nanos are not those of a second")

// valueReader reads a message, which has been scanned into slots, as one value.
type valueReader func(r *reader, t *messageType, slots []slot, data []byte) *record.Value

// wellKnownReader returns nil for an ordinary type.
func wellKnownReader(t *messageType) valueReader {
	has := func(kinds ...protoreflect.Kind) bool {
		return slices.EqualFunc(t.members, kinds, func(m member, kind protoreflect.Kind) bool { return m.kind == kind && !m.isRepeated })
	}
	const i32 = protoreflect.Int32Kind
	switch name := string(t.descriptor.FullName()); {
	case name == timestampType && has(protoreflect.Int64Kind, i32):
		return readTimestamp
	case name == decimalType && has(protoreflect.BytesKind, protoreflect.Uint32Kind, i32):
		return readDecimal
	case name == "google.type.Date" && has(i32, i32, i32):
		return readDate
	case name == "google.type.TimeOfDay" && has(i32, i32, i32, i32):
		return readTimeOfDay
	case isWrapper(t.descriptor):
		return func(r *reader, t *messageType, slots []slot, _ []byte) *record.Value {
			return r.valueOf(&t.members[0], &slots[0])
		}
	case slices.Contains([]string{"google.protobuf.Struct", "google.protobuf.Value", "google.protobuf.ListValue", "google.protobuf.Duration"}, name):
		return readAsJSON
	default:
		return nil
	}
}

// isWrapper reports whether a type only holds one scalar.
func isWrapper(d protoreflect.MessageDescriptor) bool {
	name, fields := string(d.FullName()), d.Fields()
	return (strings.HasPrefix(name, "google.protobuf.") && strings.HasSuffix(name, "Value") || name == "google.type.Decimal") &&
		fields.Len() == 1 && fields.Get(0).Message() == nil && !fields.Get(0).IsList()
}

func readTimestamp(r *reader, _ *messageType, slots []slot, _ []byte) *record.Value {
	const first, last, mostSeconds = -62135596800, 253402300799, math.MaxInt64/int64(time.Second) - 1
	switch seconds, nanos := int64(slots[0].number), int64(int32(slots[1].number)); {
	case seconds < first || seconds > last || nanos < 0 || nanos >= 1e9:
		r.fail(errBadTimestamp)
		r.value = record.Value{}
	case seconds < -mostSeconds || seconds > mostSeconds:
		r.text = time.Unix(seconds, nanos).UTC().AppendFormat(r.text[:0], time.RFC3339Nano)
		r.value = record.Value{Kind: record.Text, Bytes: r.text}
	default:
		r.value = record.Value{Kind: record.Instant, Int: seconds*1e9 + nanos, Unit: time.Nanosecond}
	}
	return &r.value
}

func readDecimal(r *reader, _ *messageType, slots []slot, _ []byte) *record.Value {
	r.value = record.Value{Kind: record.Decimal, Bytes: slots[0].bytes, Int: int64(int32(slots[2].number))}
	if len(r.value.Bytes) == 0 {
		r.value.Bytes = []byte{0}
	}
	return &r.value
}

// readDate gives text, since a date may lack its year or its day.
func readDate(r *reader, _ *messageType, slots []slot, _ []byte) *record.Value {
	r.text = fmt.Appendf(r.text[:0], "%04d-%02d-%02d", int32(slots[0].number), int32(slots[1].number), int32(slots[2].number))
	r.value = record.Value{Kind: record.Text, Bytes: r.text}
	return &r.value
}

func readTimeOfDay(r *reader, _ *messageType, slots []slot, _ []byte) *record.Value {
	r.value = record.Value{Kind: record.TimeOfDay, Unit: time.Nanosecond}
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second, time.Nanosecond} {
		r.value.Int += int64(int32(slots[i].number)) * int64(unit)
	}
	return &r.value
}

// readAsJSON follows Protobuf's own mapping to JSON.
func readAsJSON(r *reader, t *messageType, _ []slot, data []byte) *record.Value {
	r.value = record.Value{}
	m := dynamicpb.NewMessage(t.descriptor)
	if err := (proto.UnmarshalOptions{RecursionLimit: mostNesting}).Unmarshal(data, m); err != nil {
		r.fail(err)
		return &r.value
	}
	text, err := protojson.Marshal(m)
	var compact bytes.Buffer // protojson varies its spaces on purpose
	var unquoted string
	switch {
	case err != nil:
		r.fail(err)
	case string(text) == "null":
	case json.Unmarshal(text, &unquoted) == nil:
		r.value = record.Value{Kind: record.Text, Bytes: []byte(unquoted)}
	default:
		r.fail(json.Compact(&compact, text))
		r.value = record.Value{Kind: record.JSON, Bytes: compact.Bytes()}
	}
	return &r.value
}
