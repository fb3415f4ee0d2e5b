package multiset

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

// A value's bytes sort as the value does, and none is a prefix of another. They are
// stored, so they must not change:
//
//	nil                 ff, or 01 inside a list
//	int, time, bool     80+n and the n bytes that it needs, big-endian; 7f-n if it is negative
//	decimal             the unscaled number, as an int of up to 16 bytes
//	float               40 and 8 bytes: its bits with the sign flipped, or all flipped if it is negative
//	string, json        40, the bytes with 00 as 00 ff, and 00 01
//	list                40, each element, and 00
//
// In descending order every byte is flipped, except that nil stays last.
const (
	listEnd    = 0x00
	nilElement = 0x01
	present    = 0x40
	zeroInt    = 0x80
	nilValue   = 0xff

	textEnd     = 0x01
	escapedZero = 0xff

	signBit = 1 << 63

	mostIntBytes = 9
	textOverhead = 3
)

// AppendValue appends the member that stands for row i of a vector.
func AppendValue(dst []byte, v *tuple.Vector, i int, descending bool) []byte {
	if v.IsNil(i) {
		return append(dst, nilValue)
	}
	start := len(dst)
	if dst = appendAscending(dst, v, i); descending {
		flip(dst[start:])
	}
	return dst
}

func flip(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

func appendAscending(dst []byte, v *tuple.Vector, i int) []byte {
	switch v.Type.Layout() {
	case tuple.DecimalLayout:
		return appendDecimal(dst, v.Decimals[i])
	case tuple.TextLayout:
		return appendText(append(dst, present), v.Text(i))
	case tuple.ListLayout:
		dst = append(dst, present)
		for k := int(v.Spans[i].Start); k < int(v.Spans[i].End); k++ {
			if v.Elems.IsNil(k) {
				dst = append(dst, nilElement)
			} else {
				dst = appendAscending(dst, v.Elems, k)
			}
		}
		return append(dst, listEnd)
	case tuple.FloatLayout:
		word := math.Float64bits(v.Floats[i] + 0) // adding 0 turns -0 into 0
		return binary.BigEndian.AppendUint64(append(dst, present), word^(uint64(int64(word)>>63)|signBit))
	default:
		return appendInt(dst, v.Ints[i])
	}
}

func appendInt(dst []byte, x int64) []byte {
	tag, word, n := splitInt(x)
	return binary.BigEndian.AppendUint64(append(dst, tag), word)[:len(dst)+1+n]
}

// splitInt returns an int's first byte, and a word that starts with its other n bytes.
func splitInt(x int64) (tag byte, word uint64, n int) {
	sign := x >> 63
	size := uint(bits.Len64(uint64(x^sign))+7) / 8
	return byte(zeroInt+size) ^ byte(sign), uint64(x) << ((64 - 8*size) & 63), int(size)
}

func appendDecimal(dst []byte, x decimal.Unscaled) []byte {
	high, low := x.Words()
	sign := high >> 63
	n := (bits.Len64(low^uint64(sign)) + 7) / 8
	if high != sign {
		n = 8 + (bits.Len64(uint64(high^sign))+7)/8
	}
	var all [16]byte
	binary.BigEndian.PutUint64(all[:], uint64(high))
	binary.BigEndian.PutUint64(all[8:], low)
	return append(append(dst, byte(zeroInt+n)^byte(sign)), all[16-n:]...)
}

func appendText(dst, text []byte) []byte {
	for {
		zero := bytes.IndexByte(text, 0)
		if zero < 0 {
			return append(append(dst, text...), 0, textEnd)
		}
		dst, text = append(append(dst, text[:zero]...), 0, escapedZero), text[zero+1:]
	}
}

// Decoder turns members back into values. The zero value is ready for use.
type Decoder struct {
	src  []byte
	mask byte // flips the bytes of a descending value
	text []byte
}

// Value adds the value at the start of src to v, and returns the rest of src.
func (d *Decoder) Value(v *tuple.Vector, src []byte, descending bool) ([]byte, error) {
	if len(src) > 0 && src[0] == nilValue {
		v.AppendNil()
		return src[1:], nil
	}
	if d.src, d.mask = src, 0; descending {
		d.mask = 0xff
	}
	if !d.value(v) {
		return nil, tuple.ErrMalformed
	}
	return d.src, nil
}

func (d *Decoder) value(v *tuple.Vector) bool {
	if len(d.src) == 0 {
		return false
	}
	tag := d.src[0] ^ d.mask
	d.src = d.src[1:]
	if tag == nilElement {
		v.AppendNil()
		return true
	}
	switch v.Type.Layout() {
	case tuple.DecimalLayout:
		return d.decimalValue(v, tag)
	case tuple.TextLayout:
		text, ends := d.plainText()
		v.AppendText(text)
		return ends
	case tuple.ListLayout:
		return d.list(v)
	case tuple.FloatLayout:
		word, whole := d.word(0, 8)
		v.AppendFloat(math.Float64frombits(word ^ (uint64(int64(^word)>>63) | signBit)))
		return whole
	default:
		x, whole := d.integer(tag)
		v.AppendInt(x)
		return whole
	}
}

func (d *Decoder) integer(tag byte) (x int64, whole bool) {
	sign := int64(int8(^tag)) >> 7
	word, whole := d.word(uint64(sign), int(tag^byte(sign)-zeroInt))
	return int64(word), whole
}

func (d *Decoder) decimalValue(v *tuple.Vector, tag byte) bool {
	sign := int64(int8(^tag)) >> 7
	n := int(tag ^ byte(sign) - zeroInt)
	high, hasHigh := d.word(uint64(sign), max(n-8, 0))
	low, hasLow := d.word(uint64(sign), min(n, 8))
	x, inRange := decimal.FromWords(int64(high), low)
	v.AppendDecimal(x)
	return hasHigh && hasLow && inRange
}

// word shifts the next n bytes into a word.
func (d *Decoder) word(word uint64, n int) (_ uint64, whole bool) {
	if n > 8 || n > len(d.src) {
		return 0, false
	}
	for _, b := range d.src[:n] {
		word = word<<8 | uint64(b^d.mask)
	}
	d.src = d.src[n:]
	return word, true
}

// plainText takes the next text, which is lent until the next call.
func (d *Decoder) plainText() (_ []byte, whole bool) {
	d.text = d.text[:0]
	for {
		zero := bytes.IndexByte(d.src, d.mask)
		if zero < 0 || zero+1 == len(d.src) {
			return nil, false
		}
		ends := d.src[zero+1]^d.mask == textEnd
		d.text, d.src = append(d.text, d.src[:zero+1]...), d.src[zero+2:]
		if ends {
			break
		}
	}
	if d.mask != 0 {
		flip(d.text)
	}
	return d.text[:len(d.text)-1], true
}

func (d *Decoder) list(v *tuple.Vector) bool {
	start := v.Elems.Len()
	for len(d.src) == 0 || d.src[0]^d.mask != listEnd {
		if !d.value(v.Elems) {
			return false
		}
	}
	d.src = d.src[1:]
	v.AppendList(start)
	return true
}
