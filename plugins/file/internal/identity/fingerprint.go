// Package identity recognises content by hashes of two windows, stretches of 1,024 bytes:
// its start, and what precedes an offset.
package identity

import (
	"errors"
	"io"

	"github.com/zeebo/xxh3"
)

// WindowBytes is how much of a text's start, and of what precedes a position,
// identifies it. Stored positions and receipts depend on it.
const WindowBytes = 1024

// Fingerprint recognises a place in some content, whatever the file is called.
type Fingerprint struct {
	Offset     int64
	Head, Tail uint64 // hashes of the first window and of the one before offset
}

// HeadBytes returns the length of the first window.
func (m Fingerprint) HeadBytes() int { return int(min(m.Offset, WindowBytes)) }

// StartsLike reports whether a text that begins with head could match.
func (m Fingerprint) StartsLike(head []byte) bool {
	n := m.HeadBytes()
	return n == 0 || len(head) >= n && xxh3.Hash(head[:n]) == m.Head
}

// IsIn reports whether the bytes of r match the fingerprint.
func (m Fingerprint) IsIn(r io.ReaderAt) (bool, error) {
	e, err := ReadWindows(r, m.Offset)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil && e.Fingerprint() == m, err
}

// Windows holds the two windows of a text that is read or written in order.
type Windows struct {
	Offset     int64
	Head, Tail []byte
}

// ReadWindows reads the windows of the first offset bytes of r.
func ReadWindows(r io.ReaderAt, offset int64) (Windows, error) {
	n := min(offset, WindowBytes)
	e := Windows{Offset: offset, Head: make([]byte, n), Tail: make([]byte, n)}
	if _, err := r.ReadAt(e.Head, 0); err != nil {
		return e, err
	}
	_, err := r.ReadAt(e.Tail, offset-n)
	return e, err
}

// Add takes the next bytes of the text.
func (e *Windows) Add(b []byte) {
	e.Offset += int64(len(b))
	e.Head = append(e.Head, b[:min(len(b), WindowBytes-len(e.Head))]...)
	b = LastBytes(b, WindowBytes)
	e.Tail = append(append(e.Tail[:0], LastBytes(e.Tail, WindowBytes-len(b))...), b...)
}

// Fingerprint returns that of the text so far.
func (e *Windows) Fingerprint() Fingerprint {
	if e.Offset == 0 {
		return Fingerprint{}
	}
	return Fingerprint{Offset: e.Offset, Head: xxh3.Hash(e.Head), Tail: xxh3.Hash(e.Tail)}
}

// LastBytes returns the last n bytes of b, or all of it.
func LastBytes(b []byte, n int) []byte { return b[max(0, len(b)-n):] }
