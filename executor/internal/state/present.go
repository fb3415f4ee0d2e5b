package state

import (
	"slices"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// FirstPresent looks up some of a list of keys, which are all of one shard. It returns the
// place in the list of the first that the state has, and that key's row. The row is nil if there is none.
func (s *Keyed) FirstPresent(shard int, keys *hashtable.Keys, places []uint32) (place uint32, row *tuple.Chunk, err error) {
	g := &s.shards[shard]
	if len(places) == 0 || g.live() == 0 {
		return 0, nil, nil
	}
	ids := make([]uint32, len(places))
	g.table.Find(keys, places, ids)
	g.hideExpired(ids, s.cutoff())
	i := slices.IndexFunc(ids, func(id uint32) bool { return id != hashtable.Missing })
	if i < 0 {
		return 0, nil, nil
	}
	row = tuple.NewChunk(s.layout.Schema())
	return places[i], row, g.appendRows(s.layout, row, ids[i:i+1])
}
