// Package scan finds bytes in a buffer, 64 at a time. It is the first stage of
// the hot parsers: a buffer becomes a bitmap, and a bitmap becomes positions.
package scan

import "slices"

// Set is a class of ASCII bytes: A, B, and those from Low up to High.
type Set struct{ A, B, Low, High byte }

// Byte returns the set that holds only c, which is ASCII.
func Byte(c byte) Set { return Set{c, c, c, c} }

// Spaces returns ASCII white space: the space, \t, \n, \v, \f and \r.
func Spaces() Set { return Set{' ', ' ', '\t', '\r'} }

// Bitmap marks the bytes of data that are in the set: bit i%64 of word i/64
// stands for data[i]. It overwrites dst, and returns len(data)/64+2 words with no
// bit set past the data, so the word after that of any position can be read.
func (s Set) Bitmap(dst []uint64, data []byte) []uint64 {
	whole := len(data) / 64
	dst = slices.Grow(dst[:0], whole+2)[:whole+2]
	mark(dst[:whole], data, s)

	var last [64]byte
	rest := copy(last[:], data[whole*64:])
	mark(dst[whole:whole+1], last[:], s)
	dst[whole] &= 1<<rest - 1
	dst[whole+1] = 0
	return dst
}

// Survey is what Newlines learns of a buffer on its way.
type Survey struct{ HasReturn, HasHighBit bool }

// Newlines is Bitmap for line feeds, which also looks for carriage returns and for bytes beyond ASCII.
func Newlines(dst []uint64, data []byte) ([]uint64, Survey) {
	whole := len(data) / 64
	dst = slices.Grow(dst[:0], whole+2)[:whole+2]
	var last [64]byte
	copy(last[:], data[whole*64:])
	first, second := newlines(dst[:whole], data), newlines(dst[whole:whole+1], last[:])
	dst[whole+1] = 0
	return dst, Survey{first.HasReturn || second.HasReturn, first.HasHighBit || second.HasHighBit}
}

// CountNewlines returns the number of line feeds, and whether there is a carriage return.
func CountNewlines(data []byte) (feeds int, hasReturn bool) {
	whole := len(data) &^ 63
	feeds, hasReturn = countNewlines(data[:whole])
	lastFeeds, lastHasReturn := countNewlinesPlain(data[whole:])
	return feeds + lastFeeds, hasReturn || lastHasReturn
}

// Positions appends the number of each set bit to dst, in order.
func Positions(dst []uint32, bitmap []uint64) []uint32 {
	had, found := len(dst), Count(bitmap)
	dst = slices.Grow(dst, found+listSlack)
	list(dst[had:had+found+listSlack], bitmap)
	return dst[:had+found]
}

// listSlack is how many entries list may write after the last position.
const listSlack = 4
