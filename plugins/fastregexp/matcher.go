package fastregexp

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A program is a pattern compiled for a backtracking matcher. It matches the usual kind of log pattern on an ASCII line many times
// faster than package regexp, by taking a whole run of a character class in one
// step. It tries choices in regexp's order, so it finds the same match. It gives
// up when it has backtracked too much, which keeps matching linear.
type program []step

type stepKind uint8

const (
	stepRun    stepKind = iota // least to most bytes of a class
	stepText                   // exactly text
	stepSave                   // note the place in slot target
	stepChoose                 // go on, or failing that, go to target
	stepJump
	stepAtStart
	stepAtEnd
)

type step struct {
	kind        stepKind
	lazy        bool
	least, most int // most is -1 for any number
	target      int
	class       *[256]bool
	text        []byte
}

// compile returns nil for a pattern that needs more than these steps.
func compile(source string) program {
	var s program
	if tree, err := syntax.Parse(source, syntax.Perl); err != nil || !s.add(tree) {
		return nil
	}
	return s
}

func (s *program) put(next step) int {
	*s = append(*s, next)
	return len(*s) - 1
}

func (s *program) add(node *syntax.Regexp) bool {
	switch node.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpBeginText:
		s.put(step{kind: stepAtStart})
	case syntax.OpEndText:
		s.put(step{kind: stepAtEnd})
	case syntax.OpLiteral:
		if len(node.Rune) > 1 && node.Flags&syntax.FoldCase == 0 {
			s.put(step{kind: stepText, text: []byte(string(node.Rune))})
			break
		}
		for _, r := range node.Rune {
			s.put(step{class: literalClass(r, node.Flags), least: 1, most: 1})
		}
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.put(step{class: classOf(node), least: 1, most: 1})
	case syntax.OpCapture:
		s.put(step{kind: stepSave, target: 2 * node.Cap})
		defer s.put(step{kind: stepSave, target: 2*node.Cap + 1})
		return s.add(node.Sub[0])
	case syntax.OpConcat:
		for _, part := range node.Sub {
			if !s.add(part) {
				return false
			}
		}
	case syntax.OpAlternate:
		return s.addChoices(node.Sub)
	case syntax.OpQuest:
		return s.addRepeat(node, 0, 1)
	case syntax.OpStar:
		return s.addRepeat(node, 0, -1)
	case syntax.OpPlus:
		return s.addRepeat(node, 1, -1)
	case syntax.OpRepeat:
		return s.addRepeat(node, node.Min, node.Max)
	default:
		return false
	}
	return true
}

func (s *program) addChoices(choices []*syntax.Regexp) bool {
	if len(choices) == 1 {
		return s.add(choices[0])
	}
	choose := s.put(step{kind: stepChoose})
	if !s.add(choices[0]) {
		return false
	}
	jump := s.put(step{kind: stepJump})
	if !s.addChoices(choices[1:]) {
		return false
	}
	(*s)[choose].target, (*s)[jump].target = jump+1, len(*s)
	return true
}

func (s *program) addRepeat(node *syntax.Regexp, least, most int) bool {
	lazy, nothing := node.Flags&syntax.NonGreedy != 0, &syntax.Regexp{Op: syntax.OpEmptyMatch}
	switch class := classOf(node.Sub[0]); {
	case class != nil:
		s.put(step{class: class, least: least, most: most, lazy: lazy})
		return true
	case least == 0 && most == -1 && !lazy && takesByte(node.Sub[0]):
		return s.addLoop(node.Sub[0])
	case least != 0 || most != 1:
		return false
	case lazy:
		return s.addChoices([]*syntax.Regexp{nothing, node.Sub[0]})
	default:
		return s.addChoices([]*syntax.Regexp{node.Sub[0], nothing})
	}
}

func (s *program) addLoop(body *syntax.Regexp) bool {
	choose := s.put(step{kind: stepChoose})
	if !s.add(body) {
		return false
	}
	jump := s.put(step{kind: stepJump, target: choose})
	(*s)[choose].target = jump + 1
	return true
}

func (s program) hasLoop() bool {
	for i, next := range s {
		if next.kind == stepJump && next.target < i {
			return true
		}
	}
	return false
}

// requiredText is in every match, at most some bytes after its start. It may be nil.
type requiredText struct {
	text       []byte
	mostBefore int
}

// required returns the first text that no choice can pass over.
func (s program) required() requiredText {
	const unbounded = math.MaxInt32
	before, optionalUntil := 0, 0
	for i, next := range s {
		switch next.kind {
		case stepChoose, stepJump:
			optionalUntil = max(optionalUntil, next.target)
			if next.target < i {
				before = unbounded
			}
		case stepRun:
			if next.most < 0 {
				before = unbounded
			}
			before += max(0, next.most)
		case stepText:
			if i >= optionalUntil {
				return requiredText{next.text, before}
			}
			before += len(next.text)
		}
	}
	return requiredText{}
}

