package protobuf

import (
	"cmp"
	"fmt"

	"tridentctl/plugins/format/internal/record"
)

// toJSON returns what write appends. The text is lent until the next call.
func (r *reader) toJSON(write func()) (text []byte, flaw error) {
	r.json, r.flaw = r.json[:0], nil
	write()
	return r.json, r.flaw
}

// appendMessage names members as the schema does, and has null for one that is not present.
func (r *reader) appendMessage(t *messageType, data []byte) {
	slots, ok := r.enter(t, data)
	if !ok {
		return
	}
	r.json = append(r.json, '{')
	for i := range t.members {
		if r.startValue('{') {
			r.json = append(append(append(r.json, '"'), t.members[i].name...), '"', ':')
			r.appendMember(&t.members[i], &slots[i])
		}
	}
	r.json = append(r.json, '}')
	r.depth--
}

func (r *reader) appendMember(m *member, s *slot) {
	switch {
	case m.isMap:
		r.json = append(r.json, '{')
		r.entries(m, s, func(key string, value slot) {
			if r.startValue('{') {
				r.appendValue(&record.Value{Kind: record.Text, Bytes: []byte(key)})
				r.json = append(r.json, ':')
				r.appendOne(&m.message.members[1], &value)
			}
		})
		r.json = append(r.json, '}')
	case m.isRepeated:
		r.json = append(r.json, '[')
		r.elements(m, s, func(_ int, element slot) {
			if r.startValue('[') {
				r.appendOne(m, &element)
			}
		})
		r.json = append(r.json, ']')
	default:
		r.appendOne(m, s)
	}
}

// startValue reports whether there is room for another value, and if so appends any comma before it.
func (r *reader) startValue(bracket byte) bool {
	if len(r.json) > r.jsonBytes && r.flaw == nil {
		r.flaw = fmt.Errorf("as JSON it is longer than max_record_bytes (%d)", r.jsonBytes)
	}
	if r.flaw == nil && r.json[len(r.json)-1] != bracket {
		r.json = append(r.json, ',')
	}
	return r.flaw == nil
}

func (r *reader) appendOne(m *member, s *slot) {
	if v := r.valueOf(m, s); v != nil {
		r.appendValue(v)
	} else {
		r.appendMessage(m.message, s.bytes)
	}
}

func (r *reader) appendValue(v *record.Value) {
	var flaw error
	r.json, flaw = v.AppendJSON(r.json)
	r.flaw = cmp.Or(r.flaw, flaw)
}
