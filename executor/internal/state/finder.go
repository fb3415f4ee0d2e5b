package state

import (
	"slices"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Finder looks keys up in a state. The zero value is ready for use.
type Finder struct {
	keys    hashtable.Keys
	inShard [Shards][]uint32
	ids     []uint32
	places  []uint32
	// placeOf has the row that was made for each id of a shard, where values can be large.
	placeOf map[uint32]uint32
	// fetched has the keys of a shard that were read from the disk of the state that it is for.
	fetched    groups
	fetchedFor *Layout
}

// NilRow is the place that Find gives an absent key.
const NilRow = 0

// Find replaces out, a chunk of the state's rows with only value columns, with the
// rows of n keys. It returns the place of each key's row; an absent key's is all nil.
func (f *Finder) Find(s *Keyed, key []*tuple.Vector, n int, out *tuple.Chunk) ([]uint32, error) {
	f.keys.Reset()
	f.keys.Append(key, n)
	for row := range n {
		shard := f.keys.Shard(row)
		f.inShard[shard] = append(f.inShard[shard], uint32(row))
	}
	if f.placeOf == nil && slices.ContainsFunc(out.Columns, canBeLarge) {
		f.placeOf = map[uint32]uint32{}
	}
	out.Reset()
	out.AppendNilRow()
	f.places = Resized(f.places, n)
	clear(f.places)
	var err error
	cutoff := s.cutoff()
	for shard, rows := range f.inShard {
		if len(rows) > 0 && err == nil {
			err = f.findIn(s, shard, cutoff, rows, out)
		}
		f.inShard[shard] = rows[:0]
	}
	return f.places, err
}

func (f *Finder) findIn(s *Keyed, shard int, cutoff int64, rows []uint32, out *tuple.Chunk) error {
	g := &s.shards[shard]
	f.ids = Resized(f.ids, len(rows))
	g.table.Find(&f.keys, rows, f.ids)
	g.hideExpired(f.ids, cutoff)
	if err := f.appendFound(s.layout, &g.groups, rows, out); err != nil || g.cache == nil {
		return err
	}
	if f.fetchedFor != s.layout {
		f.fetched, f.fetchedFor = groups{}, s.layout
	}
	if err := s.readMisses(shard, cutoff, &f.keys, rows, &f.fetched); err != nil {
		return err
	}
	f.fetched.table.Find(&f.keys, rows, f.ids)
	return f.appendFound(s.layout, &f.fetched, rows, out)
}

// appendFound adds to out the groups in f.ids, which are those of the given keys.
func (f *Finder) appendFound(layout *Layout, g *groups, rows []uint32, out *tuple.Chunk) error {
	found := f.ids[:0]
	clear(f.placeOf)
	for i, id := range f.ids {
		if id == hashtable.Missing {
			continue
		}
		place, repeated := f.placeOf[id]
		if !repeated {
			place, found = uint32(out.Len+len(found)), append(found, id)
		}
		if f.placeOf != nil {
			f.placeOf[id] = place
		}
		f.places[rows[i]] = place
	}
	if len(found) == 0 {
		return nil
	}
	return g.appendRows(layout, out, found)
}

func canBeLarge(column *tuple.Vector) bool {
	return column != nil && column.Type.Layout().HasSpans()
}
