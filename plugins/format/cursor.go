package format

import (
	"encoding/binary"
	"math"

	"tridentctl/plugins"
)

// Cursor is a place in a stream from which reading can resume. The zero Cursor
// is the start.
type Cursor struct {
	Offset int64 // bytes before it, after any Transcode
	Line   int64 // line ends before it
	// Layout is the state of the format's framer there, such as a CSV header. Nobody
	// changes its bytes.
	Layout []byte
}

// Append appends the stored form of c: Offset, Line and the length of Layout as
// uvarints, then Layout.
func (c Cursor) Append(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(c.Offset))
	dst = binary.AppendUvarint(dst, uint64(c.Line))
	return appendSized(dst, c.Layout)
}

// ParseCursor reads the cursor stored at the start of src, and returns the rest.
// The cursor shares src's memory.
func ParseCursor(src []byte) (c Cursor, rest []byte, err error) {
	for _, number := range []*int64{&c.Offset, &c.Line} {
		x, size := binary.Uvarint(src)
		if size <= 0 || x > math.MaxInt64 {
			return Cursor{}, nil, plugins.ErrBadFramerState
		}
		*number, src = int64(x), src[size:]
	}
	if c.Layout, rest, err = cutSized(src); len(c.Layout) == 0 {
		c.Layout = nil
	}
	return c, rest, err
}

func appendSized(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutSized(src []byte) (text, rest []byte, err error) {
	length, size := binary.Uvarint(src)
	if size <= 0 || length > uint64(len(src)-size) {
		return nil, nil, plugins.ErrBadFramerState
	}
	end := size + int(length)
	return src[size:end:end], src[end:], nil
}
