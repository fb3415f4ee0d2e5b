package spill

// A block is records one after another, each as:
//
//	uvarint  its prefix, less the one before, or less the block's first
//	uvarint  the length of its key
//	uvarint  the length of its value
//	bytes    the key, then the value

import (
	"encoding/binary"
	"errors"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/tuple"
)

// A lookup reads and searches a whole block, and a scan pays for each block that it starts.
const (
	hashedBlockBytes  = 2 * sstable.BlockBytes
	scannedBlockBytes = 8 * sstable.BlockBytes
)

// writer cuts records, which come in order, into blocks.
type writer struct {
	out        *sstable.Writer
	isLookedUp bool // the run has a hashed section

	prefixes []uint64
	data     []byte
}

// writeRun fills a run with the records that write gives.
func writeRun(out *sstable.Writer, isLookedUp bool, write func(add Visitor) error) error {
	w := writer{out: out, isLookedUp: isLookedUp}
	if err := write(w.add); err != nil {
		return err
	}
	return w.endBlock()
}

func (w *writer) isHashed(prefix uint64) bool { return w.isLookedUp && prefix <= LastHashed }

func (w *writer) add(r Record) error {
	if len(w.prefixes) > 0 && w.isFullFor(r.Prefix) {
		if err := w.endBlock(); err != nil {
			return err
		}
	}
	var step uint64
	if len(w.prefixes) > 0 {
		step = r.Prefix - w.prefixes[len(w.prefixes)-1]
	}
	w.prefixes = append(w.prefixes, r.Prefix)
	w.data = binary.AppendUvarint(binary.AppendUvarint(w.data, step), uint64(len(r.Key)))
	w.data = append(append(binary.AppendUvarint(w.data, uint64(len(r.Value))), r.Key...), r.Value...)
	return nil
}

func (w *writer) isFullFor(prefix uint64) bool {
	if w.isHashed(w.prefixes[0]) {
		return len(w.data) >= hashedBlockBytes || !w.isHashed(prefix)
	}
	return len(w.data) >= scannedBlockBytes
}

func (w *writer) endBlock() error {
	prefixes, data := w.prefixes, w.data
	w.prefixes, w.data = prefixes[:0], data[:0]
	switch {
	case len(prefixes) == 0:
		return nil
	case w.isHashed(prefixes[0]):
		return w.out.Add(prefixes, data)
	}
	return w.out.AddRange(prefixes[0], prefixes[len(prefixes)-1], len(prefixes), data)
}

// blockReader takes the records off a block.
type blockReader struct {
	sstable.Block
	prefix uint64 // of the last record
}

func newBlockReader(b sstable.Block) blockReader { return blockReader{b, b.First} }

// read needs some Data to be left.
func (b *blockReader) read(r *Record) error {
	var head [3]uint64
	for i := range head {
		x, size := binary.Uvarint(b.Data)
		if size <= 0 {
			return b.Damaged(tuple.ErrMalformed)
		}
		head[i], b.Data = x, b.Data[size:]
	}
	step, key, value, left := head[0], head[1], head[2], uint64(len(b.Data))
	if step > b.Last-b.prefix || key > left || value > left-key {
		return b.Damaged(tuple.ErrMalformed)
	}
	b.prefix += step
	r.Prefix, r.Key, r.Value, b.Data = b.prefix, b.Data[:key], b.Data[key:key+value], b.Data[key+value:]
	return nil
}

// locate adds the block's file and offset to a visitor's error, if that is about the record.
func (b *blockReader) locate(err error) error {
	if errors.Is(err, tuple.ErrMalformed) {
		return b.Damaged(err)
	}
	return err
}
