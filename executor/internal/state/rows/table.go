// Package rows is the table of the state backend that holds, for each key, an ordered
// multiset of rows. It is what `top`, a join within forever and a sink need of an updating
// stream: any row can be withdrawn at a cost that does not depend on how many there are.
package rows

import (
	"errors"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

var errNeverAdded = errors.New("a row was withdrawn that had not been added; a function before this place " +
	"does not always give the same results for the same tuple")

// Table holds rows by key. Different shards may be worked on at the same time.
type Table struct {
	state.NoTimers
	tag    byte
	shards [state.Shards]shard
}

type shard struct {
	keys      hashtable.Table
	sets      []multiset.Set // by id; empty if the key is removed
	bytes     int64          // about the size of their stored form
	unflushed [][]byte

	ids     []uint32
	builder multiset.Builder
}

// NewTable returns an empty table. Its tag tells its stored parts from those of other
// tables under the same name.
func NewTable(tag byte) *Table { return &Table{tag: tag} }

// noRows is the set of a key that the table lacks.
var noRows multiset.Set

// Find replaces sets with the rows of each of a list of keys, which are all of one shard.
// They must not be changed, and are valid until the shard is.
func (t *Table) Find(sets []*multiset.Set, shard int, keys *hashtable.Keys) []*multiset.Set {
	s := &t.shards[shard]
	s.ids, sets = state.Resized(s.ids, keys.Len()), sets[:0]
	s.keys.Find(keys, tuple.Sequence(keys.Len()), s.ids)
	for _, id := range s.ids {
		if id == hashtable.Missing {
			sets = append(sets, &noRows)
		} else {
			sets = append(sets, &s.sets[id])
		}
	}
	return sets
}

// Keys returns a list that has the keys of a shard, and their places in it.
func (t *Table) Keys(shard int) (keys *hashtable.Keys, places []uint32) {
	s := &t.shards[shard]
	return s.keys.Keys(), s.liveIDs()
}

// Len returns the number of keys in a shard.
func (t *Table) Len(shard int) int {
	return t.shards[shard].keys.Len() - t.shards[shard].keys.Removed()
}

func (s *shard) liveIDs() (ids []uint32) {
	for id := range s.sets {
		if !s.sets[id].IsEmpty() {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}

// Merge applies changes to a shard, and sets their After.
func (t *Table) Merge(b state.Batch, shard int, c *Changes) error {
	if c.Len() == 0 {
		return nil
	}
	s := &t.shards[shard]
	if b.Logged {
		s.unflushed = append(s.unflushed, c.encode(t.startPart(shard, c.Keys, c.storedSize())))
	}
	return s.merge(c)
}

func (s *shard) merge(c *Changes) error {
	s.ids = state.Resized(s.ids, c.KeyCount())
	s.keys.Intern(c.Keys, tuple.Sequence(c.KeyCount()), s.ids)
	s.sets = append(s.sets, make([]multiset.Set, s.keys.Len()-len(s.sets))...)
	for i, id := range s.ids {
		if err := s.change(&s.sets[id], c.Of(i)); err != nil {
			return err
		}
		if s.sets[id].IsEmpty() {
			s.keys.Remove(id)
		}
	}
	if 2*s.keys.Removed() > s.keys.Len() {
		s.compact()
	}
	return nil
}

func (s *shard) change(set *multiset.Set, changes []Change) error {
	isNew := set.IsEmpty()
	for i := range changes {
		c := &changes[i]
		if isNew {
			c.After = c.Count
			s.builder.Add(c.Row, c.Count)
		} else {
			c.After = set.Add(c.Row, c.Count)
		}
		switch size := int64(len(c.Row) + entryOverhead); {
		case c.After < 0:
			return errNeverAdded
		case c.After == 0:
			s.bytes -= size
		case c.After == c.Count:
			s.bytes += size
		}
	}
	if isNew {
		*set = s.builder.Set()
	}
	return nil
}

// compact frees the space of removed keys.
func (s *shard) compact() {
	live := s.liveIDs()
	var keys hashtable.Table
	keys.Intern(s.keys.Keys(), live, make([]uint32, len(live)))
	sets := make([]multiset.Set, len(live))
	for i, id := range live {
		sets[i] = s.sets[id]
	}
	s.keys, s.sets = keys, sets
}

// Clear removes every row.
func (t *Table) Clear(b state.Batch) {
	t.shards = [state.Shards]shard{}
	if b.Logged {
		t.shards[0].unflushed = [][]byte{{t.tag, everyShard}}
	}
}
