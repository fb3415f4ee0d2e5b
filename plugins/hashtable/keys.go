package hashtable

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// Shards is the number of parts that Keys.Shard spreads keys over.
const Shards = 1 << shardBits

const shardBits = 6

// Keys is a list of keys, each the values of some columns in one row. The zero
// value is an empty list.
type Keys struct {
	keys    []key
	arena   []byte // each long key's length in 8 bytes, then the key
	scratch []byte
}

// Len returns the number of keys.
func (ks *Keys) Len() int { return len(ks.keys) }

// Reset empties the list and keeps its memory.
func (ks *Keys) Reset() { ks.keys, ks.arena = ks.keys[:0], ks.arena[:0] }

// Shard returns the shard of key i, below Shards. Equal keys have the same one.
func (ks *Keys) Shard(i int) int { return int(ks.keys[i].hash() >> (64 - shardBits)) }

// Append adds the key of each of the first n rows of the columns.
func (ks *Keys) Append(columns []*tuple.Vector, n int) {
	added := ks.extend(n)
	switch {
	case isBareText(columns):
		ks.setTexts(added, columns[0])
	case isBareInt(columns):
		for i, x := range columns[0].Ints[:n] {
			added[i] = key{uint64(x), 8 << tagShift}
		}
	case !slices.ContainsFunc(columns, isNotPlainInts):
		ks.setIntComposites(added, columns)
		return
	default:
		ks.setComposites(added, columns)
		return
	}
	for i, isNil := range columns[0].Nils {
		if isNil {
			added[i] = key{hi: tagNil << tagShift}
		}
	}
}

// The commonest keys are held as their bare bytes; any other is its values' stored form.
func isBareText(columns []*tuple.Vector) bool { return len(columns) == 1 && columns[0].Type.IsText() }

func isBareInt(columns []*tuple.Vector) bool {
	return len(columns) == 1 && (columns[0].Type == tuple.Int || columns[0].Type == tuple.Time)
}

func isNotPlainInts(column *tuple.Vector) bool {
	return column.Type.Layout() != tuple.IntLayout || len(column.Nils) > 0
}

// Place makes the list n keys long, and puts key i of another list at places[i].
// A place that was never given a key must not be used.
func (ks *Keys) Place(n int, from *Keys, places []uint32) {
	ks.extend(n - len(ks.keys))
	next := ks.reserveByShard(from)
	for i, k := range from.keys {
		if k.hi >= longKey {
			at, start := &next[from.Shard(i)], k.hi&^longKey
			size := copy(ks.arena[*at:], from.arena[start:start+8+uint64(len(from.long(k)))])
			k.hi, *at = longKey|uint64(*at), *at+size
		}
		ks.keys[places[i]] = k
	}
}

// reserveByShard makes room for another list's long keys, and returns where each
// shard's start. They are kept together, since they are later read a shard at a time.
func (ks *Keys) reserveByShard(from *Keys) (starts [Shards]int) {
	if len(from.arena) == 0 {
		return starts
	}
	for i, k := range from.keys {
		if k.hi >= longKey {
			starts[from.Shard(i)] += 8 + len(from.long(k))
		}
	}
	had := len(ks.arena)
	end := had
	for shard, size := range starts {
		starts[shard], end = end, end+size
	}
	ks.arena = bigarray.Grow(ks.arena, end-had)[:end]
	clear(ks.arena[had:]) // brings it into cache in order, before it is filled at random
	return starts
}

func (ks *Keys) extend(n int) []key {
	had := len(ks.keys)
	ks.reserve(n)
	ks.keys = ks.keys[:had+n]
	return ks.keys[had:]
}

// GrowLike makes room for n more keys, which are about as long as those of another list.
func (ks *Keys) GrowLike(other *Keys, n int) {
	ks.reserve(n)
	size := len(other.arena) * n / max(other.Len(), 1)
	ks.arena = bigarray.Grow(ks.arena, size+size/16)
}

func (ks *Keys) reserve(n int) { ks.keys = bigarray.Grow(ks.keys, n) }

func (ks *Keys) setTexts(keys []key, column *tuple.Vector) {
	text, spans := column.Bytes, column.Spans[:len(keys)]
	for i := 0; i < len(keys); i++ {
		if spans[i].Len() <= maxInline {
			i += inlineTexts(keys[i:], spans[i:], text)
		}
		if i < len(keys) {
			keys[i] = ks.makeKey(text[spans[i].Start:spans[i].End])
		}
	}
}

// inlineTextsPlain sets keys until one is long or too near the end of the text, and returns how many.
func inlineTextsPlain(keys []key, spans []tuple.Span, text []byte) int {
	for i, span := range spans[:len(keys)] {
		start, n := int(span.Start), span.End-span.Start
		if n > maxInline || start+16 > len(text) {
			return i
		}
		keys[i] = inlineKey((*[16]byte)(text[start:start+16]), n)
	}
	return len(keys)
}

func (ks *Keys) setComposites(keys []key, columns []*tuple.Vector) {
	encoded := ks.scratch
	for i := range keys {
		encoded = encoded[:0]
		for _, column := range columns {
			switch {
			case column.Type == tuple.String && len(column.Nils) == 0:
				encoded = appendText(encoded, column, i)
			case column.Type == tuple.Float:
				encoded = column.EncodeKey(encoded, i)
			default: // stored keys have the sign of a zero inside a list
				encoded = column.EncodeValue(encoded, i)
			}
		}
		keys[i] = ks.makeKey(encoded)
	}
	ks.scratch = encoded
}

