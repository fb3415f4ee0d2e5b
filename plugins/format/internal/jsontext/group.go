package jsontext

import (
	"math/bits"

	"tridentctl/plugins/tuple"
)

// Within a line, each value must end before the next can be found, so the processor mostly
// waits. Lines are independent, so a shape is followed through a group of them, a step at a time.

// GroupLines is the most lines in a group. Their text should fit in a core's first cache.
const GroupLines = 64

// ExpectsShape reports whether Group is worth calling.
func (w *Walker) ExpectsShape(root *Member) bool {
	s := w.speculation.shape
	return s != nil && s.root == root && s.isPlain && w.speculation.credit >= mostCredit/2
}

// Group walks the lines from start on that end at the given places, and returns a bit for each that
// is just an object of the expected shape. The values of such a line are in its row of cells, by field.
func (w *Walker) Group(start uint32, ends []uint32, cells [][]tuple.Span) (matched uint64) {
	s, text := w.speculation.shape, w.text[:cap(w.text)]
	g := group{ends: ends, matched: 1<<len(ends) - 1}
	places := g.places[:len(ends)]
	for i, end := range ends {
		places[i], start = start, end+1
	}
	for _, field := range s.absent {
		clear(cells[field][:len(ends)])
	}
	for i := range s.steps {
		step, values := &s.steps[i], g.unread[:len(ends)]
		if step.field >= 0 {
			values = cells[step.field][:len(ends)]
		}
		w.takeStep(&g, step, values)
	}
	for i, at := range places {
		isEnd := s.end.startsAt(text, at) && (s.end.size <= 16 || s.end.goesOnAt(text, at)) // isAt, without a call
		if !isEnd || text[at+s.end.size] != '\n' && text[at+s.end.size] != '\r' {
			g.matched &^= 1 << i
		}
	}
	w.speculation.hit(bits.OnesCount64(g.matched))
	return g.matched
}

type group struct {
	ends    []uint32
	places  [GroupLines]uint32 // how far each line has been walked
	matched uint64
	unread  [GroupLines]tuple.Span // the values of a step that is no field
}

// takeStep moves each line past a step. A kernel takes the usual values, and stops at any other.
func (w *Walker) takeStep(g *group, s *step, values []tuple.Span) {
	text, places := w.text[:cap(w.text)], g.places[:len(values)]
	for i := 0; i < len(places); i++ {
		switch s.kind {
		case stringValue:
			i += takeStrings(&s.literal, text, w.stops, places[i:], values[i:])
		case wholeValue:
			i += takeWholes(&s.literal, text, places[i:], values[i:])
		}
		if i == len(places) {
			return
		}
		start, end := places[i]+s.size, uint32(0)
		if s.isAt(text, places[i]) {
			end = w.value(start, nil, s.depth)
		}
		if end == 0 {
			// No literal holds a line end, so every later step passes this line by.
			g.matched, end = g.matched&^(1<<i), g.ends[i]
		}
		places[i], values[i] = end, tuple.Span{Start: start, End: end}
	}
}
