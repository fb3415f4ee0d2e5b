package format

import (
	"bytes"
	"math/bits"

	"tridentctl/plugins/scan"
)

// findCells marks the ends of the cells and records of CSV text. It agrees with
// cellState, but takes 64 bytes at a time.
func (m *marks) findCells(text []byte, d dialect) {
	m.findLines(text)
	m.separators = scan.Byte(d.delimiter).Bitmap(m.separators, text)
	for i, ends := range m.ends {
		m.separators[i] |= ends
	}
	m.hasEscapes, m.strays, m.quotedEnds = false, m.strays[:0], m.quotedEnds[:0]
	if d.quote != 0 && bytes.IndexByte(text, '"') >= 0 {
		m.quotes = scan.Byte('"').Bitmap(m.quotes, text)
		if d.comment != 0 && bytes.IndexByte(text, d.comment) >= 0 {
			m.unmarkCommentQuotes(text, d)
		}
		m.unmarkQuoted(text, d.delimiter)
	}
}

// unmarkCommentQuotes drops the quotes in comment lines, where they open no cell.
func (m *marks) unmarkCommentQuotes(text []byte, d dialect) {
	for at := 0; at < len(text); {
		scanner := recordScanner{dialect: d}
		end, next := scanner.find(text[at:], len(text), true)
		for i := at; scanner.state == inComment && i < at+end; i++ {
			m.quotes[i/64] &^= 1 << (i % 64)
		}
		at += next
	}
}

// unmarkQuoted drops the separators that are inside quoted cells.
func (m *marks) unmarkQuoted(text []byte, delimiter byte) {
	// What the block before ended with: every bit if inside quotes, else the lowest.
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
			if first := doubtful & -doubtful; startsCell(text, i*64+bits.TrailingZeros64(first), delimiter) {
				mayOpen |= first
			} else {
				quotes &^= first
			}
		}
		for odd := afterClosing &^ (quotes | separators); odd != 0; odd &= odd - 1 {
			if at := i*64 + bits.TrailingZeros64(odd); !endsCell(text, at, delimiter) {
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

// startsCell reports whether only padding lies between a separator and text[at].
func startsCell(text []byte, at int, delimiter byte) bool {
	for at--; at >= 0 && text[at] != delimiter && !isLineEnd(text[at]); at-- {
		if !isPadding(text[at]) {
			return false
		}
	}
	return true
}

// endsCell reports whether only padding lies from text[at] to a separator.
func endsCell(text []byte, at int, delimiter byte) bool {
	for ; at < len(text) && text[at] != delimiter && !isLineEnd(text[at]); at++ {
		if !isPadding(text[at]) {
			return false
		}
	}
	return true
}

// splitCells returns the values of one record's cells. It is for headers and
// other rare rows, and lets malformed cells pass.
func (d dialect) splitCells(record []byte) []string {
	var cells []string
	start, state := 0, cellStart
	for i := 0; i <= len(record); i++ {
		if i < len(record) {
			if d.quote != 0 {
				state = state.after(record[i], d.delimiter)
			}
			if record[i] != d.delimiter || state != cellStart {
				continue
			}
		}
		cell := bytes.Trim(record[start:i], " \t")
		if d.quote != 0 && len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = appendUndoubled(nil, cell[1:len(cell)-1])
		}
		cells, start = append(cells, string(cell)), i+1
	}
	return cells
}

func countFilled(cells []string) int {
	n := 0
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// appendUndoubled appends the inside of a quoted cell, with one quote for each two.
func appendUndoubled(dst, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '"')
		if at < 0 || at+1 == len(text) {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at+1]...), text[at+2:]
	}
}
