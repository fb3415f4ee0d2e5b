package rows

import (
	"bytes"

	"tridentctl/plugins/hashtable"
)

// Change is the net change to the count of one row.
type Change struct {
	Row   []byte // as a multiset.Order encodes it
	Count int64  // never zero
}

// Changes is the net changes to the keys of one shard, with each key's in order of row.
type Changes struct {
	Keys    *hashtable.Keys
	changes []Change
	ends    []uint32 // by key
	copies  []byte
}

// Reset empties the changes, which will be to the given keys.
func (c *Changes) Reset(keys *hashtable.Keys) {
	clear(c.changes)
	c.Keys, c.changes, c.ends, c.copies = keys, c.changes[:0], c.ends[:0], c.copies[:0]
}

// Add adds a change to a row, which is greater than the last one added to this key, and must last until Reset.
func (c *Changes) Add(row []byte, count int64) {
	c.changes = append(c.changes, Change{Row: row, Count: count})
}

// Keep returns a copy of a row that lasts until Reset.
func (c *Changes) Keep(row []byte) []byte {
	c.copies = append(c.copies, row...)
	return c.copies[len(c.copies)-len(row):]
}

// EndKey ends the changes to one key. It is called for each key in turn.
func (c *Changes) EndKey() { c.ends = append(c.ends, uint32(len(c.changes))) }

// Len returns the number of changes.
func (c *Changes) Len() int { return len(c.changes) }

// KeyCount returns the number of keys, of which some may have no change.
func (c *Changes) KeyCount() int { return len(c.ends) }

// Of returns the changes to key number i.
func (c *Changes) Of(i int) []Change {
	if i == 0 {
		return c.changes[:c.ends[0]]
	}
	return c.changes[c.ends[i-1]:c.ends[i]]
}

// Compare calls visit, in order and until it returns false, for each row that a set has
// or that one key's changes name, with its count in the set and the change to that.
func Compare(set Set, changes []Change, visit func(row []byte, count, change int64) bool) {
	for row, count := range set.All {
		var change int64
		for ; len(changes) > 0; changes = changes[1:] {
			if order := bytes.Compare(changes[0].Row, row); order > 0 {
				break
			} else if order == 0 {
				change = changes[0].Count
			} else if !visit(changes[0].Row, 0, changes[0].Count) {
				return
			}
		}
		if !visit(row, count, change) {
			return
		}
	}
	for _, c := range changes {
		if !visit(c.Row, 0, c.Count) {
			return
		}
	}
}
