// Package content gives the text of a file, decompressed and in UTF-8.
package content

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/format"
)

// smallFile is the size up to which a file is taken in by a single read.
const smallFile = 32 << 10

// ErrCutShort is wrapped by the error for an incomplete archive, or a file whose index is not there.
var ErrCutShort = errors.New("the file ends too early; if it is still being written, set `settle` to leave it for later")

// Text is the content of a file, decompressed and in UTF-8. Offsets and fingerprints
// refer to it. It ends where the file ended when it was opened.
type Text struct {
	path     string
	Raw      *io.SectionReader
	first    []byte    // the file's first bytes, as they were on opening
	Snapshot bool      // first is the whole file
	Decoded  io.Reader // nil if the file holds the text as it is
	encoded  trackedFile
	// Index is set for a format such as Parquet. Raw and first are then those of its Stream.
	Index *format.Index
	Free  func()

	Offset int64
	Ended  bool   // a read has met the end
	behind []byte // the window before offset, as long as only SkipTo has moved it
}

// Open returns the text of the first size bytes of a file. The caller calls Free.
func Open(d io.ReaderAt, path string, size int64, kind compression.Kind, input *format.Input) (*Text, error) {
	t := &Text{path: path, Raw: io.NewSectionReader(d, 0, size), Snapshot: size <= smallFile, Free: func() {}}
	if !t.Snapshot {
		size = identity.WindowBytes
	}
	t.first = make([]byte, size)
	n, err := d.ReadAt(t.first, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if t.first = t.first[:n]; t.Snapshot {
		t.Raw = io.NewSectionReader(bytes.NewReader(t.first), 0, int64(n))
	}
	if n > 0 && kind == compression.None && input.NeedsIndex() {
		return t, t.readIndex(input)
	}
	if n == 0 || kind == compression.None && input.IsUTF8(t.first) {
		return t, nil
	}
	t.encoded.file = t.Raw
	plain, err := kind.Open(io.NewSectionReader(&t.encoded, 0, t.Raw.Size()))
	if err != nil {
		return nil, t.describe(err)
	}
	t.Decoded = input.Transcode(plain)
	t.Free = func() { _ = plain.Close() } // Reading has reported any error.
	return t, nil
}

// trackedFile keeps the windows of what has been read of a file in order.
type trackedFile struct {
	file    io.ReaderAt
	windows identity.Windows
}

func (f *trackedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if offset == f.windows.Offset {
		f.windows.Add(p[:n])
	}
	return n, err
}

// InFile returns a fingerprint of the file's own bytes, which holds if the text up to m has come from them.
// For a decoded text that is as far as the decoder has read.
func (t *Text) InFile(m identity.Fingerprint) identity.Fingerprint {
	if t.Decoded == nil {
		return m
	}
	return t.encoded.windows.Fingerprint()
}

// readIndex replaces the file's bytes by the stream that stands in for them.
func (t *Text) readIndex(input *format.Input) (err error) {
	if t.Index, err = input.ReadIndex(t.Raw); errors.Is(err, io.ErrUnexpectedEOF) {
		err = ErrCutShort
	}
	if err != nil {
		return &fs.PathError{Op: "read", Path: t.path, Err: err}
	}
	t.Raw = t.Index.Stream
	t.first, err = io.ReadAll(io.NewSectionReader(t.Raw, 0, identity.WindowBytes))
	return err
}

// describe turns an error of reading into one that names the file.
func (t *Text) describe(err error) error {
	switch {
	case errors.As(err, new(*fs.PathError)):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &fs.PathError{Op: "read", Path: t.path, Err: ErrCutShort}
	case t.Offset > 0:
		return &fs.PathError{Op: "read", Path: t.path, Err: fmt.Errorf("damaged: %w; rows that were read from it may be wrong, "+
			"so after replacing it, run `tridentctl state rebuild` on the states that it feeds", err)}
	default:
		return &fs.PathError{Op: "read", Path: t.path, Err: fmt.Errorf("damaged, or not the archive that its name says: %w", err)}
	}
}

func (t *Text) Read(p []byte) (n int, err error) {
	if t.Decoded != nil {
		n, err = t.Decoded.Read(p)
	} else {
		n, err = t.Raw.ReadAt(p, t.Offset)
	}
	t.Offset += int64(n)
	if errors.Is(err, io.EOF) {
		t.Ended = true
	} else if err != nil {
		err = t.describe(err)
	}
	return n, err
}

// SkipTo moves forward to offset, or to the end if that comes first, and returns
// the window before it. The result is valid until the next call.
func (t *Text) SkipTo(offset int64) ([]byte, error) {
	if t.Decoded == nil {
		offset = min(offset, t.Raw.Size())
		if start := offset - identity.WindowBytes; start > t.Offset {
			t.Offset, t.behind = start, t.behind[:0]
		}
	}
	for t.Offset < offset && !t.Ended {
		kept := identity.LastBytes(t.behind, identity.WindowBytes)
		size := len(kept) + int(min(offset-t.Offset, 64<<10))
		if cap(t.behind) < size {
			t.behind = make([]byte, size)
		}
		t.behind = t.behind[:size]
		copy(t.behind, kept)
		n, err := t.Read(t.behind[len(kept):])
		t.behind = t.behind[:len(kept)+n]
		if err != nil && !t.Ended {
			return identity.LastBytes(t.behind, identity.WindowBytes), err
		}
	}
	return identity.LastBytes(t.behind, identity.WindowBytes), nil
}

// Head returns the first window, or as much as there is of it. Nothing may have been read.
func (t *Text) Head() ([]byte, error) {
	if t.Decoded == nil {
		return t.first[:min(len(t.first), identity.WindowBytes)], nil
	}
	head, err := t.SkipTo(identity.WindowBytes)
	return bytes.Clone(head), err
}

// Reach moves to a fingerprint, and reports whether the text matches it. Nothing may
// have been read. It also returns the text's windows up to the fingerprint.
func (t *Text) Reach(m identity.Fingerprint) (identity.Windows, bool, error) {
	head, err := t.SkipTo(min(m.Offset, identity.WindowBytes))
	if err != nil || !m.StartsLike(head) {
		return identity.Windows{}, false, err
	}
	e := identity.Windows{Head: bytes.Clone(head)}
	tail, err := t.SkipTo(m.Offset)
	e.Offset, e.Tail = t.Offset, bytes.Clone(tail)
	return e, err == nil && e.Fingerprint() == m, err
}

// WindowsAt moves to an offset, and returns the text's windows up to it. Nothing may have been read.
func (t *Text) WindowsAt(offset int64) (identity.Windows, error) {
	head, err := t.SkipTo(min(offset, identity.WindowBytes))
	if err != nil {
		return identity.Windows{}, err
	}
	head = bytes.Clone(head)
	tail, err := t.SkipTo(offset)
	return identity.Windows{Offset: t.Offset, Head: head, Tail: bytes.Clone(tail)}, err
}
