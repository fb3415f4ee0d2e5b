package multiset

import (
	"encoding/binary"
	"math"

	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// Encoder is Order.AppendRow for many rows of one chunk. It looks at each column's type only once.
type Encoder struct{ columns []encoderColumn }

type encoderColumn struct {
	values *tuple.Vector
	ints   []int64 // the values, if they are ints and none is nil
	isText bool
	mask   uint64
}

// Start readies the encoder for the rows of some columns.
func (e *Encoder) Start(o Order, columns []*tuple.Vector) {
	e.columns = e.columns[:0]
	for _, c := range o {
		v := columns[c.Column]
		column := encoderColumn{values: v, isText: v.Type.IsText(), mask: c.mask()}
		if v.Type.Layout() == tuple.IntLayout && len(v.Nils) == 0 {
			column.ints = v.Ints
		}
		e.columns = append(e.columns, column)
	}
}

// Append appends the member that stands for a row.
func (e *Encoder) Append(dst []byte, row int) []byte {
	for i := range e.columns {
		c := &e.columns[i]
		if row >= len(c.ints) {
			if c.isText {
				dst = bigarray.Grow(dst, c.values.Spans[row].Len()+textOverhead)
			}
			dst = AppendValue(dst, c.values, row, c.mask != 0)
			continue
		}
		at := len(dst)
		if cap(dst)-at < mostIntBytes {
			dst = bigarray.Grow(dst, mostIntBytes)
		}
		tag, word, n := splitInt(c.ints[row])
		room := dst[at : at+mostIntBytes]
		room[0] = tag ^ byte(c.mask)
		binary.BigEndian.PutUint64(room[1:], word^c.mask)
		dst = dst[:at+1+n]
	}
	return dst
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
