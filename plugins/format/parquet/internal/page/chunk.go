// Package page finds the pages of a column chunk, and decodes them into vectors.
//
// The library's decoders allocate whatever a page claims to hold, so those here are given
// the number of values, which has been checked against a limit.
package page

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/format/parquet/internal/compact"
	"tridentctl/plugins/format/parquet/internal/footer"
)

// The limits of one page.
const (
	MostBytes       = 256 << 20
	mostValues      = 32 << 20
	mostHeaderBytes = 16 << 20
)

// padding is the spare capacity that unpacking needs after its input.
const padding = bitpack.PaddingInt64

var (
	errShort      = errors.New("it ends too early")
	errPastTheEnd = errors.New("it reaches past the end of the data")
)

// Page is a dictionary, or a run of a column's values with their levels.
type Page struct {
	Count int // its values, nulls included
	Rows  int // those that start in it

	leaf   *footer.Node
	offset int64
	codec  format.CompressionCodec
	header format.PageHeader
	body   []byte
}

// IsDictionary reports whether the page holds the values that later ones refer to.
func (p *Page) IsDictionary() bool { return p.header.Type == format.DictionaryPage }

// Size returns the page's bytes before compression.
func (p *Page) Size() int { return int(p.header.UncompressedPageSize) }

// Refuse returns the error for a page that cannot be read.
func (p *Page) Refuse(cause error) error {
	return fmt.Errorf("column %q: the page at byte %d cannot be read: %w", p.leaf.Path(), p.offset, cause)
}

// Reader gives the pages of one chunk in order.
type Reader struct {
	file      io.ReaderAt
	leaf      *footer.Node
	codec     format.CompressionCodec
	readBytes int64

	offset int64 // of the next page
	// chunkEnd only sizes reads, since some old writers understate it.
	chunkEnd, dataEnd int64
	values            int64  // those still to come
	buffered          []byte // from offset on; pages keep it alive
}

// NewReader returns a reader that reads about readBytes at a time, and never past dataEnd.
func NewReader(file io.ReaderAt, dataEnd int64, leaf *footer.Node, chunk *footer.Chunk, readBytes int) (*Reader, error) {
	at := chunk.Pages
	r := &Reader{file: file, leaf: leaf, codec: at.Codec, readBytes: int64(readBytes), offset: at.DataOffset, dataEnd: dataEnd, values: at.Values}
	if at.DictionaryOffset > 0 && (at.DictionaryOffset < r.offset || r.offset == 0) {
		r.offset = at.DictionaryOffset
	}
	r.chunkEnd = r.offset + min(max(0, at.Bytes), dataEnd)
	switch {
	case chunk.Encryption.Valid:
		return nil, fmt.Errorf("column %q is encrypted, which is not supported", leaf.Path())
	case chunk.OtherFile != "":
		return nil, fmt.Errorf("column %q is in another file, %s; leave summary files such as _metadata out of `path`", leaf.Path(), chunk.OtherFile)
	case r.offset < int64(len(footer.Magic)) || r.offset >= dataEnd:
		return nil, fmt.Errorf("the footer puts column %q outside the file", leaf.Path())
	}
	return r, nil
}

// HasMore reports whether values remain.
func (r *Reader) HasMore() bool { return r.values > 0 }

// Next returns the next page. There must be more.
func (r *Reader) Next() (*Page, error) {
	for {
		p := &Page{leaf: r.leaf, offset: r.offset, codec: r.codec}
		if err := r.read(p); err != nil {
			return nil, p.Refuse(err)
		}
		switch h := &p.header; {
		case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
			p.Count = int(h.DictionaryPageHeader.V.NumValues)
		case h.Type == format.DataPage && h.DataPageHeader.Valid:
			p.Count = int(h.DataPageHeader.V.NumValues)
		case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
			p.Count = int(h.DataPageHeaderV2.V.NumValues)
		case h.Type == format.IndexPage:
			continue
		default:
			return nil, p.Refuse(errors.New("it is of an unknown type"))
		}
		if p.Count < 0 || p.Count > mostValues {
			return nil, p.Refuse(fmt.Errorf("it claims %d values, and the limit is %d", p.Count, mostValues))
		}
		if p.IsDictionary() {
			return p, nil
		}
		if r.values -= int64(p.Count); r.values < 0 {
			return nil, p.Refuse(errors.New("it has more values than the footer says"))
		}
		if err := p.countRows(); err != nil {
			return nil, p.Refuse(err)
		}
		return p, nil
	}
}

func (r *Reader) read(p *Page) error {
	headerBytes, err := compact.Decode(r.buffered, &p.header)
	for errors.Is(err, compact.ErrShort) && len(r.buffered) < mostHeaderBytes && r.offset+int64(len(r.buffered)) < r.dataEnd {
		if err := r.fill(min(2*int64(len(r.buffered))+64, r.dataEnd-r.offset)); err != nil {
			return err
		}
		headerBytes, err = compact.Decode(r.buffered, &p.header)
	}
	if err != nil {
		return err
	}
	for _, size := range []int32{p.header.CompressedPageSize, p.header.UncompressedPageSize} {
		if size < 0 || size > MostBytes {
			return fmt.Errorf("it claims %d bytes, and the limit is %d MiB", size, MostBytes>>20)
		}
	}
	size := int64(headerBytes) + int64(p.header.CompressedPageSize)
	if err := r.fill(size); err != nil {
		return err
	}
	p.body, r.buffered, r.offset = r.buffered[headerBytes:size], r.buffered[size:], r.offset+size
	return nil
}

// fill buffers at least size bytes.
func (r *Reader) fill(size int64) error {
	had := len(r.buffered)
	if size <= int64(had) {
		return nil
	}
	if size > r.dataEnd-r.offset {
		return errPastTheEnd
	}
	size = max(size, min(int64(had)+r.readBytes, min(r.chunkEnd, r.dataEnd)-r.offset))
	buffer := make([]byte, size, size+padding)
	copy(buffer, r.buffered)
	if n, err := r.file.ReadAt(buffer[had:], r.offset+int64(had)); had+n < len(buffer) {
		if errors.Is(err, io.EOF) {
			return errPastTheEnd
		}
		return err
	}
	r.buffered = buffer
	return nil
}
