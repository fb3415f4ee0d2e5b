package folder

import (
	"cmp"
	"io"
	"iter"
	"runtime"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"

	"tridentctl/plugins"
)

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// coreBytes is about the memory that each core takes to compress one part.
const coreBytes = 5 << 20

// streamCompressions are for the formats that do not compress by themselves. Their options are all valid.
var streamCompressions = map[string]*struct {
	extension string
	pool      sync.Pool // of compressors that use one core
	parallel  func(cores int, w io.Writer) io.WriteCloser
}{
	"gzip": {".gz", sync.Pool{New: func() any { return gzip.NewWriter(nil) }}, func(cores int, w io.Writer) io.WriteCloser {
		compressed := pgzip.NewWriter(w)
		_ = compressed.SetConcurrency(1<<20, cores)
		return compressed
	}},
	"zstd": {".zst", sync.Pool{New: func() any {
		compressed, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return compressed
	}}, func(cores int, w io.Writer) io.WriteCloser {
		compressed, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(cores), zstd.WithConcurrentBlocks(true), zstd.WithWindowSize(512<<10))
		return compressed
	}},
}

// extension returns that of the parts.
func (s *Sink) extension() string {
	if c := streamCompressions[s.compression]; c != nil && s.output.IsStream() {
		return s.output.Extension() + c.extension
	}
	return s.output.Extension()
}

// writeFile writes a part. A large one is compressed on as many cores as its memory allows.
func (s *Sink) writeFile(w io.Writer, blocks iter.Seq[[]byte], bufferBytes int, isLarge bool) error {
	options := plugins.FileOptions{Compression: s.compression, BufferBytes: bufferBytes}
	c := streamCompressions[s.compression]
	if c == nil || !s.output.IsStream() {
		return s.output.WriteFile(w, blocks, options)
	}
	if cores := min(runtime.GOMAXPROCS(0), bufferBytes/coreBytes); isLarge && cores > 1 {
		compressed := c.parallel(cores, w)
		return cmp.Or(s.output.WriteFile(compressed, blocks, options), compressed.Close())
	}
	compressed := c.pool.Get().(compressor)
	defer c.pool.Put(compressed)
	compressed.Reset(w)
	return cmp.Or(s.output.WriteFile(compressed, blocks, options), compressed.Close())
}