// takesByte reports whether a node is sure to match no empty text, so that a loop over it ends.
func takesByte(node *syntax.Regexp) bool {
	switch node.Op {
	case syntax.OpCapture, syntax.OpConcat, syntax.OpPlus:
		return slices.ContainsFunc(node.Sub, takesByte)
	case syntax.OpAlternate:
		return !slices.ContainsFunc(node.Sub, func(choice *syntax.Regexp) bool { return !takesByte(choice) })
	default:
		return node.Op == syntax.OpLiteral || classOf(node) != nil
	}
}

// classOf returns the ASCII bytes that a node matches, or nil unless it is one character.
func classOf(node *syntax.Regexp) *[256]bool {
	ranges := node.Rune
	switch {
	case node.Op == syntax.OpLiteral && len(node.Rune) == 1:
		return literalClass(node.Rune[0], node.Flags)
	case node.Op == syntax.OpAnyChar:
		ranges = []rune{0, unicode.MaxASCII}
	case node.Op == syntax.OpAnyCharNotNL:
		ranges = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxASCII}
	case node.Op != syntax.OpCharClass:
		return nil
	}
	class := new([256]bool)
	for ; len(ranges) > 0; ranges = ranges[2:] {
		for r := ranges[0]; r <= min(ranges[1], unicode.MaxASCII); r++ {
			class[r] = true
		}
	}
	return class
}

func literalClass(literal rune, flags syntax.Flags) *[256]bool {
	class := new([256]bool)
	for r := literal; ; {
		if r < utf8.RuneSelf {
			class[r] = true
		}
		if r = unicode.SimpleFold(r); r == literal || flags&syntax.FoldCase == 0 {
			return class
		}
	}
}

// matcher runs a program.
type matcher struct {
	steps    program
	required requiredText
	line     []byte
	slots    []int // the bounds of each group, as regexp gives them; group 0 is not set
	budget   int
}

// match looks for the match in an ASCII line. It is not sure if it gave up.
func (m *matcher) match(line []byte) (found, isSure bool) {
	m.line, m.budget = line, 8*(len(line)+len(m.steps))
	for i := range m.slots {
		m.slots[i] = -1
	}
	last := len(line)
	if m.steps[0].kind == stepAtStart {
		last = 0
	}
	first := 0
	if last > 0 && m.required.text != nil {
		at := bytes.Index(line, m.required.text)
		if at < 0 {
			return false, true
		}
		first = max(0, at-m.required.mostBefore)
	}
	for start := first; start <= last && !found; start++ {
		found = m.run(0, start)
	}
	return found, m.budget > 0
}

// run takes the steps from next on. It also returns true when the budget is
// spent, to unwind at once.
func (m *matcher) run(next, at int) bool {
	for ; next < len(m.steps); next++ {
		if m.budget--; m.budget <= 0 {
			return true
		}
		switch s := &m.steps[next]; s.kind {
		case stepRun:
			if s.least != s.most {
				return m.repeat(next, at)
			}
			if m.span(s.class, at, s.least) < s.least {
				return false
			}
			at += s.least
		case stepText:
			m.budget -= len(s.text) / 8
			if !bytes.HasPrefix(m.line[at:], s.text) {
				return false
			}
			at += len(s.text)
		case stepSave:
			before := m.slots[s.target]
			if m.slots[s.target] = at; m.run(next+1, at) {
				return true
			}
			m.slots[s.target] = before
			return false
		case stepChoose:
			return m.run(next+1, at) || m.run(s.target, at)
		case stepJump:
			next = s.target - 1
		case stepAtStart, stepAtEnd:
			if s.kind == stepAtStart && at > 0 || s.kind == stepAtEnd && at < len(m.line) {
				return false
			}
		}
	}
	return true
}

// span counts the bytes of a class from at on, up to most unless that is -1.
func (m *matcher) span(class *[256]bool, at, most int) int {
	rest := m.line[at:]
	if most >= 0 && most < len(rest) {
		rest = rest[:most]
	}
	n := 0
	for n < len(rest) && class[rest[n]] {
		n++
	}
	m.budget -= n
	return n
}

func (m *matcher) repeat(this, at int) bool {
	s := &m.steps[this]
	if !s.lazy {
		for n := m.span(s.class, at, s.most); n >= s.least; n-- {
			if m.run(this+1, at+n) {
				return true
			}
		}
		return false
	}
	for n := 0; n < s.least || !m.run(this+1, at+n); n++ {
		if n == s.most || m.span(s.class, at+n, 1) == 0 {
			return false
		}
	}
	return true
}
