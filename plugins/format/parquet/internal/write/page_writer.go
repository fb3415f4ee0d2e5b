package write

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/format/parquet/internal/compact"
)

var codecs = map[string]format.CompressionCodec{"": format.Zstd, "zstd": format.Zstd, "snappy": format.Snappy, "gzip": format.Gzip, "none": format.Uncompressed}

// pageWriter is the compressors and the memory with which one page at a time is encoded.
type pageWriter struct {
	codec format.CompressionCodec
	zstd  *zstd.Encoder
	gzip  *gzip.Writer

	body, encoded, compressed []byte
	indices                   []int32
}

var pageWriters = sync.Pool{New: func() any { return new(pageWriter) }}

func newPageWriter(codec format.CompressionCodec) *pageWriter {
	w := pageWriters.Get().(*pageWriter)
	switch w.codec = codec; {
	case w.codec == format.Zstd && w.zstd == nil:
		w.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), // The options are valid.
			zstd.WithWindowSize(mostPageBytes), zstd.WithEncoderCRC(false))
	case w.codec == format.Gzip && w.gzip == nil:
		w.gzip = gzip.NewWriter(nil)
	}
	return w
}

func (w *pageWriter) free() { pageWriters.Put(w) }

func (w *pageWriter) appendLevels(dst, levels []byte, highest byte) (_ []byte, err error) {
	if highest == 0 {
		return dst, nil
	}
	if bytes.Count(levels, levels[:1]) == len(levels) { // One run lets readers skip the levels.
		w.encoded = append(binary.AppendUvarint(w.encoded[:0], uint64(len(levels))<<1), levels[0])
	} else {
		w.encoded, err = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(w.encoded, levels)
	}
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(w.encoded))), w.encoded...), err
}

// encode returns a page with its header, and the size that it would have without compression.
func (w *pageWriter) encode(header format.PageHeader, body []byte) (page []byte, plainBytes int, err error) {
	if len(body) > math.MaxInt32/2 {
		return nil, 0, errors.New("one field has more than 1 GiB in a page; lower batch.max_bytes")
	}
	compressed, err := w.compress(body)
	if err != nil {
		return nil, 0, err
	}
	header.UncompressedPageSize, header.CompressedPageSize, header.CRC = int32(len(body)), int32(len(compressed)), int32(crc32.ChecksumIEEE(compressed))
	w.encoded, err = compact.Append(w.encoded[:0], &header)
	return slices.Concat(w.encoded, compressed), len(w.encoded) + len(body), err
}

func (w *pageWriter) compress(body []byte) (_ []byte, err error) {
	switch w.codec {
	case format.Zstd:
		w.compressed = w.zstd.EncodeAll(body, w.compressed[:0])
	case format.Snappy:
		w.compressed = s2.EncodeSnappy(w.compressed[:cap(w.compressed)], body)
	case format.Gzip:
		out := bytes.NewBuffer(w.compressed[:0])
		w.gzip.Reset(out)
		_, err = w.gzip.Write(body)
		err = errors.Join(err, w.gzip.Close())
		w.compressed = out.Bytes()
	default:
		return body, nil
	}
	return w.compressed, err
}
