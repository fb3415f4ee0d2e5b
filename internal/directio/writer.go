// Package directio writes long stretches of a file past the page cache. That saves filling
// fresh pages with bytes that are about to be synced, and that this process will not read again.
package directio

import "io"

const (
	// alignment is a multiple of the usual sizes of pages and blocks. So no page is written both
	// ways, which could show zeros to a reader of the file.
	alignment = 64 << 10
	// LeastBytes is the size below which the page cache costs less than more requests to the disk.
	LeastBytes = 512 << 10
	// BufferBytes is the memory of a Writer that has more than LeastBytes to write. It is one huge page.
	BufferBytes = 2 << 20
)

// Writer writes to a file in order, from an offset on. Where the system or the file has no direct
// I/O, it only buffers. Either way the file needs a sync, and nothing else may use its descriptor during a call.
type Writer struct {
	file      io.WriterAt
	offset    int64 // of pending
	pending   []byte
	small     []byte   // holds pending until there is a mapping
	large     *mapping // starts at a multiple of alignment in the file
	cachedEnd int64
	err       error
}

// NewWriter returns a writer whose first byte goes to an offset.
func NewWriter(file io.WriterAt, offset int64) *Writer { return &Writer{file: file, offset: offset} }

// KeepCached sends the next so many bytes through the page cache, since they will be read soon.
func (w *Writer) KeepCached(bytes int64) { w.cachedEnd = w.offset + int64(len(w.pending)) + bytes }

// Write keeps its first error for all later calls, and for Flush.
func (w *Writer) Write(data []byte) (int, error) {
	if w.large == nil && w.err == nil {
		if len(w.pending)+len(data) < LeastBytes {
			w.pending = append(w.pending, data...)
			return len(data), nil
		}
		w.err = w.enlarge()
	}
	taken := 0
	for taken < len(data) && w.err == nil {
		n := copy(w.pending[len(w.pending):cap(w.pending)], data[taken:])
		w.pending, taken = w.pending[:len(w.pending)+n], taken+n
		if len(w.pending) == cap(w.pending) {
			w.err = w.writePending()
			w.pending = w.large.bytes[:0]
		}
	}
	return taken, w.err
}

func (w *Writer) enlarge() (err error) {
	if w.large, err = takeMapping(); err != nil {
		return err
	}
	start := w.offset % alignment
	w.small, w.pending = w.pending, append(w.large.bytes[start:start], w.pending...)
	return nil
}

// Flush writes all that is buffered. The writer may then be used again.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.err = w.writePending()
	}
	if w.large != nil {
		w.large.release()
		w.large, w.pending = nil, w.small
	}
	w.pending = w.pending[:0]
	return w.err
}

func (w *Writer) writePending() error {
	data, start := w.pending, w.offset
	w.offset += int64(len(data))
	from, to := (max(start, w.cachedEnd)+alignment-1)&^(alignment-1), w.offset&^(alignment-1)
	if file, isReal := w.file.(descriptor); isReal && w.large != nil && from < to {
		if err := w.writeCached(data[:from-start], start); err != nil {
			return err
		}
		written, err := writeDirect(file, data[from-start:to-start], from, start)
		if err != nil {
			return err
		}
		end := from + int64(written)
		data, start = data[end-start:], end
	}
	return w.writeCached(data, start)
}

func (w *Writer) writeCached(data []byte, offset int64) error {
	if len(data) == 0 {
		return nil
	}
	_, err := w.file.WriteAt(data, offset)
	return err
}

// descriptor is a file of the operating system.
type descriptor interface {
	io.WriterAt
	Fd() uintptr
	Name() string
}
