// Package compression decompresses a file as the extension of its name says.
package compression

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Kind is the extension that names a way of compressing, in lower case.
type Kind string

// The kinds of compression.
const (
	None      Kind = ""
	Gzip      Kind = ".gz"
	Zstandard Kind = ".zst"
	Bzip2     Kind = ".bz2"
	XZ        Kind = ".xz"
)

// Kinds lists all but None.
var Kinds = [...]Kind{Gzip, Zstandard, Bzip2, XZ}

// Of returns the compression that a name says.
func Of(name string) Kind {
	extension := filepath.Ext(name)
	for _, c := range Kinds {
		if strings.EqualFold(extension, string(c)) {
			return c
		}
	}
	return None
}

// Trim returns the name that a file would have once decompressed.
func Trim(name string) string { return name[:len(name)-len(Of(name))] }

// Open returns the decompressed bytes of a file. They end in io.ErrUnexpectedEOF if it is cut short.
func (c Kind) Open(raw *io.SectionReader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(raw, int(min(raw.Size(), 64<<10)))
	switch c {
	case Gzip:
		return gzip.NewReader(buffered)
	case Zstandard:
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case Bzip2:
		return io.NopCloser(bzip2.NewReader(buffered)), nil
	case XZ:
		decoder, err := xz.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		return io.NopCloser(decoder), checkXZFooter(raw)
	default:
		return io.NopCloser(buffered), nil
	}
}

// checkXZFooter looks for the bytes that end an xz file, before any padding. The
// decoder takes a file that is cut between two blocks for a whole one.
func checkXZFooter(raw *io.SectionReader) error {
	buffer := make([]byte, 4<<10)
	for end := raw.Size(); end > 0; end -= int64(len(buffer)) {
		buffer = buffer[:min(end, int64(len(buffer)))]
		if _, err := raw.ReadAt(buffer, end-int64(len(buffer))); err != nil {
			return err
		}
		if last := bytes.TrimRight(buffer, "\x00"); bytes.HasSuffix(last, []byte("YZ")) {
			return nil
		} else if len(last) > 0 {
			break
		}
	}
	return io.ErrUnexpectedEOF
}
