package tuple

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/internal/varint"
)

// ErrMalformed reports stored bytes that are not what their reader expects.
var ErrMalformed = errors.New("malformed stored values")

// Stored values are part of the state folder's format. One value is:
//
//	nil                 00
//	int, time, bool     01, then a zigzag varint
//	float               01, then 8 bytes, little-endian
//	decimal             01, then the unscaled number as a zigzag varint of up to 128 bits
//	string, json, bytes uvarint(length+1), then the bytes
//	list                uvarint(length+1), then each element

// EncodeValue appends the stored form of row i.
func (v *Vector) EncodeValue(dst []byte, i int) []byte { return v.encode(dst, i, false) }

// EncodeKey is EncodeValue, but gives values that Compare as equal the same bytes.
func (v *Vector) EncodeKey(dst []byte, i int) []byte { return v.encode(dst, i, true) }

func (v *Vector) encode(dst []byte, i int, isKey bool) []byte {
	if v.IsNil(i) {
		return append(dst, 0)
	}
	switch v.Type.Layout() {
	case IntLayout:
		return binary.AppendVarint(append(dst, 1), v.Ints[i])
	case FloatLayout:
		x := v.Floats[i]
		if isKey && x == 0 {
			x = 0 // not -0
		}
		return binary.LittleEndian.AppendUint64(append(dst, 1), math.Float64bits(x))
	case DecimalLayout:
		return v.Decimals[i].Encode(append(dst, 1))
	case TextLayout:
		text := v.Text(i)
		return append(binary.AppendUvarint(dst, uint64(len(text))+1), text...)
	default:
		span := v.Spans[i]
		dst = binary.AppendUvarint(dst, uint64(span.Len())+1)
		for k := span.Start; k < span.End; k++ {
			dst = v.Elems.encode(dst, int(k), isKey)
		}
		return dst
	}
}

// DecodeValue adds the value stored at the start of src, and returns the rest.
func (v *Vector) DecodeValue(src []byte) ([]byte, error) {
	tag, size := binary.Uvarint(src)
	if size <= 0 {
		return nil, ErrMalformed
	}
	src = src[size:]
	switch layout := v.Type.Layout(); {
	case tag == 0:
		v.AppendNil()
		return src, nil
	case tag-1 > uint64(len(src)):
		return nil, ErrMalformed
	case layout == TextLayout:
		v.AppendText(src[:tag-1])
		return src[tag-1:], nil
	case layout == ListLayout:
		start := v.Elems.Len()
		rest, err := v.Elems.Decode(src, int(tag-1))
		v.AppendList(start)
		return rest, err
	case layout == DecimalLayout:
		x, size := decimal.Decode(src)
		if size == 0 {
			return nil, ErrMalformed
		}
		v.AppendDecimal(x)
		return src[size:], nil
	case layout == FloatLayout:
		if len(src) < 8 {
			return nil, ErrMalformed
		}
		v.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(src)))
		return src[8:], nil
	}
	x, size := binary.Varint(src)
	if size <= 0 {
		return nil, ErrMalformed
	}
	v.AppendInt(x)
	return src[size:], nil
}

// Encode appends the stored form of every row. It may overwrite dst's spare capacity.
func (v *Vector) Encode(dst []byte) []byte {
	switch layout, hasNil := v.Type.Layout(), slices.Contains(v.Nils, true); {
	case layout == IntLayout && !hasNil:
		return varint.AppendTagged(dst, 1, v.Ints)
	case layout == TextLayout && !hasNil:
		for _, span := range v.Spans {
			dst = append(binary.AppendUvarint(dst, uint64(span.Len())+1), v.Bytes[span.Start:span.End]...)
		}
		return dst
	}
	for i := range v.Len() {
		if v.Type.Layout() == IntLayout && !v.IsNil(i) {
			dst = varint.Append(append(dst, 1), v.Ints[i])
		} else {
			dst = v.encode(dst, i, false)
		}
	}
	return dst
}

// Decode adds the n values stored at the start of src, and returns the rest.
func (v *Vector) Decode(src []byte, n int) (rest []byte, err error) {
	for ; n > 0 && err == nil; n-- {
		src, err = v.DecodeValue(src)
	}
	return src, err
}
