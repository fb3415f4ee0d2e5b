// Package kv stores a table whose keys have values that are plain bytes. It gives such a table its
// parts, its merge operator and its reads from the disk. The table says only how values combine.
package kv

// A block of a run has entries in order of their keys' hashes, and all of the run's that have one hash.
//
//	uvarint  n
//	uvarint  the length of the keys
//	keys     n distinct keys (hashtable.Keys.Encode)
//	values   for each key a uvarint length, and that many bytes
//
// A part is the table's tag in one byte, the shard in another, and then a block in any order.
// With 0x80 added to the shard, it first empties the shard. The shard 0xff empties them all.

import (
	"encoding/binary"
	"slices"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

const (
	clearsFlag = 0x80
	everyShard = 0xff
)

// Value is what one run or part has for a key.
type Value struct {
	Data []byte
	Run  *sstable.Run // nil in a part
}

// Header is the start of a part.
type Header struct {
	Tag    byte
	Shard  int  // store.EveryShard only if Clears is set
	Clears bool // the older entries of the shard are void
}

// StartPart returns a part as far as its keys, with room for so many bytes of values. Each
// key's value must follow, between StartValue and EndValue.
func StartPart(h Header, keys *hashtable.Keys, valueBytes int) []byte {
	return AppendPartStart(nil, h, keys, valueBytes)
}

// AppendPartStart is StartPart in the rest of a buffer.
func AppendPartStart(dst []byte, h Header, keys *hashtable.Keys, valueBytes int) []byte {
	dst = append(dst, 0, 0)
	h.Put(dst[len(dst)-2:])
	dst, start := StartValue(binary.AppendUvarint(dst, uint64(keys.Len())))
	return slices.Grow(EndValue(keys.Encode(dst), start), keys.Len()+valueBytes)
}

// Put replaces the header of a part.
func (h Header) Put(part []byte) {
	part[0], part[1] = h.Tag, byte(h.Shard)
	if h.Clears {
		part[1] |= clearsFlag
	}
}

func appendKeys(dst []byte, n int, keys []byte) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(dst, uint64(n)), uint64(len(keys))), keys...)
}

// StartValue leaves room for the length of a value, and returns where its bytes will start.
func StartValue(dst []byte) (_ []byte, start int) { return append(dst, 0), len(dst) + 1 }

// EndValue fills in the length of the value that dst ends with.
func EndValue(dst []byte, start int) []byte {
	length := len(dst) - start
	if length < 0x80 {
		dst[start-1] = byte(length)
		return dst
	}
	var buffer [binary.MaxVarintLen64]byte
	return slices.Replace(dst, start-1, start, binary.AppendUvarint(buffer[:0], uint64(length))...)
}

// Entries is a list of keys with their values. The zero value is empty.
type Entries struct {
	Keys   hashtable.Keys
	Values [][]byte

	expanded []byte // the parts that were compressed
}

// Reset empties the list and keeps its memory.
func (e *Entries) Reset() {
	e.Keys.Reset()
	clear(e.Values)
	e.Values, e.expanded = e.Values[:0], e.expanded[:0]
}

// AddPart adds the entries of a part. Their values refer to its bytes.
func (e *Entries) AddPart(part []byte) (Header, error) {
	h, err := headerOf(part)
	if err != nil {
		return h, err
	}
	part, err = Expand(&e.expanded, part)
	if err != nil {
		return h, err
	}
	return h, e.addBlock(part[2:])
}

func (e *Entries) addBlock(block []byte) error {
	n, keys, values, ok := splitBlock(block)
	if !ok {
		return tuple.ErrMalformed
	}
	if rest, err := e.Keys.Decode(keys, n); err != nil || len(rest) > 0 {
		return tuple.ErrMalformed
	}
	for i := 0; i < n && ok; i++ {
		var value []byte
		value, values, ok = CutValue(values)
		e.Values = append(e.Values, value)
	}
	if !ok || len(values) > 0 {
		return tuple.ErrMalformed
	}
	return nil
}

func splitBlock(block []byte) (n int, keys, values []byte, ok bool) {
	count, size := binary.Uvarint(block)
	if size <= 0 {
		return 0, nil, nil, false
	}
	keys, values, ok = CutValue(block[size:])
	return int(count), keys, values, ok && count <= uint64(len(keys))
}

// ValuesOf returns the values of a part that is not compressed, for CutValue to take apart.
func ValuesOf(part []byte) ([]byte, error) {
	_, _, values, ok := splitBlock(part[min(2, len(part)):])
	if !ok {
		return nil, tuple.ErrMalformed
	}
	return values, nil
}

// CutValue takes a length and that many bytes from the front of src.
func CutValue(src []byte) (value, rest []byte, ok bool) {
	length, size := binary.Uvarint(src)
	if size <= 0 || length > uint64(len(src)-size) {
		return nil, nil, false
	}
	end := size + int(length)
	return src[size:end:end], src[end:], true
}
