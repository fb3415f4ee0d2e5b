package csv

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"tridentctl/plugins/format/text"
	"tridentctl/plugins/scan"
)

// marks holds the bitmaps of one text, as in package scan.
type marks struct {
	lineEnds   text.LineEnds
	ends       []uint64 // the last byte of each record
	separators []uint64 // those, and the delimiters between cells
	quotes     []uint64
	odd        []uint64 // scratch
	masked     []byte
	hasEscapes bool     // a quoted cell holds a doubled quote
	strays     []uint32 // where text follows a closing quote
	quotedEnds []uint32 // the line ends inside quoted cells
}

var spareMarks = sync.Pool{New: func() any { return new(marks) }}

// findCells marks the ends of the cells and records of CSV text. It agrees with
// cellState, but takes 64 bytes at a time. The text's line ends may be given, if they are known.
func (m *marks) findCells(data []byte, d dialect, lineEnds []uint64) {
	data = d.maskEscapes(&m.masked, data)
	if lineEnds == nil || d.escape != 0 {
		m.lineEnds.Find(data)
		lineEnds = m.lineEnds.Bits
	}
	m.ends = append(m.ends[:0], lineEnds...)
	m.separators = scan.Byte(d.delimiter).Bitmap(m.separators, data)
	for i, ends := range m.ends {
		m.separators[i] |= ends
	}
	m.hasEscapes, m.strays, m.quotedEnds = false, m.strays[:0], m.quotedEnds[:0]
	if d.quote != 0 && bytes.IndexByte(data, '"') >= 0 {
		m.quotes = scan.Byte('"').Bitmap(m.quotes, data)
		if d.comment != 0 && bytes.IndexByte(data, d.comment) >= 0 {
			m.unmarkCommentQuotes(data, d)
		}
		m.unmarkQuoted(data, d.delimiter)
	}
}

// hasWrappedCells reports whether any cell starts or ends with a byte that is at or below '"', as are
// quotes, padding and the CR of a CRLF. It follows findCells.
func (m *marks) hasWrappedCells(data []byte) bool {
	m.odd = scan.Set{High: '"'}.Bitmap(m.odd, data)
	var found uint64
	wasSeparator := uint64(1)
	for i, odd := range m.odd[:len(m.odd)-1] {
		separators := m.separators[i]
		found |= odd &^ separators & (separators<<1 | wasSeparator | separators>>1 | m.separators[i+1]<<63)
		wasSeparator = separators >> 63
	}
	return found != 0
}

// unmarkCommentQuotes drops the quotes in comment lines, where they open no cell.
func (m *marks) unmarkCommentQuotes(data []byte, d dialect) {
	for at := 0; at < len(data); {
		scanner := recordScanner{dialect: d}
		end, next := scanner.find(data[at:], len(data), true)
		for i := at; scanner.state == inComment && i < at+end; i++ {
			m.quotes[i/64] &^= 1 << (i % 64)
		}
		at += next
	}
}

// unmarkQuoted drops the separators that are inside quoted cells.
func (m *marks) unmarkQuoted(data []byte, delimiter byte) {
	// Carried from each word to the next. wasInside has every bit set inside quotes; the others use the lowest.
	var wasInside, wasClosed, escapes uint64
	wasSeparator := uint64(1)
	for i, quotes := range m.quotes {
		separators := m.separators[i]
		mayOpen := separators<<1 | wasSeparator
		var inside, afterClosing uint64
		for {
			inside = prefixParity(quotes) ^ wasInside
			afterClosing = (quotes&^inside)<<1 | wasClosed
			doubtful := quotes & inside &^ (mayOpen | afterClosing)
			if doubtful == 0 {
				break
			}
			if first := doubtful & -doubtful; startsCell(data, i*64+bits.TrailingZeros64(first), delimiter) {
				mayOpen |= first
			} else {
				quotes &^= first
			}
		}
		for odd := afterClosing &^ (quotes | separators); odd != 0; odd &= odd - 1 {
			if at := i*64 + bits.TrailingZeros64(odd); !endsCell(data, at, delimiter) {
				m.strays = append(m.strays, uint32(at))
			}
		}
		for ends := m.ends[i] & inside; ends != 0; ends &= ends - 1 {
			m.quotedEnds = append(m.quotedEnds, uint32(i*64+bits.TrailingZeros64(ends)))
		}
		escapes |= quotes & afterClosing
		m.separators[i] &^= inside
		m.ends[i] &^= inside
		wasInside, wasClosed, wasSeparator = -(inside >> 63), (quotes&^inside)>>63, separators>>63
	}
	m.hasEscapes = escapes != 0
}

// prefixParity sets each bit that has an odd number of set bits at or below it.
func prefixParity(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// startsCell reports whether only padding lies between text[at] and a separator, or the zero bytes before a line.
func startsCell(data []byte, at int, delimiter byte) bool {
	for at--; at >= 0 && data[at] != delimiter && !text.IsLineEnd(data[at]); at-- {
		if !text.IsPadding(data[at]) {
			before := bytes.TrimRight(data[:at+1], "\x00")
			return len(before) == 0 || text.IsLineEnd(before[len(before)-1])
		}
	}
	return true
}

// endsCell reports whether only padding lies from text[at] to a separator.
func endsCell(data []byte, at int, delimiter byte) bool {
	for ; at < len(data) && data[at] != delimiter && !text.IsLineEnd(data[at]); at++ {
		if !text.IsPadding(data[at]) {
			return false
		}
	}
	return true
}

// endBefore returns the place after the last record that ends before at, or 0.
func (m *marks) endBefore(at int) int {
	i := at / 64
	word := m.ends[i] & (1<<(at%64) - 1)
	for word == 0 && i > 0 {
		i--
		word = m.ends[i]
	}
	return i*64 + bits.Len64(word)
}

// endFrom returns the place after the first record that ends from at on, or one past the text.
func (m *marks) endFrom(at int) int {
	i := at / 64
	if word := m.ends[i] >> (at % 64); word != 0 {
		return at + bits.TrailingZeros64(word) + 1
	}
	if k := slices.IndexFunc(m.ends[i+1:], func(word uint64) bool { return word != 0 }); k >= 0 {
		return (i+1+k)*64 + bits.TrailingZeros64(m.ends[i+1+k]) + 1
	}
	return len(m.ends) * 64
}
