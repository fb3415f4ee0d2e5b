package sstable

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"tridentctl/executor/internal/store/vfs"
)

const (
	// BlockBytes is a good size for a block that is looked up by key.
	BlockBytes = 1 << 10

	maxBlockBytes    = 1<<31 - 1
	maxPageKeys      = 1 << 15
	writeBufferBytes = 128 << 10
)

var errOutOfOrder = errors.New("the blocks of a run are not in order of sort key")

// Builder writes a file, one run after another. It must not be used after an error.
type Builder struct {
	file   *File // whose Size counts what is in buffer too
	buffer []byte
	writer Writer
}

// NewBuilder starts a sorted file in an empty one, which stays the caller's until Finish has succeeded.
func NewBuilder(file vfs.File, path string, salt Salt, cache *Cache) *Builder {
	b := &Builder{file: newFile(file, path, salt, cache), buffer: append([]byte(magic), salt[:]...)}
	b.file.Size, b.writer.builder = int64(headerSize), b
	return b
}

// AddRun calls write to fill a run, which can be read by the next call for its shard and after
// Finish. A run that is given nothing at all is left out, and nil is returned for it.
func (b *Builder) AddRun(shard int, write func(*Writer) error) (*Run, error) {
	if runs := b.file.Runs; len(runs) > 0 && runs[len(runs)-1].Shard == shard {
		if err := b.flush(); err != nil {
			return nil, err
		}
	}
	w, start := &b.writer, b.file.Size
	w.run, w.pages.rows = &Run{Shard: shard, file: b.file}, w.pages.rows[:0]
	if err := write(w); err != nil {
		return nil, err
	}
	if b.file.Size == start && len(w.run.Note) == 0 && !w.run.Base {
		return nil, nil
	}
	if err := w.endPage(); err != nil {
		return nil, err
	}
	var err error
	w.run.index, err = b.put(w.pages.encode(w.scratch[:0]))
	if err != nil {
		return nil, err
	}
	w.run.Bytes, b.file.Runs = b.file.Size-start, append(b.file.Runs, w.run)
	return w.run, nil
}

// Finish writes the directory, and returns the file open for reading. It does not sync it.
func (b *Builder) Finish() (*File, error) {
	directory, err := b.put(b.file.encodeDirectory())
	if err != nil {
		return nil, err
	}
	b.buffer, b.file.Size = le.AppendUint64(b.buffer, uint64(directory.offset)), b.file.Size+trailerSize
	b.file.keepIfSmall()
	return b.file, b.flush()
}

// put appends data and its checksum.
func (b *Builder) put(data []byte) (extent, error) {
	e := extent{b.file.Size, int64(len(data) + crc32.Size)}
	b.buffer = le.AppendUint32(append(b.buffer, data...), b.file.checksum(data, e.offset))
	b.file.Size = e.end()
	if len(b.buffer) < writeBufferBytes {
		return e, nil
	}
	return e, b.flush()
}

func (b *Builder) flush() error {
	_, err := b.file.file.WriteAt(b.buffer, b.file.Size-int64(len(b.buffer)))
	b.buffer = b.buffer[:0]
	return err
}

// Writer fills one run. It keeps none of the slices that it is given.
type Writer struct {
	builder     *Builder
	draft       *Draft // in place of builder
	run         *Run
	pages, page index
	keys        []uint64 // of the page
	unfiltered  bool     // the page has a block whose keys are not known
	scratch     []byte
}

// Add appends a block, given the sort key of each of its entries. There must be at least
// one, and they must not fall, within a block or from one to the next.
func (w *Writer) Add(keys []uint64, data []byte) error {
	if w.draft != nil {
		return w.draft.add(draftBlock{entries: len(keys)}, keys, data)
	}
	if !slices.IsSorted(keys) {
		return errOutOfOrder
	}
	w.keys = append(w.keys, keys...)
	return w.add(keys[0], keys[len(keys)-1], len(keys), data)
}

// AddRange appends a block that Find visits for any key from first to last.
func (w *Writer) AddRange(first, last uint64, entries int, data []byte) error {
	if w.draft != nil {
		return w.draft.add(draftBlock{first: first, last: last, entries: entries, isRange: true}, nil, data)
	}
	w.unfiltered = true
	return w.add(first, last, entries, data)
}

// SetNote stores a few bytes with the run, which are in memory whenever its file is open.
func (w *Writer) SetNote(note []byte) { w.run.Note = bytes.Clone(note) }

// SetBase makes the run void all older ones of its shard.
func (w *Writer) SetBase() { w.run.Base = true }

func (w *Writer) add(first, last uint64, entries int, data []byte) error {
	if first < w.run.Last || last < first {
		return errOutOfOrder
	}
	if len(data) > maxBlockBytes {
		return tooLarge(data)
	}
	if w.pages.len() == 0 && w.page.len() == 0 {
		w.run.First = first
	}
	w.run.Last, w.run.Entries = last, w.run.Entries+int64(entries)
	e, err := w.builder.put(data)
	w.page.rows = appendRow(w.page.rows, first, last, e, entries)
	if err != nil || w.page.len() < pageBlocks && len(w.keys) < maxPageKeys {
		return err
	}
	return w.endPage()
}

func tooLarge(data []byte) error {
	return fmt.Errorf("a stored value of %d bytes is over the limit of 2 GiB", len(data))
}

func (w *Writer) endPage() error {
	if w.page.len() == 0 {
		return nil
	}
	if w.unfiltered {
		w.keys = w.keys[:0]
	}
	w.page.filter = w.page.filter.build(w.keys)
	w.scratch = w.page.encode(w.scratch[:0])
	e, err := w.builder.put(w.scratch)
	w.pages.rows = appendRow(w.pages.rows, w.page.first(0), w.run.Last, e, w.page.len())
	w.page.rows, w.keys, w.unfiltered = w.page.rows[:0], w.keys[:0], false
	return err
}
