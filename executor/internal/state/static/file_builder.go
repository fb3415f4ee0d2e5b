package static

import (
	"context"
	"fmt"
	"runtime"

	"tridentctl/executor/internal/extsort"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

const (
	// cacheShare divides the share of all tables, to give one file's cache of indexes and filters.
	cacheShare = 2
	// filterBytes is about what those take for each row.
	filterBytes = 4
	signBit     = 1 << 63
)

// entrySchema is a row's hash, with its sign bit flipped so that it sorts, and its encoded values.
var entrySchema = tuple.Schema{{Name: "hash", Type: tuple.Int}, {Name: "values", Type: tuple.String}}

// fileBuilder makes a fileTable.
type fileBuilder struct {
	table   *fileTable
	rows    *extsort.Sorter // which has no order, and so only keeps them
	entries *extsort.Sorter
}

func newFileBuilder(schema tuple.Schema, keyWidth int, sorts *memory.Share) *fileBuilder {
	return &fileBuilder{
		table:   &fileTable{schema: schema, keyWidth: keyWidth},
		rows:    extsort.New(schema, extsort.Order{}, extsort.NoLimit, sorts),
		entries: extsort.New(entrySchema, extsort.ByKey(1), extsort.NoLimit, sorts),
	}
}

func (b *fileBuilder) add(in *tuple.Chunk) error { return b.rows.Add(in) }

func (b *fileBuilder) close() {
	b.rows.Close()
	b.entries.Close()
}

func (b *fileBuilder) finish(ctx context.Context, mostCacheBytes int64) (*fileTable, error) {
	t, file := b.table, vfs.NewTemp(0).Unnamed()
	closeFile := func(file vfs.File) { _ = file.Close() } // its contents are not wanted
	t.heldBytes = min(mostCacheBytes, filterBytes*int64(b.rows.Added()))
	builder := sstable.NewBuilder(file, "a temporary file", sstable.Salt{}, sstable.NewCache(t.heldBytes))
	var err error
	t.inOrder, err = builder.AddRun(0, func(out *sstable.Writer) error { return b.writeInOrder(ctx, out) })
	if err == nil {
		t.byHash, err = builder.AddRun(0, func(out *sstable.Writer) error { return b.writeByHash(ctx, out) })
	}
	if err == nil {
		_, err = builder.Finish()
	}
	if err != nil {
		closeFile(file)
		return nil, fmt.Errorf("copying the table to the temporary folder, since it is too large for memory: %w", err)
	}
	runtime.AddCleanup(t, closeFile, file)
	return t, nil
}

// writeInOrder also gives the rows to the sorter of entries.
func (b *fileBuilder) writeInOrder(ctx context.Context, out *sstable.Writer) error {
	defer b.rows.Close()
	if err := b.rows.Finish(ctx); err != nil {
		return err
	}
	var keys hashtable.Keys
	var block []byte
	entries := tuple.NewChunk(entrySchema)
	return b.rows.Each(ctx, func(rows *tuple.Chunk) error {
		keys.Reset()
		keys.Append(rows.Columns[:b.table.keyWidth], rows.Len)
		entries.Reset()
		block, entries.Len = block[:0], rows.Len
		for row := range rows.Len {
			start := len(block)
			block = rows.EncodeRow(block, row)
			entries.Columns[0].AppendInt(int64(keys.Hash(row) ^ signBit))
			entries.Columns[1].AppendText(block[start:])
		}
		if err := b.entries.Add(entries); err != nil {
			return err
		}
		return out.AddRange(0, 0, rows.Len, block)
	})
}

func (b *fileBuilder) writeByHash(ctx context.Context, out *sstable.Writer) error {
	if err := b.entries.Finish(ctx); err != nil {
		return err
	}
	var hashes []uint64
	var block []byte
	err := b.entries.Each(ctx, func(entries *tuple.Chunk) error {
		for row, signed := range entries.Columns[0].Ints {
			if len(block) >= sstable.BlockBytes {
				if err := out.Add(hashes, block); err != nil {
					return err
				}
				hashes, block = hashes[:0], block[:0]
			}
			hash := uint64(signed) ^ signBit
			hashes, block = append(hashes, hash), appendEntry(block, hash, entries.Columns[1].Text(row))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return out.Add(hashes, block)
}
