package state

import (
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// looseBlock is how many neighbouring groups a shard is given at a time, so that
// it later reads whole cache lines of keys and values.
const looseBlock = 128

// loose holds rows as they come, each as a group of its own.
type loose struct {
	keys   hashtable.Keys
	values accumulators
	blocks [Shards][]uint32 // the first group of each
	next   [Shards]uint32   // each shard's next group; a multiple of looseBlock if it needs a block
	rows   int
}

func (l *loose) reset() {
	l.keys.Reset()
	l.values.reset()
	l.next, l.rows = [Shards]uint32{}, 0
	for shard := range Shards {
		l.blocks[shard] = l.blocks[shard][:0]
	}
}

// add takes rows, using ids for their groups.
func (l *loose) add(keys *hashtable.Keys, ids []uint32, arguments [][]*tuple.Vector) {
	groups := uint32(l.keys.Len())
	for i := range ids {
		shard := keys.Shard(i)
		id := l.next[shard]
		if id%looseBlock == 0 {
			id, groups, l.blocks[shard] = groups, groups+looseBlock, append(l.blocks[shard], groups)
		}
		ids[i], l.next[shard] = id, id+1
	}
	l.rows += len(ids)
	l.keys.Place(int(groups), keys, ids)
	l.values.addRows(int(groups), ids, arguments)
}

// inShard returns a shard's groups in order, reusing rows.
func (l *loose) inShard(rows []uint32, shard int) []uint32 {
	rows = Resized(rows, looseBlock*len(l.blocks[shard]))
	for i, first := range l.blocks[shard] {
		block := (*[looseBlock]uint32)(rows[i*looseBlock:])
		for k := range block {
			block[k] = first + uint32(k)
		}
	}
	unused := -l.next[shard] % looseBlock
	return rows[:len(rows)-int(unused)]
}
