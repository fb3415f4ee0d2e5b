package avro

import (
	"encoding/binary"

	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/internal/varint"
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
			from := min(at, len(data)-8) // near the end, the last eight bytes are shifted down
			long, width := varint.Cut(binary.LittleEndian.Uint64(data[from:]) >> (8 * uint(at-from)))
			switch next := at + width; {
			case width > 8 || next > len(data):
			case s.shortcut == skipLong:
				at = next
				continue
			case s.shortcut == longToInt:
				rows.SetInt(s.columns[0], varint.Decode(long))
				at = next
				continue
			case s.shortcut != chooseBranch:
				size := int(varint.Decode(long))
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
