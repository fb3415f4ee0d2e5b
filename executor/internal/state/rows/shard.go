package rows

import (
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/btree"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// shards is a table in memory. It implements kv.Contents.
type shards [state.Shards]shard

type shard struct {
	keys hashtable.Table
	sets multiset.Sets // by id; empty if the key is removed

	ids   []uint32
	found []Set
}

func (all *shards) Drop() { *all = shards{} }

func (all *shards) MemoryBytes() (size int64) {
	for i := range all {
		s := &all[i]
		size += int64(s.keys.MemoryBytes() + s.sets.MemoryBytes())
	}
	return size
}

// find returns a set for each key, which is empty unless the key is at one of the places.
func (s *shard) find(keys *hashtable.Keys, places []uint32) []Set {
	s.ids, s.found = state.Resized(s.ids, len(places)), append(s.found[:0], make([]Set, keys.Len())...)
	s.keys.Find(keys, places, s.ids)
	for i, id := range s.ids {
		if id != hashtable.Missing {
			s.found[places[i]].memory = s.sets.Get(id)
		}
	}
	return s.found
}

func (s *shard) len() int { return s.keys.Len() - s.keys.Removed() }

func (s *shard) liveIDs() (ids []uint32) {
	for id := range uint32(s.sets.Len()) {
		if !s.sets.IsEmpty(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// intern leaves the ids of some keys in s.ids.
func (s *shard) intern(keys *hashtable.Keys, places []uint32) {
	s.ids = state.Resized(s.ids, len(places))
	s.keys.Intern(keys, places, s.ids)
	s.sets.Grow(s.keys.Len())
}

// merge takes the keys of a part that is well formed, and its values.
func (s *shard) merge(keys *hashtable.Keys, values []byte, onlyAdds bool) error {
	clear(s.found) // they would keep sets alive that have been moved
	s.intern(keys, tuple.Sequence(keys.Len()))
	for _, id := range s.ids {
		var value []byte
		value, values, _ = kv.CutValue(values)
		if entries, _ := btree.EntriesOfLeaf(value); !s.sets.Merge(id, entries, onlyAdds) {
			return errNeverAdded
		}
	}
	for _, id := range s.ids {
		if s.sets.IsEmpty(id) {
			s.keys.Remove(id)
		}
	}
	if 2*s.keys.Removed() > s.keys.Len() {
		s.compact()
	}
	return nil
}

// compact frees the space of removed keys.
func (s *shard) compact() {
	live := s.liveIDs()
	var keys hashtable.Table
	keys.Intern(s.keys.Keys(), live, make([]uint32, len(live)))
	s.keys = keys
	s.sets.DropEmpty()
}
