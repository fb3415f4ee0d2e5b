package sstable

import (
	"math"

	"tridentctl/executor/internal/store/corrupt"
)

// Run is a sequence of blocks in order of sort key. Equal keys may span blocks.
type Run struct {
	Shard       int
	Base        bool   // the shard's older runs are void
	Entries     int64  // of all blocks
	Bytes       int64  // in the file
	First, Last uint64 // sort keys, if it has blocks
	Note        []byte // what the writer stored beside the blocks

	file  *File
	index extent
}

// Block is one block of a run. Its Data is lent until the next block is read.
type Block struct {
	First, Last uint64
	Entries     int
	Data        []byte
	Offset      int64 // in the file

	file *File
}

// Damaged returns the error for a block that cannot be decoded, or nil if cause is nil.
func (b Block) Damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return corrupt.At(b.file.path, b.Offset, "a block cannot be read: "+cause.Error())
}

// Damaged returns the error for a note that cannot be decoded, or nil if cause is nil.
func (r *Run) Damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return corrupt.At(r.file.path, r.start(), "a run cannot be read: "+cause.Error())
}

// Each visits every block in order.
func (r *Run) Each(visit func(Block) error) error {
	c := r.Scan(0, math.MaxUint64)
	for c.Next() {
		if err := visit(c.Block()); err != nil {
			return err
		}
	}
	return c.Err()
}

// block checks block i of a page, given bytes of the file from offset start on that include it.
func (f *File) block(page rows, i int, data []byte, start int64) (Block, error) {
	e := page.extent(i)
	data, err := f.check(data[e.offset-start:e.end()-start], e.offset, "a block")
	return Block{page.first(i), page.last(i), page.entries(i), data, e.offset, f}, err
}

// HasBlocks reports whether the run has any.
func (r *Run) HasBlocks() bool { return r.Bytes > r.index.length }
