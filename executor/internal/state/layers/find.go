package layers

import (
	"slices"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
)

// settled takes the place of the layer of a wanted key that older runs cannot change.
const settled = 1

// Find looks up some distinct keys in all the runs of a shard, followed by a last effect. It
// leaves the stack resolved, with those that are present.
func (s *Stack) Find(runs []*sstable.Run, last Effect, keys *hashtable.Keys, rows []uint32) error {
	s.Reset()
	s.items, s.rows = s.items[:0], s.rows[:0]
	for _, row := range rows {
		s.items = append(s.items, item{hash: keys.Hash(int(row)), entry: row})
	}
	s.sort()
	s.Push(0, last)
	for _, run := range slices.Backward(runs) {
		note, err := NoteOf(run)
		if err != nil {
			return err
		}
		s.keepUnsettled()
		start := s.In.Len()
		err = run.Find(s.hashes, func(block sstable.Block, places []uint32) error {
			return block.Damaged(s.takeFrom(block.Data, run, keys, places))
		})
		if err != nil {
			return err
		}
		s.Push(start, note.Effect)
	}
	slices.Reverse(s.layers)
	s.Resolve(true)
	return nil
}

// RowOf returns which of the rows given to Find a combined key is.
func (s *Stack) RowOf(key int) uint32 { return s.rows[s.items[s.keys[key].start].entry] }

// keepUnsettled drops the wanted keys that are settled, and lists the hashes of the rest.
func (s *Stack) keepUnsettled() {
	items, hashes, n := s.items, resized(s.hashes, len(s.items)), 0
	for _, it := range items {
		items[n], hashes[n] = it, it.hash
		n += int(settled - it.layer)
	}
	s.items, s.hashes = items[:n], hashes[:n]
}

// takeFrom adds to In a block's entries for the wanted keys at the given places.
func (s *Stack) takeFrom(block []byte, run *sstable.Run, keys *hashtable.Keys, places []uint32) error {
	n, keyBytes, in := splitBlock(block)
	if in.Err != nil {
		return in.Err
	}
	found, rows, sources := s.found[:0], s.firsts[:0], s.sources[:0]
	for _, place := range places {
		source, err := keys.IndexIn(s.items[place].entry, in.Rest[:keyBytes])
		if !in.Require(err == nil && source < n) {
			return in.Err
		}
		if source >= 0 {
			found, rows, sources = append(found, place), append(rows, s.items[place].entry), append(sources, uint32(source))
		}
	}
	s.found, s.firsts, s.sources = found, rows, sources
	if len(found) == 0 {
		return nil
	}
	s.block.Reset()
	in.Rest = in.Rest[keyBytes:]
	if err := s.block.decodeValues(&in, 0, n, run); err != nil {
		return err
	}
	s.groups = s.groups[:0]
	for i, place := range found {
		entry, mark := s.In.Len()+i, s.block.Mark(int(sources[i]))
		s.groups = append(s.groups, uint32(entry))
		s.In.SetMark(entry, mark)
		if mark.Replaces == All || len(s.In.Values) == 0 {
			s.items[place].layer = settled
		}
	}
	s.In.Keys.Take(keys, rows)
	s.rows = append(s.rows, rows...)
	for i, value := range s.In.Values {
		value.Grow(s.In.Len())
		value.Merge(s.groups, s.block.Values[i], sources)
	}
	return nil
}
