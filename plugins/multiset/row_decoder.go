package multiset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"tridentctl/plugins/tuple"
)

var errRowsTooLarge = errors.New("a chunk of stored rows holds more than 4 GiB")

// RowDecoder collects copies of members, and turns them into rows a column at a time. The zero
// value is empty.
type RowDecoder struct {
	bytes  []byte
	next   []uint32 // for each member, where its next value starts
	ends   []uint32
	values Decoder
}

// Len returns the number of members.
func (d *RowDecoder) Len() int { return len(d.ends) }

// Add adds a copy of a member.
func (d *RowDecoder) Add(member []byte) {
	d.next = append(d.next, uint32(len(d.bytes)))
	d.bytes = append(d.bytes, member...)
	d.ends = append(d.ends, uint32(len(d.bytes)))
}

// AddSingles adds the members of up to n entries, and stops at one whose count is neither 1 nor -1.
// It appends their counts, and returns the other entries.
func (d *RowDecoder) AddSingles(entries Entries, n int, counts []int64) (rest Entries, _ []int64) {
	had := len(d.ends)
	d.next, d.ends, counts = slices.Grow(d.next, n), slices.Grow(d.ends, n), slices.Grow(counts, n)
	next, ends, signs := d.next[had:had+n], d.ends[had:had+n], counts[len(counts):len(counts)+n]
	at, added, base := 0, 0, len(d.bytes)
	for ; added < n && at < len(entries); added++ {
		start, end := at+1, at+1+int(entries[at])
		if entries[at] >= 0x80 {
			length, size := binary.Uvarint(entries[at:])
			start, end = at+size, at+size+int(length)
		}
		zigzag := int64(entries[end]) // 1 stands for -1, and 2 for 1
		if zigzag > 2 {
			break
		}
		next[added], ends[added], signs[added], at = uint32(base+start), uint32(base+end), 2*zigzag-3, end+1
	}
	d.bytes, d.next, d.ends = append(d.bytes, entries[:at]...), d.next[:had+added], d.ends[:had+added]
	return entries[at:], counts[:len(counts)+added]
}

// EndsWith reports whether a member is the last one added.
func (d *RowDecoder) EndsWith(member []byte) bool {
	last := len(d.ends) - 1
	return last >= 0 && bytes.Equal(d.bytes[d.next[last]:d.ends[last]], member)
}

// Reset drops the members.
func (d *RowDecoder) Reset() { d.bytes, d.next, d.ends = d.bytes[:0], d.next[:0], d.ends[:0] }

// Decode replaces the columns that the order names with the members' rows, and drops the members.
// The columns borrow their text until the next Add.
func (d *RowDecoder) Decode(o Order, columns []*tuple.Vector) error {
	defer d.Reset()
	d.bytes = append(d.bytes, make([]byte, mostIntBytes)...) // so that any value can be loaded as a word
	if uint64(len(d.bytes)) > math.MaxUint32 {
		return errRowsTooLarge
	}
	for _, c := range o {
		v, decode := columns[c.Column], d.others
		switch v.Type.Layout() {
		case tuple.IntLayout:
			decode = d.ints
		case tuple.TextLayout:
			decode = d.texts
		default:
		}
		v.Reset()
		if !decode(v, c) {
			return tuple.ErrMalformed
		}
	}
	return nil
}

func (d *RowDecoder) ints(v *tuple.Vector, c SortColumn) bool {
	v.Resize(d.Len())
	for i := 0; i < d.Len(); i++ {
		i += takeInts(v.Ints[i:], d.next[i:], d.ends[i:], d.bytes, c.mask())
		if i == d.Len() {
			break
		}
		if d.next[i] == d.ends[i] || d.bytes[d.next[i]] != nilValue {
			return false
		}
		v.SetNil(i)
		d.next[i]++
	}
	return true
}

// takeInts decodes values until one is nil or malformed, and returns how many it took.
func takeInts(ints []int64, next, ends []uint32, src []byte, mask uint64) int {
	next, ends = next[:len(ints)], ends[:len(ints)]
	for i := range ints {
		at := int(next[i])
		value := src[at : at+mostIntBytes : at+mostIntBytes]
		tag := int64(int8(value[0] ^ byte(mask) ^ zeroInt)) // the length, or its complement if the int is negative
		sign := uint64(tag >> 63)
		length := uint64(tag) ^ sign
		end := uint64(at) + 1 + length
		if length > 8 || end > uint64(ends[i]) {
			return i
		}
		half := (32 - 4*length) & 63 // two shifts, since one cannot be by 64
		ints[i], next[i] = int64((binary.BigEndian.Uint64(value[1:])^mask^sign)>>half>>half^sign), uint32(end)
	}
	return len(ints)
}

func (d *RowDecoder) texts(v *tuple.Vector, c SortColumn) bool {
	v.Resize(d.Len())
	v.Borrow(d.bytes)
	for i, at := range d.next {
		if at == d.ends[i] {
			return false
		}
		if d.bytes[at] == nilValue {
			v.SetNil(i)
			d.next[i]++
			continue
		}
		length, size := d.unescape(d.bytes[at+1:d.ends[i]], c)
		if size == 0 {
			return false
		}
		v.Spans[i], d.next[i] = tuple.Span{Start: at + 1, End: at + 1 + uint32(length)}, at+1+uint32(size)
	}
	return true
}

// unescape turns the encoded text at the start of src into plain text in the same place. It returns
// the length of each, or zeros if the text has no end.
func (d *RowDecoder) unescape(src []byte, c SortColumn) (length, size int) {
	if zero := bytes.IndexByte(src, 0); !c.Descending && zero >= 0 && zero+1 < len(src) && src[zero+1] == textEnd {
		return zero, zero + 2
	}
	d.values.src, d.values.mask = src, byte(c.mask())
	text, ends := d.values.plainText()
	if !ends {
		return 0, 0
	}
	return copy(src, text), len(src) - len(d.values.src)
}

func (d *RowDecoder) others(v *tuple.Vector, c SortColumn) bool {
	for i, end := range d.ends {
		rest, err := d.values.Value(v, d.bytes[d.next[i]:end], c.Descending)
		if err != nil {
			return false
		}
		d.next[i] = end - uint32(len(rest))
	}
	return true
}
