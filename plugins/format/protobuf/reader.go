package protobuf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"tridentctl/plugins/format/internal/record"
)

const mostNesting = 100 // as in Google's libraries

var errTooDeep = fmt.Errorf("nesting is deeper than the limit of %d", mostNesting)

// slot is what a message holds for one member. Unless that is repeated, it is the last
// value given, or for a message all of them joined, which is how messages merge.
type slot struct {
	isSet  bool
	number uint64
	bytes  []byte // if repeated, the message from the first element on, which ends at number
}

// reader takes messages apart without allocating. One goroutine uses it.
type reader struct {
	levels [mostNesting][]slot
	depth  int
	err    error // why the message is not one of its type

	value record.Value // the last that was read
	text  []byte       // its bytes, unless the message has them
	json  []byte
	// jsonBytes is the most that the JSON of one value may take, and flaw why it is of no use.
	jsonBytes int
	flaw      error
}

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

// consume reads one value into s, and returns its size or one of protowire's error codes.
func consume(s *slot, number protowire.Number, wire protowire.Type, data []byte) (size int) {
	switch wire {
	case protowire.VarintType:
		s.number, size = protowire.ConsumeVarint(data)
	case protowire.BytesType:
		s.bytes, size = protowire.ConsumeBytes(data)
	case protowire.Fixed64Type:
		s.number, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		bits, n := protowire.ConsumeFixed32(data)
		s.number, size = uint64(bits), n
	case protowire.StartGroupType:
		s.bytes, size = protowire.ConsumeGroup(number, data)
	default:
		size = protowire.ConsumeFieldValue(number, wire, data)
	}
	s.isSet = true
	return size
}

// enter returns a slot for each member of a message. The caller lowers depth when it is done with them.
func (r *reader) enter(t *messageType, data []byte) (slots []slot, ok bool) {
	if r.depth == mostNesting {
		r.fail(errTooDeep)
	}
	if r.err != nil {
		return nil, false
	}
	slots = slices.Grow(r.levels[r.depth][:0], len(t.members))[:len(t.members)]
	clear(slots)
	if r.levels[r.depth], r.err = slots, t.scan(slots, data); r.err != nil {
		return nil, false
	}
	r.depth++
	return slots, true
}

func (t *messageType) scan(slots []slot, data []byte) error {
	for len(data) > 0 {
		var s slot
		number, wire, size := protowire.ConsumeTag(data)
		if size < 0 {
			return protowire.ParseError(size)
		}
		n := consume(&s, number, wire, data[size:])
		if n < 0 {
			return protowire.ParseError(n)
		}
		switch m := t.member(number); {
		case m == nil:
		// Google's libraries pass over such a field, which would turn a wrong schema into zeros.
		case wire != m.wire && !m.isPacked(wire):
			return fmt.Errorf("its field %d is not of type %s, as %s.%s is", number, m.kind, t.descriptor.Name(), m.name)
		case m.isRepeated:
			to := &slots[m.index]
			if !to.isSet {
				to.isSet, to.bytes = true, data
			}
			to.number = uint64(len(to.bytes) - len(data) + size + n)
		case m.message != nil && slots[m.index].isSet:
			slots[m.index].bytes = append(slots[m.index].bytes, s.bytes...)
		default:
			for _, other := range m.oneof {
				slots[other] = slot{}
			}
			s.bytes = slices.Clip(s.bytes)
			slots[m.index] = s
		}
		data = data[size+n:]
	}
	for _, m := range t.required {
		if !slots[m.index].isSet {
			return fmt.Errorf("it lacks the required field %s.%s", t.descriptor.Name(), m.name)
		}
	}
	return nil
}

// elements calls read with each value of a repeated member.
func (r *reader) elements(m *member, all *slot, read func(index int, element slot)) {
	index := 0
	for data := all.bytes[:all.number]; len(data) > 0 && r.err == nil; {
		var s slot
		number, wire, size := protowire.ConsumeTag(data) // scan has checked these
		data = data[size+consume(&s, number, wire, data[size:]):]
		switch {
		case number != m.number:
		case !m.isPacked(wire):
			read(index, s)
			index++
		default:
			for packed := s.bytes; len(packed) > 0; index++ {
				n := consume(&s, number, m.wire, packed)
				if n < 0 {
					r.fail(protowire.ParseError(n))
					return
				}
				read(index, s)
				packed = packed[n:]
			}
		}
	}
}

// entries calls read with each key of a map, as text, and its value. Of two with one key, the last counts.
func (r *reader) entries(m *member, all *slot, read func(key string, value slot)) {
	var keys []string
	values := map[string]slot{}
	r.elements(m, all, func(_ int, entry slot) {
		slots, ok := r.enter(m.message, entry.bytes)
		if !ok {
			return
		}
		r.depth--
		key := r.valueOf(&m.message.members[0], &slots[0]).Text()
		if _, isKnown := values[key]; !isKnown {
			keys = append(keys, key)
		}
		slots[1].isSet = slots[1].isSet || m.message.members[1].message != nil
		values[key] = slots[1]
	})
	for _, key := range keys {
		read(key, values[key])
	}
}

// valueOf returns one value of a member, or nil if that is a message that holds others.
func (r *reader) valueOf(m *member, s *slot) *record.Value {
	switch {
	case !s.isSet:
		return &m.absent
	case m.message == nil:
		m.scalar(&r.value, s)
		return &r.value
	case m.message.asValue == nil:
		return nil
	}
	slots, ok := r.enter(m.message, s.bytes)
	if !ok {
		return &m.absent
	}
	defer func() { r.depth-- }()
	return m.message.asValue(r, m.message, slots, s.bytes)
}

func (m *member) scalar(v *record.Value, s *slot) {
	v.Kind, v.Int, v.Bytes = record.Int, int64(s.number), nil
	switch m.kind {
	case protoreflect.StringKind:
		v.Kind, v.Bytes = record.Text, s.bytes
	case protoreflect.BytesKind:
		v.Kind, v.Bytes = record.Bytes, s.bytes
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		v.Int = int64(int32(s.number))
	case protoreflect.Uint32Kind:
		v.Int = int64(uint32(s.number))
	case protoreflect.Sint32Kind:
		v.Int = protowire.DecodeZigZag(s.number & math.MaxUint32)
	case protoreflect.Sint64Kind:
		v.Int = protowire.DecodeZigZag(s.number)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		if v.Int < 0 {
			v.Kind = record.Uint
		}
	case protoreflect.BoolKind:
		v.Kind, v.Int = record.Bool, int64(min(s.number, 1))
	case protoreflect.FloatKind:
		v.Kind, v.Float = record.Float32, float64(math.Float32frombits(uint32(s.number)))
	case protoreflect.DoubleKind:
		v.Kind, v.Float = record.Float64, math.Float64frombits(s.number)
	case protoreflect.EnumKind:
		v.Kind, v.Int, v.Bytes = record.Symbol, int64(int32(s.number)), m.symbols[int32(s.number)]
		if v.Bytes == nil { // a later schema has its name
			v.Bytes = strconv.AppendInt(nil, v.Int, 10)
		}
	default:
	}
}
