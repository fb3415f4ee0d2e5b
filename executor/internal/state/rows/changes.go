package rows

import (
	"bytes"
	"encoding/binary"
	"slices"

	"tridentctl/executor/internal/state/btree"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
)

// Changes is the net changes to the keys of one shard. They are held as the part that stores them.
type Changes struct {
	Keys *hashtable.Keys

	part   []byte
	values int    // where they start in the part
	spans  []span // of each key's entries
	open   int    // where the entries of the key that is being added to start, or 0

	count       int
	mayWithdraw bool
	compressed  []byte
}

type span struct{ start, end int }

// Reset empties the changes, which will be to the given keys.
func (c *Changes) Reset(keys *hashtable.Keys) {
	c.start(keys, kv.AppendPartStart(c.part[:0], kv.Header{}, keys, 0))
}

// start is Reset, given the part as far as its keys.
func (c *Changes) start(keys *hashtable.Keys, part []byte) {
	*c = Changes{Keys: keys, part: part, values: len(part), spans: c.spans[:0], compressed: c.compressed[:0]}
	if cap(c.compressed) > mostReusedBytes {
		c.compressed = nil
	}
}

// startKey begins a key's value with a guess at the size of its entries. EndKey must move them if
// their true size takes more bytes to write, or fewer.
func (c *Changes) startKey(entryBytes int) {
	c.part = btree.StartLeaf(binary.AppendUvarint(c.part, uint64(1+entryBytes)))
	c.open = len(c.part)
}

// Add adds a copy of a row, which is greater than the last one added to this key, and a change to
// its count that is not zero.
func (c *Changes) Add(row []byte, count int64) {
	if c.open == 0 {
		c.startKey(len(row) + 2)
	}
	c.part = multiset.AppendEntry(c.part, row, count)
	c.count, c.mayWithdraw = c.count+1, c.mayWithdraw || count < 0
}

// EndKey ends the changes to one key. It is called for each key in turn.
func (c *Changes) EndKey() {
	if c.open == 0 {
		c.startKey(0)
	}
	start, size := c.values, len(c.part)-c.open
	if len(c.spans) > 0 {
		start = c.spans[len(c.spans)-1].end
	}
	var buffer [binary.MaxVarintLen64]byte
	if 1+size < 0x80 && c.open == start+2 {
		c.part[start] = byte(1 + size)
	} else if length := binary.AppendUvarint(buffer[:0], uint64(1+size)); len(length) == c.open-1-start {
		copy(c.part[start:], length)
	} else {
		c.part = slices.Replace(c.part, start, c.open-1, length...)
	}
	c.spans, c.open = append(c.spans, span{len(c.part) - size, len(c.part)}), 0
}

// Len returns the number of changes.
func (c *Changes) Len() int { return c.count }

// KeyCount returns the number of keys, of which some may have no change.
func (c *Changes) KeyCount() int { return len(c.spans) }

// Of returns the changes to key number i, in order of row. A row is as a multiset.Order encodes it.
func (c *Changes) Of(i int) multiset.Entries { return c.part[c.spans[i].start:c.spans[i].end] }

// Compare calls visit, in order and until it returns false, for each row that a set has
// or that one key's changes name, with its count in the set and the change to that.
func Compare(set Set, changes multiset.Entries, visit func(row []byte, count, change int64) bool) {
	for row, count := range set.All {
		var change int64
		for len(changes) > 0 && change == 0 {
			changed, by, rest := changes.Cut()
			order := bytes.Compare(changed, row)
			if order > 0 {
				break
			}
			if changes = rest; order == 0 {
				change = by
			} else if !visit(changed, 0, by) {
				return
			}
		}
		if !visit(row, count, change) {
			return
		}
	}
	for row, change := range changes.All {
		if !visit(row, 0, change) {
			return
		}
	}
}
