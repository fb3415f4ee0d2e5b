package format

import (
	"encoding/binary"
	"errors"
	"math"
)

var errBadCursor = errors.New("the stored reading position is malformed")

// Cursor is a place in a stream from which reading can resume. The zero Cursor
// is the start.
type Cursor struct {
	Offset int64 // bytes of UTF-8 text before it
	Line   int64 // line ends before it
	// Layout is what else the text before it has told: a CSV header, and whether
	// the place is inside a refused record. Nobody changes its bytes.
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
			return Cursor{}, nil, errBadCursor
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
		return nil, nil, errBadCursor
	}
	end := size + int(length)
	return src[size:end:end], src[end:], nil
}

// A Layout is empty if it has nothing to tell. Otherwise it is:
//
//	1 byte   0, or inside a refused record, 1 + the cellState there
//	1 byte   the delimiter, or 0 if no table has begun; plus 0x80 if a line above the header starts with #
//	the headings, each as uvarint(length), then the bytes
func encodeLayout(refusing bool, state cellState, t *table) []byte {
	if !refusing && t == nil {
		return nil
	}
	layout := []byte{0, 0}
	if refusing {
		layout[0] = 1 + byte(state)
	}
	if t != nil {
		layout[1] = t.delimiter
		if t.hasComments {
			layout[1] |= 0x80
		}
		for _, heading := range t.headings {
			layout = appendSized(layout, []byte(heading))
		}
	}
	return layout
}

// restore takes up what a cursor's Layout tells.
func (r *Reader) restore(layout []byte) (err error) {
	if len(layout) == 0 {
		return nil
	}
	if len(layout) < 2 || layout[0] > 1+byte(inComment) {
		return errBadCursor
	}
	if r.refusing = layout[0] > 0; r.refusing {
		r.scanner.state = cellState(layout[0] - 1)
	}
	if layout[1] == 0 || !r.input.isTable() {
		return nil
	}
	var headings []string
	for rest := layout[2:]; len(rest) > 0; {
		var heading []byte
		if heading, rest, err = cutSized(rest); err != nil {
			return err
		}
		headings = append(headings, string(heading))
	}
	return r.begin(layout[1]&^0x80, headings, layout[1] >= 0x80)
}
