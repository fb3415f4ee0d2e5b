package replication

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
)

const (
	blockBytes = 256 << 10
	// memoryBytes is how much of a transaction is held in memory. The rest goes to a temporary file.
	memoryBytes = 16 << 20
)

// transaction is the changes that one commit made to the wanted tables.
type transaction struct {
	commit      LSN        // where its commit record starts
	blocks      [][]*Block // for each table
	rows, bytes int
	spool       *spool // or nil
}

func newTransaction(tables int) *transaction { return &transaction{blocks: make([][]*Block, tables)} }

func (t *transaction) add(table int, c *Change) error {
	blocks := t.blocks[table]
	if len(blocks) == 0 || blocks[len(blocks)-1].size >= blockBytes {
		blocks = append(blocks, new(Block))
		t.blocks[table] = blocks
	}
	block := blocks[len(blocks)-1]
	block.data = c.appendTo(block.data)
	t.rows, t.bytes, block.size = t.rows+1, t.bytes+len(block.data)-block.size, len(block.data)
	if block.size < blockBytes || t.bytes <= memoryBytes {
		return nil
	}
	if err := t.spill(block); err != nil {
		// Not wrapped: a system call's error would pass for a fault of the network, and be retried.
		return fmt.Errorf("cannot keep a large transaction in a temporary file: %s; set TMPDIR to a folder with room", err.Error())
	}
	return nil
}

func (t *transaction) spill(block *Block) error {
	if t.spool == nil {
		file, err := os.CreateTemp("", "tridentctl-transaction-")
		if err != nil {
			return err
		}
		if err := os.Remove(file.Name()); err != nil { // so that not even a kill leaves it behind
			return errors.Join(err, file.Close())
		}
		t.spool = &spool{file: file}
	}
	block.spool, block.offset = t.spool, t.spool.size
	t.spool.blocks.Add(1)
	t.spool.size += int64(block.size)
	_, err := t.spool.file.Write(block.data)
	block.data = nil
	return err
}

func (t *transaction) release() { Batch{Blocks: t.blocks}.Release() }

// spool is a temporary file of blocks. It is closed when the last is released.
type spool struct {
	file   *os.File
	size   int64
	blocks atomic.Int64
}

// Block is a run of changes to one table, in memory or in a temporary file.
type Block struct {
	size   int
	data   []byte
	spool  *spool // if data is nil
	offset int64
}

// appendBlocks joins small blocks, so that many small transactions do not make as many pieces.
func appendBlocks(dst, blocks []*Block) []*Block {
	for _, block := range blocks {
		if last := len(dst) - 1; last >= 0 && dst[last].size+block.size < blockBytes {
			dst[last].data = append(dst[last].data, block.data...)
			dst[last].size += block.size
		} else {
			dst = append(dst, block)
		}
	}
	return dst
}

// Size returns the block's bytes.
func (b *Block) Size() int { return b.size }

// Each calls visit for each change, which is lent for the call.
func (b *Block) Each(visit func(*Change) error) error {
	data := b.data
	if b.spool != nil {
		data = make([]byte, b.size)
		if _, err := b.spool.file.ReadAt(data, b.offset); err != nil {
			return fmt.Errorf("reading back a large transaction: %w", err)
		}
	}
	var c Change
	for len(data) > 0 {
		data = c.read(data)
		if err := visit(&c); err != nil {
			return err
		}
	}
	return nil
}

// Release frees the block. It is called once.
func (b *Block) Release() {
	if b.spool == nil {
		return
	}
	if left := b.spool.blocks.Add(-1); left == 0 {
		_ = b.spool.file.Close() // nothing in it is needed any more
	}
}
