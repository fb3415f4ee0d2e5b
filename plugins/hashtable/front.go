package hashtable

// In a front-coded list, a key leaves out the first bytes that it shares with the last one of its kind.
//
//	a short key  a byte, 16 times the bytes shared plus the bytes left; then those
//	a long key   frontLong, the bytes shared in one byte, the bytes left as a uvarint; then those
//	a lone nil   frontNil

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

const (
	frontNil  = 0xfe
	frontLong = 0xff
	// mostShared bounds the memory that a stored byte can stand for, by which folds are sized.
	mostShared = 64
)

// EncodeFrontCoded is Encode in a form that is smaller if keys start alike, but cannot be searched.
func (ks *Keys) EncodeFrontCoded(dst []byte) []byte {
	var lastShort key
	var lastLong []byte
	for _, k := range ks.keys {
		switch tag := k.tag(); {
		case tag <= maxInline:
			at := len(dst)
			if cap(dst)-at < 17 {
				dst = bigarray.Grow(dst, 17)
			}
			dst = dst[:at+putShort((*[17]byte)(dst[at:at+17]), k, lastShort)]
			lastShort = k
		case tag == tagLong:
			content := ks.long(k)
			shared := sharedPrefix(content, lastLong[:min(len(lastLong), mostShared)])
			dst = bigarray.Grow(dst, 2+binary.MaxVarintLen64+len(content)-shared)
			dst = binary.AppendUvarint(append(dst, frontLong, byte(shared)), uint64(len(content)-shared))
			dst, lastLong = append(dst, content[shared:]...), content
		default:
			dst = append(dst, frontNil)
		}
	}
	return dst
}

// putShort returns the bytes that the key takes.
func putShort(dst *[17]byte, k, last key) int {
	differs, same := k.lo^last.lo, 0
	if differs == 0 {
		differs, same = k.hi^last.hi, 8
	}
	shared := min(same+bits.TrailingZeros64(differs)/8, int(k.tag()), int(last.tag()))
	left := int(k.tag()) - shared
	dst[0] = byte(shared<<4 | left)
	k.putFrom((*[16]byte)(dst[1:]), shared)
	return 1 + left
}

func sharedPrefix(a, b []byte) (n int) {
	for ; n+8 <= min(len(a), len(b)); n += 8 {
		if differs := le.Uint64(a[n:]) ^ le.Uint64(b[n:]); differs != 0 {
			return n + bits.TrailingZeros64(differs)/8
		}
	}
	return n
}

// DecodeFrontCoded is Decode for what EncodeFrontCoded wrote.
func (ks *Keys) DecodeFrontCoded(src []byte, n int) (rest []byte, err error) {
	if n > len(src) {
		return nil, tuple.ErrMalformed
	}
	var short [32]byte // starts with the last short key
	var shortBytes int
	var lastLong []byte
	added := ks.extend(n)
	for i := range added {
		if len(src) == 0 {
			return nil, tuple.ErrMalformed
		}
		switch head, shared, left := src[0], int(src[0]>>4), int(src[0]&15); {
		case shared+left <= maxInline && shared <= shortBytes && left < len(src):
			if len(src) > 16 {
				*(*[16]byte)(short[shared:]) = [16]byte(src[1:17])
			} else {
				copy(short[shared:], src[1:])
			}
			shortBytes, src = shared+left, src[1+left:]
			added[i] = inlineKey((*[16]byte)(short[:]), uint32(shortBytes))
		case head == frontLong:
			added[i], src, err = ks.decodeLong(src[1:], lastLong)
			if err != nil {
				return nil, err
			}
			lastLong = ks.long(added[i])
		case head == frontNil:
			added[i], src = key{hi: tagNil << tagShift}, src[1:]
		default:
			return nil, tuple.ErrMalformed
		}
	}
	return src, nil
}

func (ks *Keys) decodeLong(src, last []byte) (_ key, rest []byte, err error) {
	if len(src) == 0 || int(src[0]) > min(len(last), mostShared) {
		return key{}, nil, tuple.ErrMalformed
	}
	shared, src := last[:src[0]], src[1:]
	left, size := binary.Uvarint(src)
	if size <= 0 || left > uint64(len(src)-size) || len(shared)+int(left) <= maxInline {
		return key{}, nil, tuple.ErrMalformed
	}
	end := size + int(left)
	ks.scratch = append(append(ks.scratch[:0], shared...), src[size:end]...)
	return ks.storeLong(xxh3.Hash(ks.scratch), ks.scratch), src[end:], nil
}
