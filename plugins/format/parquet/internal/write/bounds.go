package write

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/tuple"
)

// mostBoundBytes keeps long texts out of the footer.
const mostBoundBytes = 256

// bounds is the least and the greatest value of a chunk, by which readers skip row groups.
type bounds struct{ least, greatest []byte }

func word(value []byte) int64 { return int64(binary.LittleEndian.Uint64(value)) }

// orderOf compares values in the encoding PLAIN. It is nil for a type whose order helps no reader.
func orderOf(t tuple.Type) func(a, b []byte) int {
	switch {
	case t == tuple.Int || t == tuple.Time:
		return func(a, b []byte) int { return cmp.Compare(word(a), word(b)) }
	case t == tuple.Float:
		return func(a, b []byte) int {
			return cmp.Compare(math.Float64frombits(uint64(word(a))), math.Float64frombits(uint64(word(b))))
		}
	case t == tuple.String:
		return func(a, b []byte) int { return bytes.Compare(a[4:], b[4:]) }
	case t.IsDecimal():
		return func(a, b []byte) int { return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b)) }
	default:
		return nil
	}
}

// prefixOf returns a number that is in the order of a value, though it may not tell two apart.
func prefixOf(t tuple.Type, value []byte) uint64 {
	switch {
	case t == tuple.Int || t == tuple.Time:
		return uint64(word(value)) ^ 1<<63
	case t != tuple.String:
		return 0
	case len(value) >= 12:
		return binary.BigEndian.Uint64(value[4:])
	}
	var first [8]byte
	copy(first[:], value[4:])
	return binary.BigEndian.Uint64(first[:])
}

func (b *bounds) add(t tuple.Type, width int, values []byte) {
	compare, least, greatest := orderOf(t), b.least, b.greatest
	var low, high uint64 // A value whose prefix is between these needs no comparison.
	for compare != nil && len(values) > 0 {
		var value []byte
		value, values = cutValue(values, width)
		switch prefix := prefixOf(t, value); {
		case low < prefix && prefix < high:
			continue
		case least == nil:
			least, greatest = value, value
		case compare(value, greatest) > 0:
			greatest = value
		case compare(value, least) < 0:
			least = value
		}
		low, high = prefixOf(t, least), prefixOf(t, greatest)
	}
	b.least, b.greatest = bytes.Clone(least), bytes.Clone(greatest)
}

func (b *bounds) statistics(t tuple.Type, nulls int64) format.Statistics {
	s := format.Statistics{NullCount: nulls}
	if b.least == nil || max(len(b.least), len(b.greatest)) > mostBoundBytes {
		return s
	}
	switch s.MinValue, s.MaxValue = b.least, b.greatest; t {
	case tuple.String:
		s.MinValue, s.MaxValue = b.least[4:], b.greatest[4:]
	case tuple.Float: // The specification wants a zero to take in both of its signs.
		if binary.LittleEndian.Uint64(s.MinValue)<<1 == 0 {
			s.MinValue[7] = 0x80
		}
		if binary.LittleEndian.Uint64(s.MaxValue)<<1 == 0 {
			s.MaxValue[7] = 0
		}
	}
	return s
}
