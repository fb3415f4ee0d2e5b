package file

import (
	"errors"
	"io"

	"github.com/zeebo/xxh3"
)

// windowBytes is how much of a text's start, and of what precedes a position,
// identifies it. Stored positions and receipts depend on it.
const windowBytes = 1024

// mark recognises a place in some content, whatever the file is called.
type mark struct {
	offset     int64
	head, tail uint64 // hashes of the first window and of the one before offset
}

func (m mark) headBytes() int { return int(min(m.offset, windowBytes)) }

// startsLike reports whether a text that begins with head could match.
func (m mark) startsLike(head []byte) bool {
	n := m.headBytes()
	return n == 0 || len(head) >= n && xxh3.Hash(head[:n]) == m.head
}

// isIn reports whether the bytes of r match the mark.
func (m mark) isIn(r io.ReaderAt) (bool, error) {
	e, err := readEdges(r, m.offset)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil && e.mark() == m, err
}

// edges holds the two windows of a text that is read or written in order.
type edges struct {
	offset     int64
	head, tail []byte
}

func readEdges(r io.ReaderAt, offset int64) (edges, error) {
	n := min(offset, windowBytes)
	e := edges{offset: offset, head: make([]byte, n), tail: make([]byte, n)}
	if _, err := r.ReadAt(e.head, 0); err != nil {
		return e, err
	}
	_, err := r.ReadAt(e.tail, offset-n)
	return e, err
}

func (e *edges) add(b []byte) {
	e.offset += int64(len(b))
	e.head = append(e.head, b[:min(len(b), windowBytes-len(e.head))]...)
	b = lastBytes(b, windowBytes)
	e.tail = append(append(e.tail[:0], lastBytes(e.tail, windowBytes-len(b))...), b...)
}

func (e *edges) mark() mark {
	if e.offset == 0 {
		return mark{}
	}
	return mark{offset: e.offset, head: xxh3.Hash(e.head), tail: xxh3.Hash(e.tail)}
}
