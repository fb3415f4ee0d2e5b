package rows

// Parts and runs are those of package kv. A key's value is a tree of package btree, which in a
// part is one leaf. It holds the changes to the counts of the key's rows.

import (
	"slices"
	"sync"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/btree"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

const (
	// keyBytes is about the stored size of a key.
	keyBytes = 12
	// snapshotPartBytes bounds a part of a snapshot, which a fold must hold whole.
	snapshotPartBytes = 256 << 10
)

// A part is compressed only if it is large, and its rows are long enough to hold text. After one that
// does not shrink, restingParts of its shard are left as they are.
const (
	leastCompressedBytes = 8 << 10
	leastCompressedRow   = 48
	restingParts         = 32
	// mostReusedBytes bounds the buffer for them that a shard keeps from batch to batch.
	mostReusedBytes = 512 << 10
	// leastSpareBytes must be free, since the size of the log is all that bounds the memory to read it.
	leastSpareBytes = 1 << 30
)

// loggedForm returns the part of some changes, compressed if that pays.
func (t *Table) loggedForm(b state.Batch, shard int, c *Changes) []byte {
	if len(c.part) < max(leastCompressedBytes, leastCompressedRow*c.Len()) || b.Spare < leastSpareBytes {
		return c.part
	}
	if t.resting[shard] > 0 {
		t.resting[shard]--
		return c.part
	}
	scratch := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	var isWorth bool
	*scratch, isWorth = kv.Compress((*scratch)[:0], c.part)
	if !isWorth {
		t.resting[shard] = restingParts
		return c.part
	}
	c.compressed = append(c.compressed[:0], *scratch...)
	return c.compressed
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Owns implements state.Tagged.
func (t *Table) Owns(tag byte) bool { return kv.TagOf(tag) == t.tag }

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
		set := s.sets.Get(id)
		for row, count := range set.All {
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
		size += int64(t.shards[i].sets.EntryBytes() + keyBytes*t.shards[i].len())
	}
	return size
}

// Load implements state.Table, for a table that is resident.
func (t *Table) Load(part []byte) error {
	part, err := kv.Expand(new([]byte), part)
	if err != nil {
		return err
	}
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
	values, err := kv.ValuesOf(part)
	if err != nil || slices.ContainsFunc(entries.Values, isMalformed) {
		return tuple.ErrMalformed
	}
	return t.shards[header.Shard].merge(&entries.Keys, values, false)
}

func isMalformed(value []byte) bool {
	entries, isLeaf := btree.EntriesOfLeaf(value)
	return !isLeaf || !multiset.AreEntries(entries)
}
