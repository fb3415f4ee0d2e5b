// Package wire reads the values of stored bytes.
package wire

import (
	"encoding/binary"
	"math"

	"tridentctl/plugins/tuple"
)

// Reader takes values from the front of stored bytes. After a failure, Err is set, Rest
// is empty, and every value is zero.
type Reader struct {
	Rest []byte
	Err  error
}

// Require fails the reader unless ok is set, and reports whether it is still sound.
func (r *Reader) Require(ok bool) bool {
	if !ok && r.Err == nil {
		r.Rest, r.Err = nil, tuple.ErrMalformed
	}
	return r.Err == nil
}

// Varint reads a zigzag varint.
func (r *Reader) Varint() int64 {
	x, size := binary.Varint(r.Rest)
	if !r.Require(size > 0) {
		return 0
	}
	r.Rest = r.Rest[size:]
	return x
}

// Uvarint reads an unsigned varint.
func (r *Reader) Uvarint() uint64 {
	x, size := binary.Uvarint(r.Rest)
	if !r.Require(size > 0) {
		return 0
	}
	r.Rest = r.Rest[size:]
	return x
}

// Length reads the number of things that follow, each of at least one byte.
func (r *Reader) Length() int {
	if n := r.Uvarint(); r.Require(n <= uint64(len(r.Rest))) {
		return int(n)
	}
	return 0
}

// Count reads an unsigned varint that fits an int64.
func (r *Reader) Count() int64 {
	if n := r.Uvarint(); r.Require(n <= math.MaxInt64) {
		return int64(n)
	}
	return 0
}

// Flag reads 0 or 1.
func (r *Reader) Flag() bool { return r.Index(2) == 1 }

// Bytes reads n bytes, which it does not copy.
func (r *Reader) Bytes(n int) []byte {
	if !r.Require(n <= len(r.Rest)) {
		return nil
	}
	taken := r.Rest[:n]
	r.Rest = r.Rest[n:]
	return taken
}

// Text reads a length and that many bytes.
func (r *Reader) Text() string { return string(r.Bytes(r.Length())) }

// Word reads eight bytes, the lowest first.
func (r *Reader) Word() uint64 {
	if taken := r.Bytes(8); taken != nil {
		return binary.LittleEndian.Uint64(taken)
	}
	return 0
}

// Float reads a word as a float.
func (r *Reader) Float() float64 { return math.Float64frombits(r.Word()) }

// Index reads a number that must be below limit.
func (r *Reader) Index(limit int) uint32 {
	if i := r.Uvarint(); r.Require(i < uint64(limit)) {
		return uint32(i)
	}
	return 0
}

// Decoder is something that reads its own stored form, such as a vector or an accumulator.
type Decoder interface {
	Decode(src []byte, n int) (rest []byte, err error)
}

// Decode has a decoder read n values.
func (r *Reader) Decode(into Decoder, n int) {
	if r.Err == nil {
		r.Rest, r.Err = into.Decode(r.Rest, n)
	}
	if r.Err != nil {
		r.Rest = nil
	}
}

// End returns the first failure. Bytes that are left over are one too.
func (r *Reader) End() error {
	r.Require(len(r.Rest) == 0)
	return r.Err
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if !r.Require(len(r.Rest) > 0) {
		return 0
	}
	b := r.Rest[0]
	r.Rest = r.Rest[1:]
	return b
}
