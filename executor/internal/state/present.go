package state

import (
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// FirstPresent looks up some of a list of keys, which are all of one shard. It returns the
// place in the list of the first that the state has, and that key's row. The row is nil if there is none.
func (s *Keyed) FirstPresent(shard int, keys *hashtable.Keys, places []uint32) (place uint32, row *tuple.Chunk, err error) {
	g, cutoff := &s.shards[shard], s.cutoff()
	if len(places) == 0 {
		return 0, nil, nil
	}
	var fetched groups
	if g.cache != nil {
		if err := s.readMisses(shard, cutoff, keys, places, &fetched); err != nil {
			return 0, nil, err
		}
	}
	inMemory, onDisk := make([]uint32, len(places)), make([]uint32, len(places))
	g.table.Find(keys, places, inMemory)
	g.hideExpired(inMemory, cutoff)
	fetched.table.Find(keys, places, onDisk)
	for i, place := range places {
		holder, id := &g.groups, inMemory[i]
		if id == hashtable.Missing {
			holder, id = &fetched, onDisk[i]
		}
		if id != hashtable.Missing {
			row = tuple.NewChunk(s.layout.Schema())
			return place, row, holder.appendRows(s.layout, row, []uint32{id})
		}
	}
	return 0, nil, nil
}
