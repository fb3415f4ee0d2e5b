package multiset

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// mostScannedBytes is the most bytes of a column's buffer, for each row, that are worth searching
// for a zero in one go, so that no text need be searched on its own.
const mostScannedBytes = 512

// Grow returns a buffer of members with room for n more bytes.
func Grow(buffer []byte, n int) []byte { return bigarray.Grow(buffer, n) }

// Overrun is how many bytes after a member Encoder.Put may overwrite.
const Overrun = mostIntBytes - 1

// Encoder is Order.AppendRow for all the rows of a chunk, a column at a time. A call of
// Measure comes first, and then one of Put.
type Encoder struct {
	columns  []encoderColumn
	sizes    []int
	zeroless []byte // the last buffer of text that was found to have no zero
}

// encoderColumn has one of ints, text and encoded.
type encoderColumn struct {
	ints    []int64 // of which none is nil
	lengths []uint8 // of their bytes after the first
	mask    uint64

	text *tuple.Vector // which is ascending, and has no nil and no zero

	encoded []byte
	ends    []int
}

// Measure returns the size of the member of each of n rows. They are lent until the next call.
func (e *Encoder) Measure(o Order, columns []*tuple.Vector, n int) []int {
	e.columns, e.sizes = slices.Grow(e.columns[:0], len(o))[:len(o)], slices.Grow(e.sizes[:0], n)[:n]
	clear(e.sizes)
	for i, by := range o {
		c, v := &e.columns[i], columns[by.Column]
		switch hasNil := slices.Contains(v.Nils, true); {
		case !hasNil && v.Type.Layout() == tuple.IntLayout:
			c.ints, c.lengths, c.mask = v.Ints[:n], slices.Grow(c.lengths[:0], n)[:n], by.mask()
			measureInts(e.sizes, c.lengths, c.ints)
		case !hasNil && v.Type.IsText() && !by.Descending && !e.hasZero(v, n):
			c.text = v
			for row, span := range v.Spans[:n] {
				e.sizes[row] += span.Len() + textOverhead
			}
		default:
			c.encodeEach(e.sizes, v, by.Descending)
		}
	}
	e.zeroless = nil
	return e.sizes
}

func measureInts(sizes []int, lengths []uint8, ints []int64) {
	sizes, lengths = sizes[:len(ints)], lengths[:len(ints)]
	for row, x := range ints {
		length := bits.Len64(uint64(x^x>>63)<<1|1) + 6 // never 0, which would cost a branch
		lengths[row] = uint8(length >> 3)
		sizes[row] += 1 + length>>3
	}
}

// hasZero reports whether any of the first n texts has a zero. Columns that were parsed together share a buffer.
func (e *Encoder) hasZero(v *tuple.Vector, n int) bool {
	all := v.Bytes
	if len(all) == 0 || len(all) == len(e.zeroless) && &all[0] == &e.zeroless[0] {
		return false
	}
	if len(all) <= mostScannedBytes*n && bytes.IndexByte(all, 0) < 0 {
		e.zeroless = all
		return false
	}
	return slices.ContainsFunc(v.Spans[:n], func(s tuple.Span) bool { return bytes.IndexByte(all[s.Start:s.End], 0) >= 0 })
}

func (c *encoderColumn) encodeEach(sizes []int, v *tuple.Vector, descending bool) {
	c.encoded, c.ends = c.encoded[:0], c.ends[:0]
	for row := range sizes {
		start := len(c.encoded)
		c.encoded = AppendValue(c.encoded, v, row, descending)
		c.ends, sizes[row] = append(c.ends, len(c.encoded)), sizes[row]+len(c.encoded)-start
	}
}

// Put writes each row's member at its place in dst, and moves the place to the member's end.
func (e *Encoder) Put(dst []byte, places []int) {
	for i := range e.columns {
		c := &e.columns[i]
		switch {
		case c.ints != nil:
			putInts(dst, places, c.ints, c.lengths, c.mask)
		case c.text != nil:
			putTexts(dst, places, c.text.Bytes, c.text.Spans)
		default:
			start := 0
			for row, end := range c.ends[:len(places)] {
				places[row] += copy(dst[places[row]:], c.encoded[start:end])
				start = end
			}
		}
		c.ints, c.text = nil, nil
	}
}

func putInts(dst []byte, places []int, ints []int64, lengths []uint8, mask uint64) {
	places, lengths = places[:len(ints)], lengths[:len(ints)]
	for row, x := range ints {
		at, length := places[row], uint(lengths[row])
		value := dst[at : at+mostIntBytes : at+mostIntBytes]
		value[0] = byte(zeroInt+length) ^ byte(x>>63) ^ byte(mask)
		binary.BigEndian.PutUint64(value[1:], (uint64(x)^mask)<<((64-8*length)&63))
		places[row] = at + 1 + int(length)
	}
}

func putTexts(dst []byte, places []int, text []byte, spans []tuple.Span) {
	for row, span := range spans[:len(places)] {
		at, end := places[row], places[row]+span.Len()+textOverhead
		places[row] = end
		value := dst[at:end]
		value[0], value[len(value)-2], value[len(value)-1] = present, 0, textEnd
		copy(value[1:], text[span.Start:span.End])
	}
}

// AppendPrefixes appends a number for each of the first n rows of the columns, from the order's
// first column alone. A row with a lower number than another has the lesser member.
func (o Order) AppendPrefixes(dst []uint64, columns []*tuple.Vector, n int) []uint64 {
	v, mask := columns[o[0].Column], o[0].mask()
	isInt := v.Type.Layout() == tuple.IntLayout
	if isInt && len(v.Nils) == 0 {
		for _, x := range v.Ints[:n] {
			dst = append(dst, uint64(x)^signBit^mask)
		}
		return dst
	}
	var value []byte
	for row := range n {
		switch {
		case v.IsNil(row):
			dst = append(dst, math.MaxUint64)
		case isInt:
			dst = append(dst, uint64(v.Ints[row])^signBit^mask)
		default:
			value = AppendValue(value[:0], v, row, o[0].Descending)
			dst = append(dst, Prefix(value))
		}
	}
	return dst
}

// Prefix returns the first 8 bytes of a member, padded with zeros, as a number that sorts as they do.
func Prefix(member []byte) uint64 {
	if cap(member) >= 8 {
		return binary.BigEndian.Uint64(member[:8]) &^ (math.MaxUint64 >> (8 * uint(len(member))))
	}
	var padded [8]byte
	copy(padded[:], member)
	return binary.BigEndian.Uint64(padded[:])
}
