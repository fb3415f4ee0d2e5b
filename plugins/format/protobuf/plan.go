package protobuf

import (
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"

	"tridentctl/plugins/format/internal/record"
)

// plan is how the messages of one type fill a layout's columns.
type plan struct {
	root     step
	absences []record.Absence
}

// step is how one member is read, or one element of it.
type step struct {
	*member
	isOne   bool             // it is one value, and not a list or a map of them
	columns []int            // that take the whole of it
	members []step           // of a message, as far as they are wanted
	byName  map[string]*step // the elements or map values that are wanted
}

func newPlan(d protoreflect.MessageDescriptor, layout *record.Layout) *plan {
	p := &plan{}
	p.root = p.step(&member{message: messageTypes{}.of(d)}, true, layout.Root)
	return p
}

func (p *plan) step(m *member, isOne bool, path *record.Path) step {
	s := step{member: m, isOne: isOne, columns: path.Columns, byName: map[string]*step{}}
	for _, name := range path.Names() {
		inner := path.Members[name]
		index, err := strconv.Atoi(name)
		switch found, names := m.find(name); {
		case !isOne && m.isMap:
			s.byName[name] = new(p.step(&m.message.members[1], true, inner))
		case !isOne && err == nil:
			s.byName[strconv.Itoa(index)] = new(p.step(m, true, inner))
		case isOne && found != nil:
			s.members = append(s.members, p.step(found, !found.isRepeated, inner))
		default:
			p.absences = append(p.absences, record.Absence{Path: inner, Name: name, Beside: names})
		}
	}
	return s
}

// find returns the member of m's message that has a name, in the schema or in JSON, or else the names that there are.
func (m *member) find(name string) (found *member, names []string) {
	if m.message == nil {
		return nil, nil
	}
	fields := m.message.descriptor.Fields()
	for _, f := range []protoreflect.FieldDescriptor{fields.ByName(protoreflect.Name(name)), fields.ByJSONName(name)} {
		if f != nil {
			return &m.message.members[f.Index()], nil
		}
	}
	for i := range m.message.members {
		names = append(names, m.message.members[i].name)
	}
	return nil, names
}

// read sets the columns that a value has.
func (r *reader) read(s *step, from *slot, rows *record.Rows) {
	if !s.isOne {
		r.readRepeated(s, from, rows)
		return
	}
	if s.columns != nil {
		if v := r.valueOf(s.member, from); v != nil {
			rows.Set(s.columns, v)
		} else if text, flaw := r.toJSON(func() { r.appendMessage(s.message, from.bytes) }); r.err == nil {
			rows.SetNested(s.columns, text, flaw)
		}
	}
	if s.message == nil || !from.isSet || s.members == nil && s.columns != nil {
		return
	}
	if slots, ok := r.enter(s.message, from.bytes); ok {
		for i := range s.members {
			r.read(&s.members[i], &slots[s.members[i].index], rows)
		}
		r.depth--
	}
}

func (r *reader) readRepeated(s *step, from *slot, rows *record.Rows) {
	if s.columns != nil {
		if text, flaw := r.toJSON(func() { r.appendMember(s.member, from) }); r.err == nil {
			rows.SetNested(s.columns, text, flaw)
		}
	}
	readNamed := func(name string, value slot) {
		if wanted := s.byName[name]; wanted != nil {
			r.read(wanted, &value, rows)
		}
	}
	switch {
	case len(s.byName) == 0:
	case s.isMap:
		r.entries(s.member, from, readNamed)
	default:
		r.elements(s.member, from, func(index int, element slot) { readNamed(strconv.Itoa(index), element) })
	}
}
