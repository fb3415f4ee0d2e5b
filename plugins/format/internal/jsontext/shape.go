package jsontext

import (
	"bytes"
	"slices"

	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/tuple"
)

// One program usually writes all the records of an input, with the same members in the same
// order. A shape is the text between the values of such a record. Another record that has
// the same text there is checked by comparing words, with no name to look up.
type shape struct {
	root  *Member
	steps []step
	end   literal // after the last value
	// isPlain is set if every step is, and no field is the whole record.
	isPlain bool
	absent  []int // the fields that no step sets
}

// valueKind is what a step's value was in the record that the shape was learnt from.
type valueKind uint8

const (
	otherValue valueKind = iota
	stringValue
	wholeValue // a number that is only digits
)

// step is a value, and the text before it.
type step struct {
	literal
	field  int     // the one field that is read from the value, or else -1
	member *Member // the value's place in the tree, or nil
	// isPlain is set if a string or a number here needs nothing but field to be set.
	isPlain bool
	kind    valueKind
	depth   int
}

// vectorBytes is the longest literal that the kernels for AVX2 take.
const vectorBytes = 32

// literal is valid JSON text without a line end.
type literal struct {
	first, second         uint64 // its first 16 bytes
	firstMask, secondMask uint64
	size                  uint32
	text                  []byte // with room for a vector to be read from its start
}

func newLiteral(text []byte) literal {
	var head [16]byte
	size := uint32(copy(head[:], text))
	return literal{
		first: number.WordAt(head[:], 0), second: number.WordAt(head[:], 8),
		firstMask: headOf(^uint64(0), size), secondMask: headOf(^uint64(0), size-min(size, 8)),
		size: uint32(len(text)), text: append(make([]byte, 0, vectorBytes), text...),
	}
}

func (l *literal) startsAt(text []byte, at uint32) bool {
	head := text[at : at+16 : at+16]
	return (number.WordAt(head, 0)^l.first)&l.firstMask|(number.WordAt(head, 8)^l.second)&l.secondMask == 0
}

func (l *literal) goesOnAt(text []byte, at uint32) bool {
	return bytes.HasPrefix(text[at+16:cap(text)], l.text[16:])
}

// isAt is too large to be inlined, so the loops that every record goes through spell it out.
func (l *literal) isAt(text []byte, at uint32) bool {
	return l.startsAt(text, at) && (l.size <= 16 || l.goesOnAt(text, at))
}

// follow is Object for a record that has the shape. For any other it returns 0.
func (w *Walker) follow(s *shape, at uint32) uint32 {
	text, stops, found := w.text[:cap(w.text)], w.stops, w.Found
	for i := range s.steps {
		step := &s.steps[i]
		if !step.startsAt(text, at) || step.size > 16 && !step.goesOnAt(text, at) {
			return 0
		}
		start := at + step.size
		var isDone bool
		if first := text[start]; first == '"' {
			at = nearStop(stops, start+1) + 1
			if text[at-1] != '"' {
				at = w.restOfString(at - 1)
			}
			isDone = at != 0
		} else if first-'1' < 9 {
			at = number.SkipDigits(text, start+1)
			isDone = text[at] == ',' || text[at] == '}'
		}
		if !isDone || !step.isPlain {
			at = w.memberValue(start, step.member, step.depth)
			if at == 0 {
				return 0
			}
		} else if step.field >= 0 {
			found[step.field] = tuple.Span{Start: start, End: at}
		}
	}
	if !s.end.isAt(text, at) {
		return 0
	}
	return at + s.end.size
}

// memberValue takes the value of a member, whose place in the tree may be nil.
func (w *Walker) memberValue(start uint32, m *Member, depth int) uint32 {
	if m != nil {
		w.forget(m)
	}
	end := w.value(start, m, depth)
	if m != nil && end != 0 {
		w.note(m, start, end)
	}
	return end
}

// learner works out the shape of a record that is known to be valid.
type learner struct {
	*Walker
	shape
	valueEnd uint32
	seen     []int // the fields that the steps so far may set
}

// learn returns the shape of the object at a place. It fills Found as Object does, but for the root.
func (w *Walker) learn(start uint32, root *Member) *shape {
	l := learner{Walker: w, shape: shape{root: root}, valueEnd: start}
	end := l.members(start, root, 1)
	l.end = newLiteral(w.text[l.valueEnd:end])
	l.isPlain = len(root.fields) == 0 && !slices.ContainsFunc(l.steps, func(s step) bool { return !s.isPlain })
	for field := range w.Found {
		if !slices.Contains(l.seen, field) {
			l.absent = append(l.absent, field)
		}
	}
	return &l.shape
}

func (l *learner) members(at uint32, m *Member, depth int) uint32 {
	for at = SkipPadding(l.text, at+1); l.text[at] != '}'; {
		child, end := l.oddName(at+1, m)
		start := SkipPadding(l.text, SkipPadding(l.text, end+1)+1)
		if l.text[start] == '{' && l.canEnter(child) {
			end = l.members(start, child, depth+1)
		} else {
			end = l.addStep(start, child, depth)
		}
		at = SkipPadding(l.text, end)
		if l.text[at] == ',' {
			at = SkipPadding(l.text, at+1)
		}
	}
	return at + 1
}

// canEnter reports whether an object's braces and names can be part of the literals. They cannot
// if a field is the whole object, or if it must first drop what an earlier member has set.
func (l *learner) canEnter(m *Member) bool {
	return m == nil || len(m.fields) == 0 && !slices.ContainsFunc(m.below, func(field int) bool { return slices.Contains(l.seen, field) })
}

func (l *learner) addStep(start uint32, m *Member, depth int) uint32 {
	s := step{literal: newLiteral(l.text[l.valueEnd:start]), field: -1, member: m, isPlain: m == nil, depth: depth}
	if m != nil {
		l.seen = append(append(l.seen, m.fields...), m.below...)
		if len(m.fields) == 1 && len(m.below) == 0 {
			s.field, s.isPlain = m.fields[0], true
		}
	}
	l.valueEnd = l.memberValue(start, m, depth)
	if l.text[start] == '"' {
		s.kind = stringValue
	} else if number.SkipDigits(l.text[:cap(l.text)], start) == l.valueEnd {
		s.kind = wholeValue
	}
	l.steps = append(l.steps, s)
	return l.valueEnd
}

const (
	// A shape gains a credit for each record that has it, and is dropped once misses have used them up.
	mostCredit, missCost = 64, 2
	longestPause         = 1 << 14
	// mostShapeBytes keeps a huge record from being remembered.
	mostShapeBytes = 16 << 10
)

// speculation decides when a shape is worth trying. Where records differ, it learns ever more rarely.
type speculation struct {
	shape       *shape
	credit      int
	pause, wait int // in records
}

func (s *speculation) hit(records int) {
	if s.credit == mostCredit {
		s.pause = 0
	}
	s.credit = min(s.credit+records, mostCredit)
}

func (s *speculation) miss() {
	s.credit -= missCost
	if s.credit < 0 {
		s.pause = min(2*s.pause+1, longestPause)
		s.shape, s.wait = nil, s.pause
	}
}

// isDue counts a record that was read without a shape, and reports whether to learn one from it.
func (s *speculation) isDue() bool {
	s.wait--
	return s.shape == nil && s.wait < 0
}
