package jsontext

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf16"
	"unicode/utf8"

	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/tuple"
)

var (
	errNotJSON = errors.New("it is not valid JSON")
	errNotList = errors.New("it is not a JSON array")
	errTooDeep = errors.New("nesting is deeper than the limit of 256")
)

// unescaped gives the byte that a backslash and one letter stand for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hexRune returns the value of four hex digits, or -1.
func hexRune(text []byte) rune {
	var r rune
	for _, c := range text[:4] {
		switch {
		case number.IsDigit(c):
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' < 6:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// StringEnd returns the place of the closing quote of the string whose inside starts text.
// It returns -1 if there is none, or an escape is not valid.
func StringEnd(text []byte) int {
	for at := 0; at < len(text); at++ {
		switch {
		case text[at] == '"':
			return at
		case text[at] != '\\':
		case at+1 < len(text) && unescaped[text[at+1]] != 0:
			at++
		case at+6 > len(text) || escapeSize(text[at:]) == 0:
			return -1
		}
	}
	return -1
}

// AppendUnescaped appends the inside of a valid JSON string. Half a surrogate
// pair becomes U+FFFD.
func AppendUnescaped(dst, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at:]
		if text[1] != 'u' {
			dst, text = append(dst, unescaped[text[1]]), text[2:]
			continue
		}
		r := hexRune(text[2:])
		if text = text[6:]; utf16.IsSurrogate(r) && bytes.HasPrefix(text, []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, hexRune(text[2:])); pair != utf8.RuneError {
				r, text = pair, text[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// Set gives a row of a json or list vector the value of JSON text.
func Set(out *tuple.Vector, row int, text []byte) error {
	if !json.Valid(text) {
		return errNotJSON
	}
	return setValidJSON(out, row, text)
}

func setValidJSON(out *tuple.Vector, row int, text []byte) error {
	switch {
	case text[0] == 'n':
		out.SetNil(row)
		return nil
	case out.Type == tuple.JSON:
		start := len(out.Bytes)
		var err error
		out.Bytes, _, err = compactValue(out.Bytes, text, 0)
		out.Spans[row] = tuple.Span{Start: uint32(start), End: uint32(len(out.Bytes))}
		return err
	case text[0] != '[':
		return errNotList
	default:
		return setList(out, row, text[1:])
	}
}

func setList(out *tuple.Vector, row int, rest []byte) (err error) {
	elems := out.Elems
	first := elems.Len()
	for len(rest) > 0 && err == nil {
		start, n := len(elems.Bytes), elems.Len()
		if elems.Bytes, rest, err = compactValue(elems.Bytes, rest, 1); len(elems.Bytes) == start {
			break
		}
		elems.Resize(n + 1)
		if elems.Spans[n] = (tuple.Span{Start: uint32(start), End: uint32(len(elems.Bytes))}); elems.Bytes[start] == 'n' {
			elems.SetNil(n)
		}
	}
	out.Spans[row] = tuple.Span{Start: uint32(first), End: uint32(elems.Len())}
	return err
}

// compactValue appends, without white space, the value that starts valid JSON
// text at the given depth. It returns what follows the comma or bracket after it.
func compactValue(dst, text []byte, outer int) (compact, rest []byte, err error) {
	depth, inString := outer, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			dst = append(dst, c)
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c <= ' ':
			continue
		case depth == outer && (c == ',' || c == ']'):
			return dst, text[i+1:], nil
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			if depth++; depth > mostNesting {
				return dst, nil, errTooDeep
			}
		}
		dst = append(dst, text[i])
	}
	return dst, nil, nil
}