// setIntComposites is setComposites for ints that are not nil. A key that repeats the one before
// it, as is usual after a join or a sort, is not encoded again.
func (ks *Keys) setIntComposites(keys []key, columns []*tuple.Vector) {
	encoded := slices.Grow(ks.scratch[:0], 16)
	for i := range keys {
		if i > 0 && repeatsInts(columns, i) {
			keys[i] = keys[i-1]
			continue
		}
		encoded = encoded[:0]
		for _, column := range columns {
			encoded = binary.AppendVarint(append(encoded, 1), column.Ints[i])
		}
		keys[i] = ks.makeKey(encoded)
	}
	ks.scratch = encoded
}

func repeatsInts(columns []*tuple.Vector, row int) bool {
	var differs int64
	for _, column := range columns {
		differs |= column.Ints[row] ^ column.Ints[row-1]
	}
	return differs == 0
}

// appendText is EncodeValue for text that is not nil. It moves short text in one
// piece of fixed size, which needs no branch on the length.
func appendText(dst []byte, column *tuple.Vector, i int) []byte {
	span, at := column.Spans[i], len(dst)
	start, n := int(span.Start), int(span.End-span.Start)
	if n > 32 || start+32 > len(column.Bytes) || at+33 > cap(dst) {
		return column.EncodeValue(slices.Grow(dst, 33), i)
	}
	dst = dst[:at+33]
	dst[at] = byte(n + 1)
	text := *(*[32]byte)(column.Bytes[start:])
	*(*[32]byte)(dst[at+1:]) = text
	return dst[:at+1+n]
}

func (ks *Keys) makeKey(content []byte) key {
	if len(content) > maxInline {
		return ks.storeLong(xxh3.Hash(content), content)
	}
	if cap(content) >= 16 {
		return inlineKey((*[16]byte)(content[:16]), uint32(len(content)))
	}
	var padded [16]byte
	copy(padded[:], content)
	return inlineKey(&padded, uint32(len(content)))
}

func (ks *Keys) storeLong(hash uint64, content []byte) key {
	at := len(ks.arena)
	ks.arena = bigarray.Grow(ks.arena, 8+len(content))
	ks.arena = append(le.AppendUint64(ks.arena, uint64(len(content))), content...)
	return key{hash, longKey | uint64(at)}
}

func (ks *Keys) long(k key) []byte {
	stored := ks.arena[k.hi&^longKey:]
	return stored[8 : 8+le.Uint64(stored)]
}

// content returns the bytes of a key that is not nil, using buffer for a short one.
func (ks *Keys) content(k key, buffer *[16]byte) []byte {
	if k.hi >= longKey {
		return ks.long(k)
	}
	le.PutUint64(buffer[:], k.lo)
	le.PutUint64(buffer[8:], k.hi)
	return buffer[:k.tag()]
}

// equal compares a key of this list with one of another.
func (ks *Keys) equal(k key, others *Keys, other key) bool {
	if k.lo != other.lo {
		return false
	}
	if k.hi < longKey || other.hi < longKey {
		return k.hi == other.hi
	}
	return bytes.Equal(ks.long(k), others.long(other))
}

// Values appends the values of the given keys to columns, which have the types
// that the keys were made from.
func (ks *Keys) Values(columns []*tuple.Vector, rows []uint32) error {
	var buffer [16]byte
	isText, isInt := isBareText(columns), isBareInt(columns)
	for _, row := range rows {
		switch k := ks.keys[row]; {
		case k.tag() == tagNil:
			columns[0].AppendNil()
		case isText:
			columns[0].AppendText(ks.content(k, &buffer))
		case isInt:
			columns[0].AppendInt(int64(k.lo))
		default:
			if err := decodeComposite(columns, ks.content(k, &buffer)); err != nil {
				return err
			}
		}
	}
	return nil
}

func decodeComposite(columns []*tuple.Vector, encoded []byte) (err error) {
	for _, column := range columns {
		if encoded, err = column.DecodeValue(encoded); err != nil {
			return err
		}
	}
	return nil
}

// Encode appends the stored form of every key: uvarint(length+1) and its bytes,
// or 0 for a lone nil.
func (ks *Keys) Encode(dst []byte) []byte {
	at := len(dst)
	dst = slices.Grow(dst, 17*len(ks.keys)+len(ks.arena))
	dst = dst[:cap(dst)]
	for _, k := range ks.keys {
		switch tag := k.tag(); {
		case tag <= maxInline:
			stored := (*[17]byte)(dst[at : at+17])
			stored[0] = tag + 1
			le.PutUint64(stored[1:], k.lo)
			le.PutUint64(stored[9:], k.hi)
			at += int(tag) + 1
		case tag == tagLong:
			content := ks.long(k)
			at += binary.PutUvarint(dst[at:], uint64(len(content))+1)
			at += copy(dst[at:], content)
		default:
			dst[at] = 0
			at++
		}
	}
	return dst[:at]
}

// Decode adds the n keys stored at the start of src, and returns the rest of it.
func (ks *Keys) Decode(src []byte, n int) ([]byte, error) {
	if n > len(src) {
		return nil, tuple.ErrMalformed
	}
	added := ks.extend(n)
	for i := range added {
		if len(src) > 16 && src[0]-1 <= maxInline {
			added[i] = inlineKey((*[16]byte)(src[1:17]), uint32(src[0]-1))
			src = src[src[0]:]
			continue
		}
		tag, size := binary.Uvarint(src)
		switch {
		case size <= 0 || tag > uint64(len(src)-size)+1:
			return nil, tuple.ErrMalformed
		case tag == 0:
			added[i], src = key{hi: tagNil << tagShift}, src[size:]
		default:
			end := size + int(tag-1)
			added[i], src = ks.makeKey(src[size:end]), src[end:]
		}
	}
	return src, nil
}

// MemoryBytes returns the memory that the list holds.
func (ks *Keys) MemoryBytes() int { return bigarray.Bytes(ks.keys) + cap(ks.arena) + cap(ks.scratch) }
