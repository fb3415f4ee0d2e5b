package config

import (
	"sort"
	"unicode"

	"gopkg.in/yaml.v3"
)

// span returns the position of text[start:end], cut at the end of its first line.
func (s *source) span(start, end int) Position {
	line := sort.SearchInts(s.starts, start+1)
	lineStart := s.starts[line-1]
	end = min(end, lineStart+len(s.line(line)))
	return Position{Line: line, Column: start - lineStart + 1, Length: max(1, end-start)}
}

// position returns where a node is: all of a scalar, or the start of a collection.
func (s *source) position(n *yaml.Node) Position {
	if n.Kind != yaml.ScalarNode && n.Style&yaml.FlowStyle == 0 && len(n.Content) > 0 {
		return s.position(n.Content[0])
	}
	start, end := s.extent(n)
	return s.span(start, end)
}

// extent returns the offsets of a scalar as it is written, with its quotes.
func (s *source) extent(n *yaml.Node) (start, end int) {
	start = s.skipProperties(s.index(placeOf(n)))
	if n.Kind != yaml.ScalarNode {
		return start, start + 1
	}
	_, end = s.locate(n, 0, len(n.Value))
	if isQuoted(n) {
		end++
	}
	return start, min(max(start, end), len(s.text))
}

func isQuoted(n *yaml.Node) bool {
	return n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
}

func isBlockScalar(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func isPlain(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && !isQuoted(n) && !isBlockScalar(n)
}

// skipProperties steps over the anchor and tag with which a node may start.
func (s *source) skipProperties(i int) int {
	for s.at(i) == '&' || s.at(i) == '!' {
		for i < len(s.text) && !unicode.IsSpace(s.text[i]) {
			i++
		}
		for unicode.IsSpace(s.at(i)) {
			i++
		}
	}
	return i
}

// locate finds bytes from to to of a scalar's value in the source. The parser keeps
// only where a scalar starts, so this walks value and source side by side. White
// space is what folding changes, so only the other characters are paired.
func (s *source) locate(n *yaml.Node, from, to int) (start, end int) {
	i := s.skipProperties(s.index(placeOf(n)))
	if isQuoted(n) {
		i++
	}
	for isBlockScalar(n) && i < len(s.text) && !isBreak(s.text[i]) {
		i++
	}
	start = -1
	for offset, r := range n.Value {
		if offset >= to && start >= 0 {
			break
		}
		if unicode.IsSpace(r) {
			continue
		}
		for s.isBlank(n, i) {
			i += s.written(n, i)
		}
		if offset >= from && start < 0 {
			start = i
		}
		i += s.written(n, i)
	}
	if start < 0 {
		start = i
	}
	return min(start, len(s.text)), min(i, len(s.text))
}

// isBlank reports whether the source at i stands for white space or nothing in scalar n.
func (s *source) isBlank(n *yaml.Node, i int) bool {
	if s.at(i) == '\\' && n.Style&yaml.DoubleQuotedStyle != 0 {
		switch next := s.at(i + 1); next {
		case 'n', 't', 'r', 'v', 'f', 'N', 'L', 'P', '_':
			return true
		default:
			return unicode.IsSpace(next)
		}
	}
	return unicode.IsSpace(s.at(i))
}

// written returns how many characters the one that starts at i takes in scalar n.
func (s *source) written(n *yaml.Node, i int) int {
	switch {
	case s.at(i) == '\'' && n.Style&yaml.SingleQuotedStyle != 0:
		return 2
	case s.at(i) != '\\' || n.Style&yaml.DoubleQuotedStyle == 0:
		return 1
	}
	switch s.at(i + 1) {
	case 'x':
		return 4
	case 'u':
		return 6
	case 'U':
		return 10
	}
	return 2
}
