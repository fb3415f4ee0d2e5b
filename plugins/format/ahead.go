package format

import (
	"bytes"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"tridentctl/plugins/format/text"
)

// BlockBytes is the unit of reading ahead. A block leaves room in its buffer for the start
// of the record that runs into it, so it becomes a piece without being copied.
const BlockBytes = 240 << 10

// block is a stretch of the stream that has been read ahead.
type block struct {
	buffer *buffer
	start  int // of its bytes in the buffer
	lines  int // its line ends, or 0 if they are not known
}

func (b *block) bytes() []byte { return b.buffer.bytes[b.start:] }

// HasReadAhead reports whether any of what ReadAhead read is still to be used.
func (r *Reader) HasReadAhead() bool { return len(r.ahead) > 0 }

// ReadAhead reads a stored text on all cores, so that Next has little left to do. The bytes of file from
// one offset to another must be those that the source would give next. They are cut at multiples
// of BlockBytes, and each block is shown to visit on the goroutine that read it.
//
// It returns the offset that it reached, to which the caller must move the source. That is short of the
// end if a read failed, which the source is left to report.
func (r *Reader) ReadAhead(file io.ReaderAt, from, to int64, visit func(offset int64, data []byte)) int64 {
	first := from / BlockBytes
	blocks := make([]block, (to+BlockBytes-1)/BlockBytes-first)
	var next atomic.Int64
	var readers sync.WaitGroup
	for range min(len(blocks), runtime.GOMAXPROCS(0)) {
		readers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(blocks)); i = next.Add(1) - 1 {
				start, end := max(from, (first+i)*BlockBytes), min(to, (first+i+1)*BlockBytes)
				if blocks[i] = readBlock(file, start, int(end-start)); blocks[i].buffer != nil {
					visit(start, blocks[i].bytes())
				}
			}
		})
	}
	readers.Wait()
	if failed := slices.IndexFunc(blocks, func(b block) bool { return b.buffer == nil }); failed >= 0 {
		releaseBlocks(blocks[failed:])
		blocks, to = blocks[:failed], max(from, (first+int64(failed))*BlockBytes)
	}
	r.ahead = append(r.ahead, blocks...)
	return to
}

// readBlock returns a block with no buffer if the read fails.
func readBlock(file io.ReaderAt, offset int64, size int) block {
	b := block{buffer: newBuffer(nil, pieceBytes), start: pieceBytes - size}
	b.buffer.bytes = b.buffer.bytes[:pieceBytes]
	if n, _ := file.ReadAt(b.bytes(), offset); n < size {
		b.buffer.release()
		return block{}
	}
	b.lines = text.CountLines(b.bytes())
	return b
}

func releaseBlocks(blocks []block) {
	for _, b := range blocks {
		b.buffer.release()
	}
}

// joinBlock puts what is pending before the next block, if it fits there, and makes that the buffer.
// It returns the line ends in the two, or 0 if they are not known.
func (r *Reader) joinBlock() (lines int) {
	b, pending := r.ahead[0], r.pending()
	if len(pending) > b.start {
		return 0
	}
	if b.lines > 0 && !bytes.HasSuffix(pending, []byte{'\r'}) {
		lines = text.CountLines(pending) + b.lines
	}
	b.buffer.bytes = b.buffer.bytes[b.start-len(pending):]
	copy(b.buffer.bytes, pending)
	r.buffer.release()
	r.buffer, r.taken, r.ahead = b.buffer, 0, r.ahead[1:]
	return lines
}

// copyBlock is the source's Read, for as long as there are blocks.
func (r *Reader) copyBlock(room []byte) int {
	b := &r.ahead[0]
	n := copy(room, b.bytes())
	if b.start, b.lines = b.start+n, 0; len(b.bytes()) == 0 {
		b.buffer.release()
		r.ahead = r.ahead[1:]
	}
	return n
}
