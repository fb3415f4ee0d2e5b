package jsonl

import (
	"bytes"
	"strings"

	"tridentctl/plugins/format/text"
)

// layoutBytes is how much of a stream may be needed to tell its layout.
const layoutBytes = 1 << 20

const whiteSpace = " \t\r\n"

// isDocument tells a JSON array, or indented objects, from JSON lines, whose first may be cut
// short at either end. Known is false if the text so far could be both.
func isDocument(data []byte, drained, ended bool) (is, known bool) {
	if len(data) >= layoutBytes {
		data, ended = data[:layoutBytes], true
	}
	first, rest, isWhole := nextLine(data, ended)
	if len(first) == 0 || first[0] != '[' && first[0] != '{' {
		return false, len(first) > 0 || ended
	}
	var s valueScanner
	end := s.scan(first)
	if first[0] == '[' {
		inside := bytes.TrimLeft(bytes.TrimLeft(data, whiteSpace)[1:], whiteSpace)
		switch {
		case len(inside) == 0:
			return true, ended
		case inside[0] != '{' && inside[0] != ']':
			return len(first) == 1, true // and not a line such as [INFO]
		case end > 0 && end < len(first):
			return bytes.TrimLeft(first[end:], whiteSpace)[0] == '[', true
		case end > 0:
			// An array on one line is only a bad record, if objects follow it.
			second, _, _ := nextLine(rest, ended)
			return !bytes.HasPrefix(second, []byte("{")), len(second) > 0 || drained || ended
		case len(rest) == 0:
			return true, ended
		}
	}
	if end > 0 || !isWhole || s.inString {
		return false, end > 0 || isWhole
	}
	return continues(first, rest, ended)
}

// continues reports whether the lines in rest go on with the value that the first line leaves open.
func continues(first, rest []byte, ended bool) (is, known bool) {
	second, below, isWhole := nextLine(rest, ended)
	if len(second) == 0 {
		return false, ended
	}
	isIndented := text.IsPadding(bytes.TrimLeft(rest, "\r\n")[0])
	last := first[len(first)-1]
	switch awaitsValue := last == '[' || last == ':' || last == ',' && (isIndented || first[0] == '['); {
	case strings.IndexByte(`"}],:`, second[0]) >= 0:
		return true, true
	case !awaitsValue || second[0] != '{':
		return awaitsValue && (isIndented || first[0] == '['), true
	case !isWhole:
		return false, false
	case second[len(second)-1] != '}' || isIndented:
		return true, true
	}
	// In a document a comma or a bracket would follow this object.
	third, _, _ := nextLine(below, ended)
	return len(third) > 0 && third[0] != '{' || len(third) == 0 && first[0] == '[', len(third) > 0 || ended
}

// nextLine returns the first line that is not blank, trimmed, and whether it has ended.
func nextLine(data []byte, ended bool) (line, rest []byte, isWhole bool) {
	data = bytes.TrimLeft(data, whiteSpace)
	line, rest = text.CutLine(data)
	return bytes.TrimRight(line, whiteSpace), rest, ended || len(line) < len(data)
}
