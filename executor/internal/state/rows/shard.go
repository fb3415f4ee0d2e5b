package rows

import (
	"unsafe"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// shards is a table in memory. It implements kv.Contents.
type shards [state.Shards]shard

type shard struct {
	keys  hashtable.Table
	sets  []multiset.Set // by id; empty if the key is removed
	bytes int64          // about the size of their stored form

	ids     []uint32
	found   []Set
	builder multiset.Builder
}

// setGrowth is about the memory of a multiset.Set for each byte that it stores, since its leaves
// have room to grow and its branches have a bound for each.
const setGrowth = 2

func (all *shards) Drop() { *all = shards{} }

func (all *shards) MemoryBytes() (size int64) {
	for i := range all {
		s := &all[i]
		size += int64(s.keys.MemoryBytes()+cap(s.sets)*int(unsafe.Sizeof(multiset.Set{}))) + setGrowth*s.bytes
	}
	return size
}

// find returns a set for each key, which is empty unless the key is at one of the places.
func (s *shard) find(keys *hashtable.Keys, places []uint32) []Set {
	s.ids, s.found = state.Resized(s.ids, len(places)), append(s.found[:0], make([]Set, keys.Len())...)
	s.keys.Find(keys, places, s.ids)
	for i, id := range s.ids {
		if id != hashtable.Missing {
			s.found[places[i]].memory = &s.sets[id]
		}
	}
	return s.found
}

func (s *shard) len() int { return s.keys.Len() - s.keys.Removed() }

func (s *shard) liveIDs() (ids []uint32) {
	for id := range s.sets {
		if !s.sets[id].IsEmpty() {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}

// intern leaves the ids of some keys in s.ids.
func (s *shard) intern(keys *hashtable.Keys, places []uint32) {
	s.ids = state.Resized(s.ids, len(places))
	s.keys.Intern(keys, places, s.ids)
	s.sets = append(s.sets, make([]multiset.Set, s.keys.Len()-len(s.sets))...)
}

func (s *shard) merge(c *Changes) error {
	clear(s.found) // they would keep sets alive that have been moved
	s.intern(c.Keys, tuple.Sequence(c.KeyCount()))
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
