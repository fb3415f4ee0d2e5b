package timefmt

import (
	"bytes"
	"strings"
)

var (
	months = [...]string{"january", "february", "march", "april", "may", "june", "july",
		"august", "september", "october", "november", "december"}
	weekdays = [...]string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	ordinals = [...]string{"st", "nd", "rd", "th"}
	halves   = [...]string{"am", "pm"}
)

// scanner walks text and remembers whether anything that was required was missing.
type scanner struct {
	text   []byte
	at     int
	failed bool
}

func (s *scanner) done() bool { return s.at >= len(s.text) }

func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

func (s *scanner) peek() byte {
	if s.done() {
		return 0
	}
	return s.text[s.at]
}

func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// skipSpaces includes the no-break spaces that spreadsheets put before AM and PM.
func (s *scanner) skipSpaces() {
	for s.accept(' ') {
	}
	if s.peek() >= 0x80 {
		s.at = len(s.text) - len(bytes.TrimLeft(s.text[s.at:], " \u00a0\u202f"))
	}
}

func (s *scanner) dateSeparator() {
	_ = s.accept('-') || s.accept('/') || s.accept('.') || s.accept(',')
	s.skipSpaces()
}

func (s *scanner) digitsAhead() int {
	end := s.at
	for end < len(s.text) && isDigit(s.text[end]) {
		end++
	}
	return end - s.at
}

func (s *scanner) number(fewest, most int) int {
	start, value := s.at, 0
	for ; s.at-start < most && isDigit(s.peek()); s.at++ {
		value = value*10 + int(s.peek()-'0')
	}
	s.require(s.at-start >= fewest)
	return value
}

func (s *scanner) letters() []byte {
	start := s.at
	for (s.peek()|0x20)-'a' < 26 {
		s.at++
	}
	return s.text[start:s.at]
}

// name reads one of names, whole or cut to three letters or more, and returns
// its position counted from 1. Otherwise it reads nothing and returns 0.
func (s *scanner) name(names []string) int {
	start := s.at
	word := s.letters()
	for i, name := range names {
		if len(word) >= min(3, len(name)) && len(word) <= len(name) && word[0]|0x20 == name[0] &&
			strings.EqualFold(string(word), name[:len(word)]) {
			return i + 1
		}
	}
	s.at = start
	return 0
}

// pair returns the value of two digits, or -1.
func pair(tens, ones byte) int {
	if !isDigit(tens) || !isDigit(ones) {
		return -1
	}
	return int(tens-'0')*10 + int(ones-'0')
}
