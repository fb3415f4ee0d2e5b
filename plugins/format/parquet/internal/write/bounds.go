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
		return func(a, b []byte) int {
			if len(a) >= 12 && len(b) >= 12 && word(a[4:]) != word(b[4:]) { // The first eight bytes mostly decide.
				return cmp.Compare(binary.BigEndian.Uint64(a[4:]), binary.BigEndian.Uint64(b[4:]))
			}
			return bytes.Compare(a[4:], b[4:])
		}
	case t.IsDecimal():
		return func(a, b []byte) int { return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b)) }
	default:
		return nil
	}
}

func (b *bounds) add(t tuple.Type, width int, values []byte) {
	compare, least, greatest := orderOf(t), b.least, b.greatest
	for compare != nil && len(values) > 0 {
		var value []byte
		switch value, values = cutValue(values, width); {
		case least == nil:
			least, greatest = value, value
		case compare(value, greatest) > 0:
			greatest = value
		case compare(value, least) < 0:
			least = value
		}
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
