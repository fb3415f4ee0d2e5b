package store

import (
	"errors"
	"maps"
	"slices"

	"tridentctl/executor/internal/store/sstable"
)

// pairs merges a table of keys and values. A part or a block is a list of a key (8 bytes),
// a length (1) and a value, which is empty for a removal. The part "clear" empties the table.
type pairs struct{ NoExpiry }

const (
	pairsTable = "pairs"
	pairShards = 8
	clearPart  = "clear"
)

type contents map[uint64]string

func (c contents) load(data []byte) error {
	if string(data) == clearPart {
		clear(c)
		return nil
	}
	for len(data) > 0 {
		end := 9 + int(data[8])
		c[le.Uint64(data)], data = string(data[9:end]), data[end:]
	}
	return nil
}

func (c contents) loadRuns(runs []*sstable.Run) (err error) {
	for _, run := range runs {
		err = errors.Join(err, run.Each(func(b sstable.Block) error { return c.load(b.Data) }))
	}
	return err
}

func (c contents) dropRemoved() {
	maps.DeleteFunc(c, func(_ uint64, value string) bool { return value == "" })
}

func (c contents) encode(keys []uint64) (data []byte) {
	for _, key := range keys {
		data = append(append(le.AppendUint64(data, key), byte(len(c[key]))), c[key]...)
	}
	return data
}

func (c contents) parts() (parts [][]byte) {
	byShard := map[uint64][]uint64{}
	for key := range c {
		byShard[key%pairShards] = append(byShard[key%pairShards], key)
	}
	for _, keys := range byShard {
		parts = append(parts, c.encode(keys))
	}
	return parts
}

func (c contents) record() (record Record) {
	for _, part := range c.parts() {
		record = append(record, Section{PartKind, pairsTable, part})
	}
	return record
}

func (c contents) write(bottom bool, out *sstable.Writer) error {
	if bottom {
		c.dropRemoved()
	}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(c)), 16) {
		if err := out.Add(keys, c.encode(keys)); err != nil {
			return err
		}
	}
	return nil
}

func (pairs) Shards() int { return pairShards }

func (pairs) ShardOf(part []byte) (int, error) {
	if string(part) == clearPart {
		return EveryShard, nil
	}
	return int(part[0] % pairShards), nil
}

func (pairs) Fold(_ int, older []*sstable.Run, parts [][]byte, out *sstable.Writer) error {
	c := contents{}
	for _, part := range parts {
		if string(part) == clearPart {
			out.SetBase()
		}
		_ = c.load(part)
	}
	return c.write(len(older) == 0, out)
}

func (pairs) Merge(_ int, runs []*sstable.Run, bottom bool, out *sstable.Writer) error {
	if len(runs) > maxFanIn {
		return errors.New("too many runs at once")
	}
	c := contents{}
	if err := c.loadRuns(runs); err != nil {
		return err
	}
	return c.write(bottom, out)
}

func withPairs(foldBytes int64) Options {
	return Options{Merger: func(string) Merger { return pairs{} }, FoldBytes: foldBytes, FoldWorkers: 3, SharedFoldBytes: 2 * foldBytes, CacheBytes: 4 << 10}
}

// pairsIn reads a table in both ways that a snapshot offers.
func pairsIn(table *TableSnapshot) (contents, error) {
	all, again := contents{}, contents{}
	for shard := range pairShards {
		c := contents{}
		runs, err := table.AllRuns(shard)
		if err = errors.Join(err, again.loadRuns(runs), c.loadRuns(table.Runs(shard)), table.Parts(shard, c.load)); err != nil {
			return nil, err
		}
		maps.Copy(all, c)
	}
	all.dropRemoved()
	again.dropRemoved()
	if !maps.Equal(all, again) {
		return nil, errors.New("AllRuns differs from the runs and the parts")
	}
	return all, nil
}
