package avro

import (
	"encoding/binary"
	"math"
	"math/bits"

	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

// shortcut is how a usual field of a record is read without making a record.Value of it.
// Each kind starts with a long.
type shortcut uint8

const (
	noShortcut shortcut = iota
	skipLong
	skipBytes
	longToInt
	textToString
	chooseBranch
)

func shortcutOf(s *step, layout *record.Layout) shortcut {
	switch isSkipped := s.columns == nil; {
	case s.encoding == unionEncoding && s.steps != nil:
		return chooseBranch
	case s.encoding == longEncoding && isSkipped:
		return skipLong
	case s.encoding == bytesEncoding && isSkipped:
		return skipBytes
	case s.encoding == longEncoding && s.kind == record.Int && layout.IsOneColumnOf(s.columns, tuple.Int):
		return longToInt
	case s.encoding == bytesEncoding && s.kind == record.Text && layout.IsOneColumnOf(s.columns, tuple.String):
		return textToString
	default:
		return noShortcut
	}
}

// readFields does what read would with each field. It leaves whatever is unusual or wrong to read.
func (r *reader) readFields(steps []step, rows *record.Rows) {
	data, at := r.data, r.at
	for i := range steps {
		s := &steps[i]
		if s.shortcut == chooseBranch && at < len(data) && data[at]&0x81 == 0 && int(data[at]>>1) < len(s.steps) {
			s, at = &s.steps[data[at]>>1], at+1
		}
		if s.shortcut != noShortcut && len(data) >= 8 {
			word, next := longAt(data, at)
			switch {
			case next > len(data):
			case s.shortcut == skipLong:
				at = next
				continue
			case s.shortcut == longToInt:
				rows.SetInt(s.columns[0], decodeLong(word))
				at = next
				continue
			case s.shortcut != chooseBranch:
				size := int(decodeLong(word))
				if size >= 0 && size <= len(data)-next && (s.shortcut == skipBytes || rows.SetString(s.columns[0], data[next:next+size])) {
					at = next + size
					continue
				}
			}
		}
		r.at = at
		r.read(s, rows)
		at = r.at
	}
	r.at = at
}

// longAt returns the bytes of a long and where they end, which is past the data if they
// are cut short or more than eight. The data must have eight bytes.
func longAt(data []byte, at int) (word uint64, next int) {
	from := min(at, len(data)-8)
	word = binary.LittleEndian.Uint64(data[from:]) >> (8 * uint(at-from))
	ends := ^word & scan.TopBits
	if ends == 0 {
		return 0, math.MaxInt
	}
	return word & (ends ^ (ends - 1)), at + bits.TrailingZeros64(ends)>>3 + 1
}

// decodeLong joins the low seven bits of each byte, and undoes the zigzag.
func decodeLong(word uint64) int64 {
	if word >= 0x80 {
		word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
		word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
		word = word&0x000000000fffffff | word&0x0fffffff00000000>>4
	}
	return int64(word>>1) ^ -int64(word&1)
}
