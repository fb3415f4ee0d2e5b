package expr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

var errNegative = errors.New("the count is negative")

func stringOverloads() []overload {
	const s, i, b = tuple.String, tuple.Int, tuple.Bool
	list := tuple.ListOf(s)
	return []overload{
		define("+", concatenate, s, s, s),
		define("len", countCharacters, i, s),
		define("lower", changeCase('A', unicode.ToLower), s, s),
		define("upper", changeCase('a', unicode.ToUpper), s, s),
		define("trim", substring(func(text, _ []byte) []byte { return bytes.TrimSpace(text) }), s, s),
		define("trim", substring(func(text, set []byte) []byte { return bytes.Trim(text, string(set)) }), s, s, s),
		define("trimPrefix", substring(bytes.TrimPrefix), s, s, s).withOptional(1),
		define("trimSuffix", substring(bytes.TrimSuffix), s, s, s).withOptional(1),
		define("contains", testText(bytes.Contains), b, s, s),
		define("startsWith", testText(bytes.HasPrefix), b, s, s),
		define("endsWith", testText(bytes.HasSuffix), b, s, s),
		define("hasPrefix", testText(bytes.HasPrefix), b, s, s),
		define("hasSuffix", testText(bytes.HasSuffix), b, s, s),
		define("indexOf", findText(bytes.Index), i, s, s),
		define("lastIndexOf", findText(bytes.LastIndex), i, s, s),
		define("replace", replace, s, s, s, s, i).withOptional(1),
		define("repeat", repeat, s, s, i),
		define("split", split, list, s, s, i).withOptional(1),
		define("words", words, list, s),
	}
}

func concatenate(c *call) {
	for i := range c.rows {
		c.setText(i, append(append(c.out.Bytes, c.args[0].Text(i)...), c.args[1].Text(i)...))
	}
}

func countCharacters(c *call) {
	for i := range c.out.Ints {
		c.out.Ints[i] = int64(runeCount(c.args[0].Text(i)))
	}
}

