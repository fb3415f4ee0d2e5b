// Package sstable reads and writes sorted files. A file holds sorted runs, and a run is
// opaque blocks that each cover a range of a 64-bit sort key, with an index and a Bloom
// filter. docs/internals/store-format.md has the layout.
package sstable

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/vfs"
)

const (
	magic       = "TRIDENTR"
	headerSize  = len(magic) + len(Salt{})
	trailerSize = 8 // the offset of the directory
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Salt is random for each file. It seeds the checksums, so that another file's bytes
// cannot pass for this one's.
type Salt [8]byte

// File is an open sorted file. It and its runs may be read from any goroutine.
type File struct {
	// Runs has the runs in the order of writing. Of two of one shard, the later is newer.
	Runs []*Run
	Size int64

	file  vfs.File
	path  string
	seed  uint32
	cache *Cache

	outlivesClose atomic.Bool
	// contents is set for a small file that is complete. It reads the file once.
	contents func() ([]byte, error)
}

// extent is where a checksummed chunk lies. Its length includes the checksum.
type extent struct{ offset, length int64 }

func (e extent) end() int64 { return e.offset + e.length }

func newFile(file vfs.File, path string, salt Salt, cache *Cache) *File {
	return &File{file: file, path: path, seed: crc32.Checksum(salt[:], castagnoli), cache: cache}
}

// Open reads the directory of a file of the given size. If it succeeds, the File owns file.
func Open(file vfs.File, path string, salt Salt, size int64, cache *Cache) (*File, error) {
	f := newFile(file, path, salt, cache)
	f.Size = size
	header, err := f.read(nil, extent{0, int64(headerSize)})
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(header, append([]byte(magic), salt[:]...)) {
		return nil, corrupt.At(path, 0, "the file header is damaged, or the file is from another store")
	}
	end := size - trailerSize
	trailer, err := f.read(nil, extent{end, trailerSize})
	if err != nil {
		return nil, err
	}
	start := int64(le.Uint64(trailer))
	if start < int64(headerSize) || start > end || end-start > maxDirectoryBytes {
		return nil, corrupt.At(path, end, "the offset of the directory is damaged")
	}
	directory, err := f.readChunk(extent{start, end - start}, "the directory")
	if err != nil {
		return nil, err
	}
	if !f.decodeDirectory(directory) {
		return nil, corrupt.At(path, start, "the directory is malformed")
	}
	f.keepIfSmall()
	return f, nil
}

// smallFileBytes is the most that is kept in memory. The runs of such a file are so short that
// each would cost three system calls for a few keys.
const smallFileBytes = 32 << 10

func (f *File) keepIfSmall() {
	if f.Size <= smallFileBytes {
		f.contents = sync.OnceValues(func() ([]byte, error) { return f.readFile(nil, extent{0, f.Size}) })
	}
}

// Close closes the file. Its runs must not be read afterwards, except after KeepAttachments.
func (f *File) Close() error {
	f.cache.forget(f)
	if f.outlivesClose.Load() {
		runtime.AddCleanup(f, func(file vfs.File) { _ = file.Close() }, f.file) // it is only read by now
		return nil
	}
	return f.file.Close()
}

// Verify checks every byte of the file that Open did not.
func (f *File) Verify() error {
	for _, run := range f.Runs {
		if err := run.Each(func(Block) error { return nil }); err != nil {
			return err
		}
		if err := run.verifyAttachments(); err != nil {
			return err
		}
	}
	return nil
}

// read reads an extent into buffer, which it may grow.
func (f *File) read(buffer []byte, e extent) ([]byte, error) {
	if f.contents == nil || e.offset < 0 || e.end() > f.Size {
		return f.readFile(buffer, e)
	}
	contents, err := f.contents()
	if err != nil {
		return nil, err
	}
	return append(buffer[:0], contents[e.offset:e.end()]...), nil
}

func (f *File) readFile(buffer []byte, e extent) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], int(e.length))[:e.length]
	n, err := f.file.ReadAt(buffer, e.offset)
	switch {
	case n == len(buffer):
		return buffer, nil
	case errors.Is(err, io.EOF):
		return nil, corrupt.At(f.path, e.offset+int64(n), "the file is cut short")
	}
	return nil, err
}

// checksum depends on the offset, so a chunk in the wrong place fails it.
func (f *File) checksum(data []byte, offset int64) uint32 {
	return crc32.Update(f.seed^uint32(offset)^uint32(offset>>32), castagnoli, data)
}

// check returns a chunk without its checksum.
func (f *File) check(chunk []byte, offset int64, what string) ([]byte, error) {
	end := len(chunk) - crc32.Size
	if end < 0 || le.Uint32(chunk[end:]) != f.checksum(chunk[:end], offset) {
		return nil, corrupt.At(f.path, offset, what+" fails its checksum")
	}
	return chunk[:end:end], nil
}

func (f *File) readChunk(e extent, what string) ([]byte, error) {
	chunk, err := f.read(nil, e)
	if err != nil {
		return nil, err
	}
	return f.check(chunk, e.offset, what)
}
