package folder

import (
	"cmp"
	"io"
	"iter"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"tridentctl/plugins"
)

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// streamCompressions are for the formats that do not compress by themselves.
var streamCompressions = map[string]*struct {
	extension string
	pool      sync.Pool
}{
	"gzip": {".gz", sync.Pool{New: func() any { return gzip.NewWriter(nil) }}},
	"zstd": {".zst", sync.Pool{New: func() any {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // The options are valid.
		return w
	}}},
}

// extension returns that of the parts.
func (s *Sink) extension() string {
	if c := streamCompressions[s.compression]; c != nil && s.output.IsStream() {
		return s.output.Extension() + c.extension
	}
	return s.output.Extension()
}

// writeFile writes a part.
func (s *Sink) writeFile(w io.Writer, blocks iter.Seq[[]byte], bufferBytes int) error {
	options := plugins.FileOptions{Compression: s.compression, BufferBytes: bufferBytes}
	c := streamCompressions[s.compression]
	if c == nil || !s.output.IsStream() {
		return s.output.WriteFile(w, blocks, options)
	}
	compressed := c.pool.Get().(compressor)
	defer c.pool.Put(compressed)
	compressed.Reset(w)
	return cmp.Or(s.output.WriteFile(compressed, blocks, options), compressed.Close())
}
