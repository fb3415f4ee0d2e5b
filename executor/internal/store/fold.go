package store

import (
	"slices"

	"tridentctl/executor/internal/store/sstable"
)

// shardFolder folds a table's parts into a file, a shard at a time.
type shardFolder struct {
	merger  Merger
	builder *sstable.Builder
	limit   int64 // of the bytes of parts that it holds at once
	partBuffer
}

// partBuffer holds parts that were read from the log.
type partBuffer struct {
	data  []byte
	parts [][]byte
}

func (b *partBuffer) read(parts []part) (err error) {
	b.data, b.parts = slices.Grow(b.data[:0], int(lengthOf(parts))), b.parts[:0]
	for _, p := range parts {
		start := len(b.data)
		b.data, err = p.appendTo(b.data)
		if err != nil {
			return err
		}
		b.parts = append(b.parts, slices.Clip(b.data[start:]))
	}
	return nil
}

func lengthOf(parts []part) (size int64) {
	for _, p := range parts {
		size += p.length
	}
	return size
}

// foldLogged reads parts and folds them. It returns the shard's runs, old and new.
func (f *shardFolder) foldLogged(shard int, runs []*sstable.Run, parts []part) (_ []*sstable.Run, err error) {
	for len(parts) > 0 {
		n, size := 1, parts[0].length
		for ; n < len(parts) && size+parts[n].length <= f.limit; n++ {
			size += parts[n].length
		}
		if err := f.read(parts[:n]); err != nil {
			return nil, err
		}
		runs, err = f.fold(shard, runs, f.parts, false)
		if err != nil {
			return nil, err
		}
		parts = parts[n:]
	}
	return runs, nil
}

// foldWhole folds the parts of a snapshot of the whole table, in place of its older runs.
func (f *shardFolder) foldWhole(parts [][]byte) error {
	byShard := make([][][]byte, f.merger.Shards())
	for _, data := range parts {
		shards, err := shardsOf(f.merger, data)
		if err != nil {
			return err
		}
		for shard := shards.first; shard < shards.end; shard++ {
			byShard[shard] = append(byShard[shard], data)
		}
	}
	for shard, parts := range byShard {
		if _, err := f.fold(shard, nil, parts, true); err != nil {
			return err
		}
	}
	return nil
}

func (f *shardFolder) fold(shard int, older []*sstable.Run, parts [][]byte, isBase bool) ([]*sstable.Run, error) {
	run, err := f.builder.AddRun(shard, func(out *sstable.Writer) error {
		if isBase {
			out.SetBase()
		}
		if len(parts) == 0 {
			return nil
		}
		return f.merger.Fold(shard, older, parts, out)
	})
	switch {
	case run == nil:
		return older, err
	case run.Base:
		older = nil
	}
	return append(slices.Clip(older), run), err
}

// foldTable writes a file for what a sealed table has in the log, or returns nil if that is nothing.
func (s *Store) foldTable(t *sealedTable) (*openFile, error) {
	if t.isRewritten() {
		return s.rewriteTable(t)
	}
	if !slices.ContainsFunc(t.tail, func(parts []part) bool { return len(parts) > 0 }) {
		return nil, nil
	}
	if t.merger == nil {
		return s.writeSorted(partsFile, nil, func(builder *sstable.Builder) error { return copyParts(builder, t.tail[0]) })
	}
	return s.writeSorted(sortedFile, nil, func(builder *sstable.Builder) error {
		f := shardFolder{merger: t.merger, builder: builder, limit: s.scratch.foldBytes}
		if t.hasWhole {
			return f.foldWhole(t.whole)
		}
		return f.foldTail(t.tableView, s.options.FoldWorkers, s.options.SharedFoldBytes)
	})
}

// copyParts writes a run that has a block for each part.
func copyParts(builder *sstable.Builder, parts []part) error {
	_, err := builder.AddRun(0, func(out *sstable.Writer) (err error) {
		var data []byte
		for _, p := range parts {
			data, err = p.appendTo(data[:0])
			if err != nil {
				return err
			}
			if err := out.AddRange(0, 0, 1, data); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}
