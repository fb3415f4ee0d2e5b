package state

import (
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

const (
	// looseBlock is how many neighbouring groups a shard is given at a time, so that
	// it later reads whole cache lines of keys and values.
	looseBlock = 128
	// segmentGroups bounds a segment. One list that doubled would leave as much garbage as it holds.
	segmentGroups = 64 << 10
)

// loose holds rows as they come, each as a group of its own.
type loose struct {
	segments []*looseSegment
	used     int
	rows     int
}

type looseSegment struct {
	keys   hashtable.Keys
	values accumulators
	owners []uint8        // the shard of each block
	next   [Shards]uint32 // each shard's next group; a multiple of looseBlock if it needs a block
}

func (l *loose) reset() {
	for _, s := range l.segments[:l.used] {
		s.keys.Reset()
		s.values.reset()
		s.owners, s.next = s.owners[:0], [Shards]uint32{}
	}
	l.used, l.rows = 0, 0
}

// add takes rows, using ids for their groups.
func (l *loose) add(layout *Layout, keys *hashtable.Keys, ids []uint32, arguments [][]*tuple.Vector) {
	for l.used == 0 || !l.segments[l.used-1].add(keys, ids, arguments) {
		if l.used == len(l.segments) {
			l.segments = append(l.segments, l.newSegment(layout))
		}
		l.used++
	}
	l.rows += len(ids)
}

// newSegment returns one with room for all its groups, unless it is the first.
func (l *loose) newSegment(layout *Layout) *looseSegment {
	s := &looseSegment{values: layout.newAccumulators()}
	if l.used > 0 {
		s.keys.GrowLike(&l.segments[l.used-1].keys, segmentGroups)
		s.values.addRows(segmentGroups, nil, nil)
		s.values.reset()
	}
	return s
}

// add takes rows, unless it has others and no room for them.
func (s *looseSegment) add(keys *hashtable.Keys, ids []uint32, arguments [][]*tuple.Vector) (fits bool) {
	owners, next := s.owners, s.next
	for i := range ids {
		shard := keys.Shard(i)
		id := next[shard]
		if id%looseBlock == 0 {
			id, owners = uint32(len(owners))*looseBlock, append(owners, uint8(shard))
		}
		ids[i], next[shard] = id, id+1
	}
	groups := len(owners) * looseBlock
	if groups > segmentGroups && len(s.owners) > 0 {
		return false
	}
	s.owners, s.next = owners, next
	s.keys.Place(groups, keys, ids)
	s.values.addRows(groups, ids, arguments)
	return true
}

// inShard returns a shard's groups in order, reusing rows.
func (s *looseSegment) inShard(rows []uint32, shard int) []uint32 {
	rows = rows[:0]
	for block, owner := range s.owners {
		if int(owner) == shard {
			rows = append(rows, make([]uint32, looseBlock)...)
			added := rows[len(rows)-looseBlock:]
			for k := range added {
				added[k] = uint32(block*looseBlock + k)
			}
		}
	}
	unused := -s.next[shard] % looseBlock
	return rows[:len(rows)-int(unused)]
}
