package multiset

import (
	"bytes"
	"encoding/binary"
	"math"

	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// mostScannedBytes is the most bytes of a column's buffer, for each row, that are worth searching
// for a zero in one go, so that no text need be searched on its own.
const mostScannedBytes = 512

// Encoder is Order.AppendRow for many rows of one chunk. It looks at each column's type only once.
type Encoder struct {
	columns  []encoderColumn
	zeroless []byte // the last buffer of text that was found to have no zero
}

type encoderColumn struct {
	ints []int64 // the values, if they are ints and none is nil
	mask uint64

	spans       []tuple.Span // of the values, if they are ascending text and none is nil
	text        []byte
	mayHaveZero bool

	values *tuple.Vector
}

func (e *Encoder) start(o Order, columns []*tuple.Vector) {
	e.columns, e.zeroless = e.columns[:0], nil
	for _, c := range o {
		v := columns[c.Column]
		column := encoderColumn{values: v, mask: c.mask()}
		switch {
		case len(v.Nils) > 0:
		case v.Type.Layout() == tuple.IntLayout:
			column.ints = v.Ints
		case v.Type.IsText() && !c.Descending:
			column.spans, column.text, column.mayHaveZero = v.Spans, v.Bytes, !e.isZeroless(v.Bytes, v.Len())
		}
		e.columns = append(e.columns, column)
	}
}

// isZeroless may miss that a buffer has no zero. Columns that were parsed together share theirs.
func (e *Encoder) isZeroless(text []byte, rows int) bool {
	if len(text) == len(e.zeroless) && (len(text) == 0 || &text[0] == &e.zeroless[0]) {
		return true
	}
	if len(text) > mostScannedBytes*rows || bytes.IndexByte(text, 0) >= 0 {
		return false
	}
	e.zeroless = text
	return true
}

// AppendRows appends the member of each of some rows, after a gap of so many bytes that the caller
// may fill. It sets ends[i] to where that of rows[i] ends.
func (e *Encoder) AppendRows(dst []byte, o Order, columns []*tuple.Vector, rows []uint32, gap int, ends []int) []byte {
	e.start(o, columns)
	slack := gap + mostIntBytes*len(o) // all that a row needs, besides its text and values of other kinds
	at, room := len(dst), dst[:cap(dst)]
	for i, row := range rows {
		room = withRoom(room, at, slack)
		at += gap
		for k := range e.columns {
			c := &e.columns[k]
			if int(row) < len(c.ints) {
				tag, word, n := splitInt(c.ints[row])
				value := (*[mostIntBytes]byte)(room[at:])
				value[0] = tag ^ byte(c.mask)
				binary.BigEndian.PutUint64(value[1:], word^c.mask)
				at += 1 + n
			} else {
				room, at = c.put(room, at, int(row), slack)
			}
		}
		ends[i] = at
	}
	clear(e.columns) // they would keep the chunk's buffers alive
	e.zeroless = nil
	return room[:at]
}

// put writes a value at a place in room, and leaves so many bytes free after it.
func (c *encoderColumn) put(room []byte, at, row, slack int) (_ []byte, end int) {
	if row < len(c.spans) {
		text := c.text[c.spans[row].Start:c.spans[row].End]
		if !c.mayHaveZero || bytes.IndexByte(text, 0) < 0 {
			room, end = withRoom(room, at, len(text)+textOverhead+slack), at+len(text)+textOverhead
			room[at], room[end-2], room[end-1] = present, 0, textEnd
			copy(room[at+1:], text)
			return room, end
		}
	}
	room = AppendValue(room[:at], c.values, row, c.mask != 0)
	return withRoom(room[:cap(room)], len(room), slack), len(room)
}

// withRoom returns a buffer that starts with the used bytes of another, and has at least n more.
func withRoom(buffer []byte, used, n int) []byte {
	if len(buffer)-used >= n {
		return buffer
	}
	return grown(buffer[:used], n)
}

func grown(used []byte, n int) []byte {
	used = bigarray.Grow(used, n)
	return used[:cap(used)]
}

// AppendPrefixes appends a number for each of the first n rows of the columns, from the order's
// first column alone. A row with a lower number than another has the lesser member.
func (o Order) AppendPrefixes(dst []uint64, columns []*tuple.Vector, n int) []uint64 {
	v, mask := columns[o[0].Column], o[0].mask()
	isInt := v.Type.Layout() == tuple.IntLayout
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
