package csv

import (
	"bytes"

	"tridentctl/plugins/format/text"
)

// With `escape`, as in MySQL's exports, that character takes away the meaning of the next one,
// be it a delimiter, a quote or a line end. MySQL escapes only the LF of a CRLF in a value, or,
// if its rows end with CRLF, only the CR. Both are kept whole.

// masked stands for an escape and what it escapes. It is not ASCII, so it is no part of any dialect.
const masked = 0x80

// maskEscapes returns data, or a copy in dst in which escaped characters are plain ones.
func (d dialect) maskEscapes(dst *[]byte, data []byte) []byte {
	if d.escape == 0 || bytes.IndexByte(data, d.escape) < 0 {
		return data
	}
	*dst = append((*dst)[:0], data...)
	if d.comment == 0 {
		d.mask(*dst)
		return *dst
	}
	for rest := *dst; len(rest) > 0; {
		scanner := recordScanner{dialect: d}
		end, next := scanner.find(rest, len(rest), true)
		if scanner.state != inComment {
			d.mask(rest[:end])
		}
		rest = rest[next:]
	}
	return *dst
}

func (d dialect) mask(data []byte) {
	for at := bytes.IndexByte(data, d.escape); at >= 0; at = bytes.IndexByte(data, d.escape) {
		start, end := at, min(at+2, len(data))
		if at > 0 && d.isEscapedCRLF(data[at-1:]) {
			start--
		} else if bytes.HasPrefix(data[at+1:], []byte("\r\n")) {
			end++
		}
		for i := start; i < end; i++ {
			data[i] = masked
		}
		data = data[end:]
	}
}

// isEscapedCRLF reports whether data starts with a CR and an escaped LF.
func (d dialect) isEscapedCRLF(data []byte) bool {
	return len(data) >= 3 && data[0] == '\r' && data[1] == d.escape && data[2] == '\n'
}

// skipEscaped moves past the byte at the scanner's place if escapes decide what it means. It
// reports whether they do, and whether that cannot be told without more text.
func (s *recordScanner) skipEscaped(data []byte, ended bool) (skipped, needsMore bool) {
	switch rest := data[s.at:]; {
	case s.state == inComment:
		return false, false
	case !ended && rest[0] == '\r' && (len(rest) == 1 || len(rest) == 2 && rest[1] == s.escape):
		return false, true
	case s.state&isEscaped != 0:
		if s.state &^= isEscaped; bytes.HasPrefix(rest, []byte("\r\n")) {
			s.at++
		}
	case rest[0] == s.escape:
		s.state = s.state.after(masked, s.delimiter) | isEscaped
	case s.isEscapedCRLF(rest):
	default:
		return false, false
	}
	return true, false
}

// isEscapedAt reports whether the byte at a place in a cell follows an escape that is not itself escaped.
func (d dialect) isEscapedAt(cell []byte, at int) bool {
	start := at
	for start > 0 && cell[start-1] == d.escape {
		start--
	}
	return d.escape != 0 && (at-start)%2 == 1
}

// appendUnescaped appends the value of a cell, or of the inside of a quoted one.
func (d dialect) appendUnescaped(dst, cell []byte, isQuoted bool) []byte {
	for i := 0; i < len(cell); i++ {
		c := cell[i]
		switch {
		case i+1 == len(cell):
		case c == d.escape && d.escape != 0:
			i++
			c = cell[i]
			if letter := bytes.IndexByte([]byte("tnr0"), c); letter >= 0 {
				c = "\t\n\r\x00"[letter]
			}
		case c == '"' && isQuoted:
			i++
		}
		dst = append(dst, c)
	}
	return dst
}

// escapeAdvice ends the message about a record that an escape may explain.
func (d dialect) escapeAdvice(raw []byte) string {
	for i, c := range raw {
		if c == '\\' && d.escape == 0 && (i+1 == len(raw) || raw[i+1] == '"' || raw[i+1] == d.delimiter || text.IsLineEnd(raw[i+1])) {
			return `; if a backslash escapes the next character, as in MySQL's exports, set escape: '\'`
		}
	}
	return ""
}
