// Package fastregexp gives the results of package regexp, sooner for the usual patterns on ASCII lines.
package fastregexp

import (
	"regexp"

	"tridentctl/plugins/scan"
)

// loopBytes is the longest line for a program that has a loop, each turn of which takes room on the stack.
const loopBytes = 16 << 10

// Regexp is a compiled pattern. It may be used from many goroutines.
type Regexp struct {
	*regexp.Regexp
	program program // nil if the pattern has none
	hasLoop bool
}

// New adds the faster way of matching to a pattern.
func New(compiled *regexp.Regexp) *Regexp {
	p := compile(compiled.String())
	return &Regexp{compiled, p, p.hasLoop()}
}

// Matcher matches for one goroutine.
type Matcher struct {
	regexp *Regexp
	fast   matcher
}

// NewMatcher returns a matcher of the pattern.
func (r *Regexp) NewMatcher() *Matcher {
	return &Matcher{r, matcher{steps: r.program, required: r.program.required(), slots: make([]int, 2+2*r.NumSubexp())}}
}

// Find returns the bounds of the groups as package regexp does, or nil. Those of group 0 may be unset. They are valid until the next call.
func (m *Matcher) Find(line []byte) []int {
	if r := m.regexp; r.program != nil && (!r.hasLoop || len(line) <= loopBytes) && scan.IsASCII(line) {
		switch found, isSure := m.fast.match(line); {
		case isSure && found:
			return m.fast.slots
		case isSure:
			return nil
		}
	}
	return m.regexp.FindSubmatchIndex(line)
}

// Match reports whether a line has a match.
func (m *Matcher) Match(line []byte) bool { return m.Find(line) != nil }
