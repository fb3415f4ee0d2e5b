package format

import (
	"math/bits"
	"sync"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/bigarray"
)

const (
	// Beyond its nominal size a buffer holds the spare bytes, a byte of look-ahead
	// and a line end for a last record that has none.
	bufferMargin = 2 * plugins.SpareBytes

	smallestBuffer = 8  // as a power of two
	largestPooled  = 20 // likewise
)

var bufferPools [largestPooled + 1]sync.Pool

// buffer is pooled memory for text.
type buffer struct {
	bytes  []byte // a part of memory
	memory []byte
	class  int
}

// newBuffer returns a buffer that holds a copy of text and has room for size+1 bytes.
func newBuffer(text []byte, size int) *buffer {
	class := max(smallestBuffer, bits.Len(uint(max(size, 1)-1)))
	var b *buffer
	if class <= largestPooled {
		b, _ = bufferPools[class].Get().(*buffer)
		size = 1 << class
	}
	if b == nil {
		b = &buffer{memory: bigarray.Make[byte](0, size+bufferMargin), class: class}
	}
	b.bytes = b.memory[:len(text)]
	copy(b.bytes, text)
	return b
}

// room returns the part that more text may be read into.
func (b *buffer) room() []byte { return b.bytes[len(b.bytes) : cap(b.bytes)-bufferMargin+1] }

func (b *buffer) release() {
	if b != nil && b.class <= largestPooled {
		bufferPools[b.class].Put(b)
	}
}
