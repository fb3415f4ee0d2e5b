package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"tridentctl/plugins/format"
)

// smallFile is the size up to which a file is taken in by a single read.
const smallFile = 32 << 10

var errCutShort = errors.New("the archive ends too early; if it is still being written, set `settle` to leave it for later")

// text is the content of a file, decompressed and in UTF-8. Offsets and marks
// refer to it. It ends where the file ended when it was opened.
type text struct {
	path     string
	raw      *io.SectionReader
	first    []byte    // the file's first bytes, as they were on opening
	snapshot bool      // first is the whole file
	decoded  io.Reader // nil if the file holds the text as it is
	free     func()

	offset int64
	ended  bool   // a read has met the end
	behind []byte // the window before offset, as long as only seek has moved it
}

func openText(d *descriptor, path string, size int64, kind compression, input *format.Input) (*text, error) {
	t := &text{path: path, raw: io.NewSectionReader(d, 0, size), snapshot: size <= smallFile, free: func() {}}
	if !t.snapshot {
		size = windowBytes
	}
	t.first = make([]byte, size)
	n, err := d.ReadAt(t.first, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if t.first = t.first[:n]; t.snapshot {
		t.raw = io.NewSectionReader(bytes.NewReader(t.first), 0, int64(n))
	}
	if n == 0 || kind == uncompressed && input.IsUTF8(t.first) {
		return t, nil
	}
	plain, err := kind.open(t.raw)
	if err != nil {
		return nil, t.describe(err)
	}
	t.decoded = input.Transcode(plain)
	t.free = func() { _ = plain.Close() } // Reading has reported any error.
	return t, nil
}

// describe turns an error of reading into one that names the file.
func (t *text) describe(err error) error {
	switch {
	case errors.As(err, new(*fs.PathError)):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &fs.PathError{Op: "read", Path: t.path, Err: errCutShort}
	default:
		return &fs.PathError{Op: "read", Path: t.path, Err: fmt.Errorf("damaged, or not the archive that its name says: %w", err)}
	}
}

func (t *text) Read(p []byte) (n int, err error) {
	if t.decoded != nil {
		n, err = t.decoded.Read(p)
	} else {
		n, err = t.raw.ReadAt(p, t.offset)
	}
	t.offset += int64(n)
	if errors.Is(err, io.EOF) {
		t.ended = true
	} else if err != nil {
		err = t.describe(err)
	}
	return n, err
}

// seek moves forward to offset, or to the end if that comes first, and returns
// the window before it. The result is valid until the next call.
func (t *text) seek(offset int64) ([]byte, error) {
	if t.decoded == nil {
		offset = min(offset, t.raw.Size())
		if start := offset - windowBytes; start > t.offset {
			t.offset, t.behind = start, t.behind[:0]
		}
	}
	for t.offset < offset && !t.ended {
		kept := lastBytes(t.behind, windowBytes)
		size := len(kept) + int(min(offset-t.offset, 64<<10))
		if cap(t.behind) < size {
			t.behind = make([]byte, size)
		}
		t.behind = t.behind[:size]
		copy(t.behind, kept)
		n, err := t.Read(t.behind[len(kept):])
		t.behind = t.behind[:len(kept)+n]
		if err != nil && !t.ended {
			return lastBytes(t.behind, windowBytes), err
		}
	}
	return lastBytes(t.behind, windowBytes), nil
}

// head returns the first window, or as much as there is of it. Nothing may have been read.
func (t *text) head() ([]byte, error) {
	if t.decoded == nil {
		return t.first[:min(len(t.first), windowBytes)], nil
	}
	head, err := t.seek(windowBytes)
	return bytes.Clone(head), err
}

// reach moves to a mark, and reports whether the text matches it. Nothing may
// have been read. It also returns the text's windows up to the mark.
func (t *text) reach(m mark) (edges, bool, error) {
	head, err := t.seek(min(m.offset, windowBytes))
	if err != nil || !m.startsLike(head) {
		return edges{}, false, err
	}
	e := edges{head: bytes.Clone(head)}
	tail, err := t.seek(m.offset)
	e.offset, e.tail = t.offset, bytes.Clone(tail)
	return e, err == nil && e.mark() == m, err
}

// edgesAt moves to an offset, and returns the text's windows up to it. Nothing may have been read.
func (t *text) edgesAt(offset int64) (edges, error) {
	head, err := t.seek(min(offset, windowBytes))
	if err != nil {
		return edges{}, err
	}
	head = bytes.Clone(head)
	tail, err := t.seek(offset)
	return edges{offset: t.offset, head: head, tail: bytes.Clone(tail)}, err
}

func lastBytes(b []byte, n int) []byte { return b[max(0, len(b)-n):] }
