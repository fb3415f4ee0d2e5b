package operator

import (
	"encoding/binary"

	"tridentctl/plugins/tuple"
)

// storedReader takes values from the front of src. After a failure it gives zeros.
type storedReader struct {
	src []byte
	err error
}

func (r *storedReader) require(ok bool) bool {
	if !ok && r.err == nil {
		r.src, r.err = nil, tuple.ErrMalformed
	}
	return r.err == nil
}

func (r *storedReader) varint() int64 {
	x, size := binary.Varint(r.src)
	if !r.require(size > 0) {
		return 0
	}
	r.src = r.src[size:]
	return x
}

func (r *storedReader) uvarint() uint64 {
	x, size := binary.Uvarint(r.src)
	if !r.require(size > 0) {
		return 0
	}
	r.src = r.src[size:]
	return x
}

// length reads the number of things that follow, each of at least one byte.
func (r *storedReader) length() int {
	if n := r.uvarint(); r.require(n <= uint64(len(r.src))) {
		return int(n)
	}
	return 0
}

func (r *storedReader) text() string {
	n := r.length()
	text := string(r.src[:n])
	r.src = r.src[n:]
	return text
}