// runeCount is utf8.RuneCount, which copies long text that is not ASCII.
func runeCount(text []byte) int {
	if scan.IsASCII(text) {
		return len(text)
	}
	count := 0
	for ; len(text) > 0; count++ {
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return count
}

// changeCase flips the ASCII letters from first on, and leaves the rest to change.
//
//go:noinline
func changeCase(first byte, change func(rune) rune) func(*call) {
	return func(c *call) {
		for i := range c.rows {
			text, out := c.args[0].Text(i), c.out.Bytes
			for len(text) > 0 && cap(text) >= 8 {
				size := min(len(text), 8)
				word := binary.LittleEndian.Uint64(text[:8]) & (1<<(8*size) - 1)
				if word&scan.TopBits != 0 {
					break
				}
				// A byte's sum reaches its top bit from the first letter on, and the other after the last.
				letters := (word + uint64(0x80-first)*scan.EachByte) &^ (word + uint64(0x80-first-26)*scan.EachByte) & scan.TopBits
				out, text = binary.LittleEndian.AppendUint64(out, word^letters>>2)[:len(out)+size], text[size:]
			}
			for len(text) > 0 {
				size := 1
				if b := text[0]; b < utf8.RuneSelf {
					out = append(out, b^byte(bit(b-first < 26))<<5)
				} else {
					var r rune
					r, size = utf8.DecodeRune(text)
					out = utf8.AppendRune(out, change(r))
				}
				text = text[size:]
			}
			c.setText(i, out)
		}
	}
}

// substring borrows the part of the first argument that cut returns.
//
//go:noinline
func substring(cut func(text, with []byte) []byte) func(*call) {
	space := []byte(" ")
	return func(c *call) {
		src, with := c.args[0], space
		c.out.Borrow(src.Bytes)
		for i := range c.rows {
			if len(c.args) > 1 {
				with = c.args[1].Text(i)
			}
			if part := cut(src.Text(i), with); len(part) > 0 {
				start := cap(src.Bytes) - cap(part)
				c.out.Spans[i] = span(start, start+len(part))
			}
		}
	}
}

//go:noinline
func testText(test func(text, part []byte) bool) func(*call) {
	return func(c *call) {
		for i := range c.out.Ints {
			c.out.Ints[i] = bit(test(c.args[0].Text(i), c.args[1].Text(i)))
		}
	}
}

// findText counts in characters, like len and slices.
//
//go:noinline
func findText(find func(text, part []byte) int) func(*call) {
	return func(c *call) {
		for i := range c.rows {
			text := c.args[0].Text(i)
			at := find(text, c.args[1].Text(i))
			if at > 0 {
				at = runeCount(text[:at])
			}
			c.out.Ints[i] = int64(at)
		}
	}
}

// limit returns argument k, or -1, which is no limit, if it was left out.
func (c *call) limit(k, i int) int64 {
	if k < len(c.args) {
		return c.args[k].Ints[i]
	}
	return -1
}

func replace(c *call) {
	for i := range c.rows {
		text, old, with := c.args[0].Text(i), c.args[1].Text(i), c.args[2].Text(i)
		count := bytes.Count(text, old)
		if limit := c.limit(3, i); limit >= 0 {
			count = int(min(limit, int64(count)))
		}
		if !c.fits(i, len(text)+count*(len(with)-len(old))) {
			continue
		}
		out := c.out.Bytes
		for k := range count {
			at := bytes.Index(text, old)
			if len(old) == 0 && k > 0 {
				at = skipRunes(text, 1)
			}
			out, text = append(append(out, text[:at]...), with...), text[at+len(old):]
		}
		c.setText(i, append(out, text...))
	}
}

func repeat(c *call) {
	for i := range c.rows {
		text, count := c.args[0].Text(i), int(min(c.args[1].Ints[i], maxValueBytes+1))
		if count < 0 {
			c.fail(i, errNegative)
		} else if len(text) > 0 && c.fits(i, len(text)*count) {
			out := c.out.Bytes
			for range count {
				out = append(out, text...)
			}
			c.setText(i, out)
		}
	}
}

func split(c *call) {
	src, elems := c.args[0], c.out.Elems
	elems.Borrow(src.Bytes)
	for i := range c.rows {
		if start := len(elems.Spans); c.fitsWords(i, i+1) {
			elems.Spans = appendParts(elems.Spans, src.Bytes, src.Spans[i], c.args[1].Text(i), c.limit(2, i))
			c.endList(i, start)
		}
	}
}

// appendParts splits as strings.SplitN does.
func appendParts(parts []tuple.Span, data []byte, text tuple.Span, separator []byte, limit int64) []tuple.Span {
	if limit == 0 || len(separator)+text.Len() == 0 {
		return parts
	}
	if len(separator) == 1 && limit < 0 {
		return appendPartsAround(parts, data, text, separator[0])
	}
	for ; limit != 1; limit-- {
		rest := data[text.Start:text.End]
		at := bytes.Index(rest, separator)
		if len(separator) == 0 {
			at = skipRunes(rest, 1)
		}
		if at < 0 || at == len(rest) {
			break
		}
		parts = append(parts, tuple.Span{Start: text.Start, End: text.Start + uint32(at)})
		text.Start += uint32(at + len(separator))
	}
	return append(parts, text)
}

// appendPartsAround is appendParts for a separator of one byte and no limit. Parts are
// mostly short, so it looks at eight bytes at a time instead of calling a search for each.
func appendPartsAround(parts []tuple.Span, data []byte, text tuple.Span, separator byte) []tuple.Span {
	at := text.Start
	for ; at+8 <= text.End; at += 8 {
		word := binary.LittleEndian.Uint64(data[at:]) ^ uint64(separator)*scan.EachByte
		for found := ^(word&^scan.TopBits + (scan.TopBits - scan.EachByte) | word) & scan.TopBits; found != 0; found &= found - 1 {
			end := at + uint32(bits.TrailingZeros64(found))/8
			parts, text.Start = append(parts, tuple.Span{Start: text.Start, End: end}), end+1
		}
	}
	for ; at < text.End; at++ {
		if data[at] == separator {
			parts, text.Start = append(parts, tuple.Span{Start: text.Start, End: at}), at+1
		}
	}
	return append(parts, text)
}
