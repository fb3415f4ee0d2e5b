package hashtable

// A packed list stores once the first bytes that all its keys share, and can still be searched.
//
//	byte     the length of that prefix, at most mostShared
//	         the prefix
//	uvarint  if the rests of the keys have one length, that plus 1, and otherwise 0
//	         the rests, which after a 0 each have a length before them, as in Encode

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"tridentctl/plugins/tuple"
)

// varied stands for the length of the rests if they have several.
const varied = -1

// EncodePacked appends the keys as a packed list. They must be distinct, and there must be one at least.
func (ks *Keys) EncodePacked(dst []byte) []byte {
	var buffer [16]byte
	shared, width := ks.shape()
	dst = append(dst, byte(shared))
	if shared > 0 {
		dst = append(dst, ks.content(ks.keys[0], &buffer)[:shared]...)
	}
	dst = binary.AppendUvarint(dst, uint64(width+1))
	at := len(dst)
	dst = slices.Grow(dst, 17*len(ks.keys)+len(ks.arena))
	dst = dst[:cap(dst)]
	for _, k := range ks.keys {
		switch tag := k.tag(); {
		case tag <= maxInline:
			left := int(tag) - shared
			if width == varied {
				dst[at] = byte(left + 1)
				at++
			}
			k.putFrom((*[16]byte)(dst[at:at+16]), shared)
			at += left
		case tag == tagLong:
			rest := ks.long(k)[shared:]
			if width == varied {
				at += binary.PutUvarint(dst[at:], uint64(len(rest))+1)
			}
			at += copy(dst[at:], rest)
		default:
			dst[at] = 0
			at++
		}
	}
	return dst[:at]
}

// shape returns how many first bytes all keys share, and the length of their rests.
func (ks *Keys) shape() (shared, width int) {
	var differs key
	first, shortest, longest := ks.keys[0], byte(tagLong), byte(0)
	for _, k := range ks.keys {
		differs = key{differs.lo | (k.lo ^ first.lo), differs.hi | (k.hi ^ first.hi)}
		shortest, longest = min(shortest, k.tag()), max(longest, k.tag())
	}
	if longest > maxInline {
		return ks.shapeOfAny()
	}
	shared = bits.TrailingZeros64(differs.lo) / 8
	if differs.lo == 0 {
		shared += bits.TrailingZeros64(differs.hi) / 8
	}
	shared = min(shared, int(shortest))
	if shortest < longest {
		return shared, varied
	}
	return shared, int(longest) - shared
}

// shapeOfAny is shape for keys that may be long or nil.
func (ks *Keys) shapeOfAny() (shared, width int) {
	var firstBuffer, buffer [16]byte
	var first []byte
	shared, isUniform := mostShared, true
	for i, k := range ks.keys {
		if k.tag() == tagNil || shared == 0 && !isUniform {
			return 0, varied
		}
		if i == 0 {
			first = ks.content(k, &firstBuffer)
		}
		content := ks.content(k, &buffer)
		shared, isUniform = min(shared, len(content), len(first)), isUniform && len(content) == len(first)
		for !bytes.Equal(content[:shared], first[:shared]) {
			shared--
		}
	}
	if !isUniform {
		return shared, varied
	}
	return shared, len(first) - shared
}

// Packed is a packed list that is being read.
type Packed struct {
	stored []byte
	prefix []byte
	start  int // of the rests in stored
	width  int
}

// OpenPacked reads the head of the packed list that is all of stored.
func OpenPacked(stored []byte) (Packed, error) {
	if len(stored) == 0 || stored[0] > mostShared || int(stored[0]) >= len(stored) {
		return Packed{}, tuple.ErrMalformed
	}
	end := 1 + int(stored[0])
	tag, size := binary.Uvarint(stored[end:])
	if size <= 0 || tag > uint64(len(stored)-end-size)+1 {
		return Packed{}, tuple.ErrMalformed
	}
	return Packed{stored, stored[1:end], end + size, int(tag) - 1}, nil
}

// AppendTo adds the list's keys, of which there must be n, to another.
func (p *Packed) AppendTo(ks *Keys, n int) error {
	src, at, shared := p.stored, p.start, len(p.prefix)
	if n > len(src) {
		return tuple.ErrMalformed
	}
	var padded [16]byte
	copy(padded[:], p.prefix)
	prefix, mask := inlineKey(&padded, uint32(min(shared, maxInline))), inlineMasks[min(shared, maxInline)]
	prefix.hi &= mask.hi
	added := ks.extend(n)
	for i := range added {
		left := p.width
		if left == varied {
			tag, size := binary.Uvarint(src[at:])
			if size <= 0 || tag > uint64(len(src)) {
				return tuple.ErrMalformed
			}
			left, at = int(tag)-1, at+size
		}
		switch {
		case left < 0:
			added[i], left = key{hi: tagNil << tagShift}, 0
		case at+left > len(src):
			return tuple.ErrMalformed
		case shared+left <= maxInline && at-shared+16 <= len(src): // the prefix replaces what lies before the rest
			k := inlineKey((*[16]byte)(src[at-shared:]), uint32(shared+left))
			added[i] = key{k.lo&^mask.lo | prefix.lo, k.hi&^mask.hi | prefix.hi}
		case shared == 0:
			added[i] = ks.makeKey(src[at : at+left])
		default:
			ks.scratch = append(append(ks.scratch[:0], p.prefix...), src[at:at+left]...)
			added[i] = ks.makeKey(ks.scratch)
		}
		at += left
	}
	if at < len(src) {
		return tuple.ErrMalformed
	}
	return nil
}

// Index returns the place in the list of key i of another, or -1. That costs much less than decoding it.
func (p *Packed) Index(ks *Keys, i uint32) (int, error) {
	var buffer [16]byte
	k, rests := ks.keys[i], p.stored[p.start:]
	if k.tag() == tagNil {
		if p.width != varied {
			return -1, nil
		}
		return indexOf(0, nil, rests)
	}
	rest, isAlike := bytes.CutPrefix(ks.content(k, &buffer), p.prefix)
	switch {
	case !isAlike:
		return -1, nil
	case p.width == varied:
		return indexOf(uint64(len(rest))+1, rest, rests)
	case p.width != len(rest):
		return -1, nil
	}
	return indexOfFixed(rest, rests), nil
}

// indexOfFixed returns the place of wanted among strings of its length that have nothing between them.
func indexOfFixed(wanted, src []byte) int {
	width, place, at := len(wanted), 0, 0
	if width == 0 {
		return 0
	}
	// It compares a word first, and takes the last bytes, which differ most often.
	skipped, word, mask := max(width-8, 0), uint64(0), inlineMasks[min(width, 8)].lo
	if width >= 8 {
		word = le.Uint64(wanted[skipped:])
	} else {
		for i, b := range wanted {
			word |= uint64(b) << (8 * i)
		}
	}
	for words := src[min(skipped, len(src)):]; at+8 <= len(words); place, at = place+1, at+width {
		if le.Uint64(words[at:at+8])&mask == word && bytes.Equal(src[at:at+skipped], wanted[:skipped]) {
			return place
		}
	}
	for ; at+width <= len(src); place, at = place+1, at+width {
		if bytes.Equal(src[at:at+width], wanted) {
			return place
		}
	}
	return -1
}
