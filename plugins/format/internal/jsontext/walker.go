// Package jsontext reads JSON text in place. It checks the syntax, finds the values at
// given paths, and unescapes or compacts them.
package jsontext

import (
	"math/bits"
	"slices"

	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

const mostNesting = 256

// stringStops are the bytes that a JSON string cannot simply hold.
var stringStops = scan.Set{A: '"', B: '\\', Low: 0, High: 0x1f}

// Walker checks the syntax of one line of JSON, and notes where the fields'
// values are. A line end is valid nowhere, so it stops every loop.
//
// Each step takes the place where something starts, and returns the place after
// it, or 0 once it has recorded a problem.
type Walker struct {
	text  []byte
	stops []uint64     // marks stringStops, so a string is crossed without being read
	Found []tuple.Span // for each field; empty if the record has no such value
	// Escaped is the place of the last backslash seen.
	Escaped uint32
	// HasNotFinite is set once NaN or Infinity has been seen, which Python and others write.
	HasNotFinite bool
	name         []byte
	speculation  speculation

	Problem   string
	ProblemAt uint32
}

// Reset makes text, in which spare bytes follow the last line end, the text to walk.
func (w *Walker) Reset(text []byte) {
	w.text, w.Escaped, w.HasNotFinite = text, 0, false
	w.stops = append(stringStops.Bitmap(w.stops, text), 0) // takeStrings reads three words at a time
}

// Object takes the object that starts at a place, and fills Found from the paths of root.
func (w *Walker) Object(start uint32, root *Member) uint32 {
	if s := w.speculation.shape; s != nil && s.root == root {
		clear(w.Found)
		if end := w.follow(s, start); end != 0 {
			w.speculation.hit(1)
			w.note(root, start, end)
			return end
		}
		w.speculation.miss()
	}
	end := w.anyObject(start, root)
	if end != 0 && w.speculation.isDue() && end-start <= mostShapeBytes {
		clear(w.Found)
		w.speculation.shape, w.speculation.credit = w.learn(start, root), 2*missCost
		w.note(root, start, end)
	}
	return end
}

// anyObject is Object without a shape.
func (w *Walker) anyObject(start uint32, root *Member) uint32 {
	clear(w.Found)
	if w.text[start] != '{' {
		return w.fail(start, "expected an object")
	}
	end := w.object(start, root, 1)
	if end != 0 {
		w.note(root, start, end)
	}
	return end
}

func (w *Walker) fail(at uint32, problem string) uint32 {
	w.ProblemAt, w.Problem = at, problem
	return 0
}

// SkipPadding returns the place after any spaces and tabs.
func SkipPadding(text []byte, at uint32) uint32 {
	for text[at] <= ' ' && (text[at] == ' ' || text[at] == '\t') {
		at++
	}
	return at
}

// nearStop returns the place of the first stop from at on, or the place 64 bytes on.
func nearStop(stops []uint64, at uint32) uint32 {
	i, shift := at/64, at%64
	return at + uint32(bits.TrailingZeros64(stops[i]>>shift|stops[i+1]<<1<<(63-shift)))
}

// value takes any value. Unless it is nil, m is the place that the value has in the tree.
func (w *Walker) value(at uint32, m *Member, depth int) uint32 {
	switch c := w.text[at]; {
	case c == '"':
		return w.restOfString(at + 1)
	case c == '-' || number.IsDigit(c):
		return w.number(at)
	case c == 't':
		return w.word(at, "true")
	case c == 'f':
		return w.word(at, "false")
	case c == 'n':
		return w.word(at, "null")
	case c != '{' && c != '[':
		return w.notFinite(at, "expected a value")
	case depth == mostNesting:
		return w.fail(at, "nesting is deeper than the limit of 256")
	case c == '{':
		return w.object(at, m, depth+1)
	default:
		return w.array(at, m, depth+1)
	}
}

var notFiniteWords = [...]string{"NaN", "Infinity", "-Infinity"}

// IsNotFinite reports whether a value is NaN or an infinity.
func IsNotFinite(value []byte) bool { return slices.Contains(notFiniteWords[:], string(value)) }

// notFinite takes NaN or an infinity, and otherwise records the problem.
func (w *Walker) notFinite(at uint32, problem string) uint32 {
	for _, word := range notFiniteWords {
		if end := at + uint32(len(word)); string(w.text[at:end]) == word {
			w.HasNotFinite = true
			return end
		}
	}
	return w.fail(at, problem)
}

func (w *Walker) word(at uint32, word string) uint32 {
	end := at + uint32(len(word))
	if string(w.text[at:end]) != word {
		return w.fail(at, "expected a value")
	}
	return end
}

func (w *Walker) object(at uint32, m *Member, depth int) uint32 {
	text, stops := w.text, w.stops
	var lengths *[256]uint32
	if m != nil {
		lengths = m.lengths
	}
	if at = SkipPadding(text, at+1); text[at] == '}' {
		return at + 1
	}
	for {
		if text[at] != '"' {
			return w.fail(at, "expected a member's name in double quotes")
		}
		var child *Member
		end := nearStop(stops, at+1)
		if text[end] != '"' {
			if child, end = w.oddName(at+1, m); end == 0 {
				return 0
			}
		} else if lengths != nil && lengths[text[at+1]]>>((end-at-1)%32)&1 != 0 {
			child = m.at(text, at+1, end)
		}
		if at = end + 1; text[at] != ':' {
			if at = SkipPadding(text, at); text[at] != ':' {
				return w.fail(at, "expected a colon")
			}
		}

		start := SkipPadding(text, at+1)
		if child != nil && child.below != nil {
			w.forget(child)
		}
		if text[start] != '"' {
			at = w.value(start, child, depth)
		} else if at = nearStop(stops, start+1) + 1; text[at-1] != '"' {
			at = w.restOfString(at - 1)
		}
		if at == 0 {
			return 0
		}
		if child != nil {
			w.note(child, start, at)
		}

		if text[at] != ',' {
			if at = SkipPadding(text, at); text[at] == '}' {
				return at + 1
			} else if text[at] != ',' {
				return w.fail(at, "expected a comma or }")
			}
		}
		at = SkipPadding(text, at+1)
	}
}

// oddName takes a long or escaped name, and returns the place of its closing quote.
func (w *Walker) oddName(start uint32, m *Member) (*Member, uint32) {
	end := w.restOfString(start)
	if end == 0 {
		return nil, 0
	}
	if m == nil {
		return nil, end - 1
	}
	w.name = AppendUnescaped(w.name[:0], w.text[start:end-1])
	return m.named(w.name), end - 1
}

func (w *Walker) note(m *Member, start, end uint32) {
	for _, field := range m.fields {
		w.Found[field] = tuple.Span{Start: start, End: end}
	}
}

// forget drops what an earlier member of the same name held, since the last one counts.
func (w *Walker) forget(m *Member) {
	for _, field := range m.below {
		w.Found[field] = tuple.Span{}
	}
}

func (w *Walker) array(at uint32, m *Member, depth int) uint32 {
	text := w.text
	if at = SkipPadding(text, at+1); text[at] == ']' {
		return at + 1
	}
	for index := 0; ; index++ {
		var child *Member
		if m != nil {
			child = m.element(index)
		}
		end := w.value(at, child, depth)
		if end == 0 {
			return 0
		}
		if child != nil {
			w.note(child, at, end)
		}
		if at = SkipPadding(text, end); text[at] == ']' {
			return at + 1
		} else if text[at] != ',' {
			return w.fail(at, "expected a comma or ]")
		}
		at = SkipPadding(text, at+1)
	}
}

func (w *Walker) restOfString(at uint32) uint32 {
	for {
		switch at = nearStop(w.stops, at); {
		case w.text[at] == '"':
			return at + 1
		case w.text[at] == '\\':
			size := escapeSize(w.text[at : at+6])
			if size == 0 {
				return w.fail(at, "a backslash starts no valid escape")
			}
			w.Escaped, at = max(w.Escaped, at), at+size
		case w.text[at] == '\n' || w.text[at] == '\r':
			return w.fail(at, "a string has no closing quote")
		case w.text[at] < ' ':
			return w.fail(at, "a control character in a string must be escaped")
		}
	}
}

// escapeSize returns the size of the escape that starts six bytes, or 0.
func escapeSize(text []byte) uint32 {
	if unescaped[text[1]] != 0 {
		return 2
	}
	if text[1] == 'u' && hexRune(text[2:]) >= 0 {
		return 6
	}
	return 0
}

func (w *Walker) number(start uint32) uint32 {
	text := w.text
	at := start + number.IsMinus(text[start])
	end := number.SkipDigits(text, at)
	if end == at || text[at] == '0' && end > at+1 {
		return w.notFinite(start, "a number is malformed")
	}
	if text[end] == '.' {
		if at, end = end+1, number.SkipDigits(text, end+1); end == at {
			return w.fail(start, "a number is malformed")
		}
	}
	if text[end]|0x20 == 'e' {
		if at = end + 1; text[at] == '+' || text[at] == '-' {
			at++
		}
		if end = number.SkipDigits(text, at); end == at {
			return w.fail(start, "a number is malformed")
		}
	}
	return end
}
