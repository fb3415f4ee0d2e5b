package kv

// In a compressed part, 0x80 is added to the tag, and the block gives way to:
//
//	uvarint  a length, then that many bytes: the block in Snappy's block format
//	zeros    to the end, so that the block is at most mostRatio times as long as the part

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"

	"tridentctl/plugins/tuple"
)

const (
	compressedFlag = 0x80

	// Compressing costs more than writing, unless it shrinks a part by leastRatio.
	leastRatio = 2
	// mostRatio bounds what a fold or a load takes in memory for each byte of the log.
	mostRatio = 4
)

// TagOf returns the tag of a part, given its first byte.
func TagOf(first byte) byte { return first &^ compressedFlag }

// Compress appends the compressed form of a part, unless that is not worth it.
func Compress(dst, part []byte) (_ []byte, isWorth bool) {
	bound := s2.MaxEncodedLen(len(part))
	if bound < 0 {
		return dst, false
	}
	start, room := len(dst), 2+binary.MaxVarintLen64
	dst = slices.Grow(dst, room+bound)
	block := s2.EncodeSnappy(dst[start+room:start+room+bound], part[2:])
	if leastRatio*(room+len(block)) > len(part) {
		return dst, false
	}
	dst = append(binary.AppendUvarint(append(dst, part[0]|compressedFlag, part[1]), uint64(len(block))), block...)
	return append(dst, make([]byte, max(start+len(part)/mostRatio+1-len(dst), 0))...), true
}

// Expand returns a part as it was before Compress. If it was compressed, it is appended to a buffer.
func Expand(buffer *[]byte, part []byte) ([]byte, error) {
	if len(part) < 2 || part[0]&compressedFlag == 0 {
		return part, nil
	}
	block, _, ok := CutValue(part[2:])
	size, err := s2.DecodedLen(block)
	if !ok || err != nil || size > mostRatio*len(part) {
		return nil, tuple.ErrMalformed
	}
	start := len(*buffer)
	*buffer = append(slices.Grow(*buffer, 2+size), TagOf(part[0]), part[1])[:start+2+size]
	if _, err := s2.Decode((*buffer)[start+2:], block); err != nil {
		return nil, tuple.ErrMalformed
	}
	return (*buffer)[start:], nil
}
