// Package write makes Parquet files.
//
// A sink stores tuples before it writes them, as blocks, which later versions must still read.
// A block is a count of rows and then, for each field, its repetition levels, its definition
// levels and its values. Each of the three follows its length, and all numbers are uvarints.
// Levels take a byte each, and a field that is no list has none unless it has a nil. Values are
// as in the encoding PLAIN, except that a bool takes a byte. Times are in nanoseconds.
package write

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"

	"tridentctl/plugins/tuple"
)

var errBadBlock = errors.New("the pending output of this sink is malformed, or was made for other fields")

// shredded is one field of a block.
type shredded struct{ repetitions, definitions, values []byte }

var shreddedPool = sync.Pool{New: func() any { return new(shredded) }}

func newShredded() *shredded {
	s := shreddedPool.Get().(*shredded)
	s.reset()
	return s
}

// AppendBlock appends tuples as a block.
func AppendBlock(dst []byte, tuples *tuple.Chunk) []byte {
	if tuples.Len == 0 {
		return dst
	}
	s := newShredded()
	defer shreddedPool.Put(s)
	dst = binary.AppendUvarint(dst, uint64(tuples.Len))
	for _, column := range tuples.Columns {
		if !column.Type.IsList() && column.Type != tuple.Nil && !slices.Contains(column.Nils, true) {
			size := valueBytes(column, tuples.Len)
			dst = appendValues(binary.AppendUvarint(append(slices.Grow(dst, size), 0, 0), uint64(size)), column, 0, tuples.Len)
			continue
		}
		s.reset()
		s.addRows(column, tuples.Len)
		for _, part := range [...][]byte{s.repetitions, s.definitions, s.values} {
			dst = append(binary.AppendUvarint(dst, uint64(len(part))), part...)
		}
	}
	return dst
}

func (s *shredded) reset() {
	s.repetitions, s.definitions, s.values = s.repetitions[:0], s.definitions[:0], s.values[:0]
}

func (s *shredded) addRows(v *tuple.Vector, rows int) {
	for row := range rows {
		s.add(v, row, 0, 0)
	}
	if !v.Type.IsList() {
		s.repetitions = s.repetitions[:0]
	}
}

// add shreds a value that is inside depth lists. Each list adds two levels of definition:
// one for not being nil, and one for not being empty.
func (s *shredded) add(v *tuple.Vector, i int, depth, repetition byte) {
	definition := 2*depth + 1
	switch {
	case v.IsNil(i) || v.Type == tuple.Nil:
		definition--
	case !v.Type.IsList():
		s.values = appendValues(s.values, v, i, i+1)
	case v.Spans[i].Len() > 0:
		for j := v.Spans[i].Start; j < v.Spans[i].End; j++ {
			s.add(v.Elems, int(j), depth+1, repetition)
			repetition = depth + 1
		}
		return
	}
	s.repetitions, s.definitions = append(s.repetitions, repetition), append(s.definitions, definition)
}

// valueBytes returns what appendValues makes of a vector's first rows.
func valueBytes(v *tuple.Vector, rows int) int {
	switch layout := v.Type.Layout(); {
	case v.Type == tuple.Bool:
		return rows
	case layout == tuple.DecimalLayout:
		return decimalBytes * rows
	case layout != tuple.TextLayout:
		return 8 * rows
	}
	size := 4 * rows
	for _, span := range v.Spans[:rows] {
		size += span.Len()
	}
	return size
}

func appendValues(dst []byte, v *tuple.Vector, start, end int) []byte {
	switch layout := v.Type.Layout(); {
	case v.Type == tuple.Bool:
		for _, x := range v.Ints[start:end] {
			dst = append(dst, byte(x))
		}
	case layout == tuple.IntLayout:
		for _, x := range v.Ints[start:end] {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(x))
		}
	case layout == tuple.FloatLayout:
		for _, x := range v.Floats[start:end] {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
		}
	case layout == tuple.DecimalLayout:
		for _, x := range v.Decimals[start:end] {
			high, low := x.Words()
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(high)), low)
		}
	default:
		for _, span := range v.Spans[start:end] {
			dst = append(binary.LittleEndian.AppendUint32(dst, span.End-span.Start), v.Bytes[span.Start:span.End]...)
		}
	}
	return dst
}

// cutShredded reads one field from the rest of a block.
func cutShredded(src []byte) (s shredded, rest []byte, err error) {
	for _, part := range [...]*[]byte{&s.repetitions, &s.definitions, &s.values} {
		size, n := binary.Uvarint(src)
		if n <= 0 || size > uint64(len(src)-n) {
			return s, nil, errBadBlock
		}
		*part, src = src[n:][:size], src[n:][size:]
	}
	return s, src, nil
}

// cutValue splits off the first of some values of a width. That of 0 means that each follows its length.
func cutValue(values []byte, width int) (value, rest []byte) {
	if width == 0 && len(values) >= 4 {
		width = 4 + int(binary.LittleEndian.Uint32(values))
	}
	if width == 0 || width > len(values) { // The stores of blocks have checksums, so this only guards the loops.
		width = len(values)
	}
	return values[:width], values[width:]
}
