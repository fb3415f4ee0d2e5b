package rows

import (
	"encoding/binary"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
)

// A stored part holds changes to one shard; a snapshot's are changes to an empty one.
//
//	tag     the table's, 1 byte
//	shard   1 byte; ff, with nothing after it, empties the table
//	n       uvarint
//	keys    n keys, as hashtable.Keys stores them
//	rows    n signed multisets, as multiset.Set stores them
const everyShard = 0xff

// About the stored size of a key, and of a row's length and count.
const (
	keyBytes      = 12
	entryOverhead = 2
)

func (c *Changes) storedSize() int {
	size := entryOverhead * len(c.ends)
	for _, change := range c.changes {
		size += len(change.Row) + entryOverhead + 1
	}
	return size
}

func (t *Table) startPart(shard int, keys *hashtable.Keys, rowBytes int) []byte {
	part := append(make([]byte, 0, 17*keys.Len()+rowBytes+16), t.tag, byte(shard))
	return keys.Encode(binary.AppendUvarint(part, uint64(keys.Len())))
}

// Owns implements state.Tagged.
func (t *Table) Owns(tag byte) bool { return tag == t.tag }

// Flush implements state.Table.
func (t *Table) Flush(log *state.Changelog) {
	for i := range t.shards {
		for _, part := range t.shards[i].unflushed {
			log.Add(part) // there is a log whenever a batch is logged
		}
		t.shards[i].unflushed = nil
	}
}

// Snapshot implements state.Table.
func (t *Table) Snapshot() (parts [][]byte) {
	for i := range t.shards {
		s := &t.shards[i]
		if t.Len(i) == 0 {
			continue
		}
		if s.keys.Removed() > 0 {
			s = &shard{keys: s.keys, sets: s.sets, bytes: s.bytes}
			s.compact()
		}
		part := t.startPart(i, s.keys.Keys(), int(s.bytes))
		for id := range s.sets {
			part = s.sets[id].Encode(part)
		}
		parts = append(parts, part)
	}
	return parts
}

// EstimateBytes implements state.Table.
func (t *Table) EstimateBytes() (size int64) {
	for i := range t.shards {
		size += t.shards[i].bytes + keyBytes*int64(t.Len(i))
	}
	return size
}

// Load implements state.Table.
func (t *Table) Load(part []byte) error {
	r := state.Reader{Rest: part}
	r.Require(r.Byte() == t.tag)
	shard := r.Byte()
	if shard == everyShard {
		t.Clear(state.Batch{})
		return r.End()
	}
	r.Require(shard < state.Shards)
	n := r.Length()
	c := Changes{Keys: new(hashtable.Keys)}
	r.Decode(c.Keys, n)
	for len(c.ends) < n && r.Err == nil {
		length := r.Length()
		change := Change{Row: r.Rest[:length]}
		r.Rest = r.Rest[length:]
		change.Count = r.Varint()
		if change.Count == 0 {
			c.EndKey()
		} else {
			c.changes = append(c.changes, change)
		}
	}
	if err := r.End(); err != nil {
		return err
	}
	return t.shards[shard].merge(&c)
}
