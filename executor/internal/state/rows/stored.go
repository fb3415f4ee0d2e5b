package rows

// Parts and runs are those of package kv. A key's value is a tree of package btree, which in a
// part is one leaf. It holds the changes to the counts of the key's rows.

import (
	"bytes"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/btree"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

const (
	// About the stored size of a key, and of a row's length and count.
	keyBytes      = 12
	entryOverhead = 2
	// snapshotPartBytes bounds a part of a snapshot, which a fold must hold whole.
	snapshotPartBytes = 256 << 10
)

// record keeps the part for some changes until Flush, and returns it.
func (t *Table) record(shard int, c *Changes) []byte {
	size := c.KeyCount()
	for _, change := range c.changes {
		size += len(change.Row) + entryOverhead + 1
	}
	part := kv.StartPart(kv.Header{Tag: t.tag, Shard: shard}, c.Keys, size)
	for key := range c.KeyCount() {
		var start int
		part, start = kv.StartValue(part)
		part = btree.StartLeaf(part)
		for _, change := range c.Of(key) {
			part = btree.AppendEntry(part, change.Row, change.Count)
		}
		part = kv.EndValue(part, start)
	}
	t.unflushed[shard] = append(t.unflushed[shard], part)
	return part
}

// Owns implements state.Tagged.
func (t *Table) Owns(tag byte) bool { return tag == t.tag }

// Flush implements state.Table.
func (t *Table) Flush(log *state.Changelog) {
	for i, parts := range &t.unflushed {
		for _, part := range parts {
			log.Add(part) // there is a log whenever a batch is logged
		}
		t.unflushed[i] = nil
	}
	if !t.Resident() {
		t.Stored.EndBatch()
	}
}

// Snapshot implements state.Table.
func (t *Table) Snapshot() (parts [][]byte) {
	for i := range t.shards {
		parts = t.shards[i].appendSnapshot(parts, kv.Header{Tag: t.tag, Shard: i})
	}
	return parts
}

// appendSnapshot spreads the rows of a large key over several parts.
func (s *shard) appendSnapshot(parts [][]byte, header kv.Header) [][]byte {
	var keys hashtable.Keys
	var values []byte
	var start int
	startKey := func(id uint32) {
		keys.Take(s.keys.Keys(), []uint32{id})
		values, start = kv.StartValue(values)
		values = btree.StartLeaf(values)
	}
	endPart := func() {
		parts, values = append(parts, append(kv.StartPart(header, &keys, len(values)), values...)), values[:0]
		keys.Reset()
	}
	for _, id := range s.liveIDs() {
		startKey(id)
		for row, count := range s.sets[id].All {
			if len(values) >= snapshotPartBytes {
				values = kv.EndValue(values, start)
				endPart()
				startKey(id)
			}
			values = btree.AppendEntry(values, row, count)
		}
		values = kv.EndValue(values, start)
	}
	if keys.Len() > 0 {
		endPart()
	}
	return parts
}

// EstimateBytes implements state.Table.
func (t *Table) EstimateBytes() (size int64) {
	for i := range t.shards {
		size += t.shards[i].bytes + keyBytes*int64(t.shards[i].len())
	}
	return size
}

// Load implements state.Table, for a table that is resident.
func (t *Table) Load(part []byte) error {
	var entries kv.Entries
	header, err := entries.AddPart(part)
	switch {
	case err != nil:
		return err
	case header.Tag != t.tag || header.Shard >= state.Shards || header.Clears != (header.Shard == store.EveryShard):
		return tuple.ErrMalformed
	case header.Clears:
		t.Clear(state.Batch{})
		return nil
	}
	c := Changes{Keys: &entries.Keys}
	for _, value := range entries.Values {
		if err := c.decodeKey(value); err != nil {
			return err
		}
	}
	return t.shards[header.Shard].merge(&c)
}

func (c *Changes) decodeKey(value []byte) error {
	tree, err := btree.Decode(value, nil)
	if err != nil {
		return err
	}
	first := c.Len()
	err = btree.Set{tree}.Each(func(row []byte, count int64) bool {
		c.Add(row, count)
		return true
	})
	c.EndKey()
	if !slices.IsSortedFunc(c.changes[first:], func(a, b Change) int { return bytes.Compare(a.Row, b.Row) }) {
		return tuple.ErrMalformed
	}
	return err
}
