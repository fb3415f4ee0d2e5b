package text

import (
	"bytes"
	"slices"
	"sync"

	"tridentctl/plugins/scan"
)

// IsPadding reports whether c is a space or a tab.
func IsPadding(c byte) bool { return c == ' ' || c == '\t' }

// IsLineEnd reports whether c is LF or CR. A line ends at LF, CRLF or a bare CR.
func IsLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// IsBlank reports whether a line has only padding.
func IsBlank(line []byte) bool {
	return !slices.ContainsFunc(line, func(c byte) bool { return !IsPadding(c) })
}

// CutLine splits text around the first byte of a line end.
func CutLine(text []byte) (line, rest []byte) {
	line, _, _ = bytes.Cut(text, []byte{'\n'})
	line, _, _ = bytes.Cut(line, []byte{'\r'})
	return line, text[min(len(line)+1, len(text)):]
}

// AfterLineEnd returns the place after the line end that starts at a place, or 0 for a
// CR that an LF may yet follow.
func AfterLineEnd(text []byte, at int, ended bool) int {
	switch last := at+1 == len(text); {
	case text[at] == '\n', last && ended:
		return at + 1
	case last:
		return 0
	case text[at+1] == '\n':
		return at + 2
	default:
		return at + 1
	}
}

// prefix returns up to size bytes of text, not ending within what may be a CRLF.
func prefix(text []byte, size int, ended bool) []byte {
	size = min(size, len(text))
	if size > 0 && text[size-1] == '\r' && AfterLineEnd(text, size-1, ended) != size {
		size--
	}
	return text[:size]
}

// LineEnds is a bitmap, as in package scan, of the last byte of each line end.
type LineEnds struct {
	Bits []uint64
	scan.Survey
	returns []uint64
}

// Find marks the line ends of text.
func (e *LineEnds) Find(text []byte) {
	e.Bits, e.Survey = scan.Newlines(e.Bits, text)
	if e.HasReturn {
		e.returns = scan.Byte('\r').Bitmap(e.returns, text)
		for i := range len(e.Bits) - 1 {
			e.Bits[i] |= e.returns[i] &^ (e.Bits[i]>>1 | e.Bits[i+1]<<63)
		}
	}
}

var spareLineEnds = sync.Pool{New: func() any { return new(LineEnds) }}

// CountLines returns the number of line ends in text.
func CountLines(text []byte) int {
	if feeds, hasReturn := scan.CountNewlines(text); !hasReturn {
		return feeds
	}
	ends := spareLineEnds.Get().(*LineEnds)
	defer spareLineEnds.Put(ends)
	ends.Find(text)
	return scan.Count(ends.Bits)
}

// countZeros returns the number of zero bytes that start text. A file that is truncated under
// its writer has them before its next line.
func countZeros(text []byte) (n int) {
	for n < len(text) && text[n] == 0 {
		n++
	}
	return n
}
