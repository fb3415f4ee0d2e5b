package page

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errWrongSize = errors.New("its size is not the one in its header")

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true)) // The options are valid.
	return d
})

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// decompressors fill dst, and return how much they gave.
var decompressors = map[format.CompressionCodec]func(dst, src []byte) (int, error){
	format.Snappy: func(dst, src []byte) (int, error) {
		size, err := s2.DecodedLen(src)
		if err == nil && size == len(dst) {
			_, err = s2.Decode(dst, src)
		}
		return size, err
	},
	format.Zstd: func(dst, src []byte) (int, error) {
		plain, err := zstdDecoder().DecodeAll(src, dst[:0])
		if len(plain) > 0 && &plain[0] != &dst[0] {
			copy(dst, plain)
		}
		return len(plain), err
	},
	format.Gzip: func(dst, src []byte) (int, error) {
		r := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(r)
		if err := r.Reset(bytes.NewReader(src)); err != nil {
			return 0, err
		}
		return readWhole(r, dst)
	},
	format.Brotli: func(dst, src []byte) (int, error) { return readWhole(brotli.NewReader(bytes.NewReader(src)), dst) },
	format.Lz4Raw: func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) },
	format.Lz4: func(dst, src []byte) (int, error) {
		if decompressHadoopLZ4(dst, src) {
			return len(dst), nil
		}
		return lz4.UncompressBlock(src, dst) // as some writers understood this codec
	},
}

func (c *Content) decompress(codec format.CompressionCodec, src []byte, size int) ([]byte, error) {
	decompress := decompressors[codec]
	switch {
	case codec == format.Uncompressed:
		return src, nil
	case decompress == nil:
		return nil, fmt.Errorf("it is compressed with %s, which is not supported", codec)
	case size <= 0:
		return nil, nil
	}
	c.plain = resize(c.plain, size)
	switch n, err := decompress(c.plain, src); {
	case err != nil:
		return nil, errors.New("decompressing it: " + err.Error()) // so that no caller takes it for the end of a file
	case n != size:
		return nil, errWrongSize
	default:
		return c.plain, nil
	}
}

// readWhole goes on to the end of the stream, where its checksum is.
func readWhole(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(more), err
}

// decompressHadoopLZ4 reads blocks that each follow their two sizes, and reports whether src is such.
func decompressHadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		plain, packed := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; plain > len(dst) || packed > len(src) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:packed], dst[:plain]); err != nil || n != plain {
			return false
		}
		dst, src = dst[plain:], src[packed:]
	}
	return len(dst) == 0 && len(src) == 0
}
