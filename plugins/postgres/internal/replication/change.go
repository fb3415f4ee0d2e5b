package replication

import (
	"encoding/binary"
	"slices"

	"tridentctl/plugins"
)

// Change is a change to one row, or the truncation of a table.
type Change struct {
	Kind      plugins.ChangeKind
	Key       []byte
	OldKey    []byte   // nil unless the key changed
	Values    [][]byte // of an upsert, as text; nil is null, or unchanged
	Unchanged []int    // the places of the values that the server left out
}

// AppendKeyPart appends the text of a key's column number i. Zero bytes, which no
// text holds, separate the columns. Keys are stored, so this must not change.
func AppendKeyPart(key []byte, i int, text []byte) []byte {
	if i > 0 {
		key = append(key, 0)
	}
	return append(key, text...)
}

func (c *Change) reset(kind plugins.ChangeKind) {
	c.Kind, c.Key, c.OldKey, c.Values, c.Unchanged = kind, c.Key[:0], nil, c.Values[:0], c.Unchanged[:0]
}

// In a block, a change is its kind, its number of values, its key, its old key and its
// values. Each of the last three starts with a uvarint: one of these tags, or
// firstLength more than the length of the text that follows.
const (
	nilTag = iota
	unchangedTag
	firstLength
)

func (c *Change) appendTo(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, byte(c.Kind)), uint64(len(c.Values)))
	dst = appendText(appendText(dst, c.Key), c.OldKey)
	for i, value := range c.Values {
		if slices.Contains(c.Unchanged, i) {
			dst = append(dst, unchangedTag)
		} else {
			dst = appendText(dst, value)
		}
	}
	return dst
}

func appendText(dst, text []byte) []byte {
	if text == nil {
		return append(dst, nilTag)
	}
	return append(binary.AppendUvarint(dst, uint64(firstLength+len(text))), text...)
}

// read takes the first change of a block, and returns the rest. The change refers to the block.
func (c *Change) read(data []byte) []byte {
	c.reset(plugins.ChangeKind(data[0]))
	count, size := binary.Uvarint(data[1:])
	c.Key, data = readText(data[1+size:])
	c.OldKey, data = readText(data)
	for i := range int(count) {
		if data[0] == unchangedTag {
			c.Unchanged = append(c.Unchanged, i)
		}
		var value []byte
		value, data = readText(data)
		c.Values = append(c.Values, value)
	}
	return data
}

func readText(data []byte) (text, rest []byte) {
	tag, size := binary.Uvarint(data)
	if tag < firstLength {
		return nil, data[size:]
	}
	end := size + int(tag-firstLength)
	return data[size:end], data[end:]
}
