package layers

import (
	"slices"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/internal/wire"
	"tridentctl/plugins/hashtable"
)

// settled takes the place of the layer of a wanted key that older runs cannot change.
const settled = 1

// Find looks up some distinct keys in all the runs of a shard, followed by a last effect. It
// leaves the stack resolved, with those that are present.
func (s *Stack) Find(runs []*sstable.Run, last Effect, keys *hashtable.Keys, rows []uint32) error {
	s.want(keys, rows)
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

// Present is Find for a table with no aggregates. It returns the rows of the keys that are there,
// which are lent until the stack is used again.
func (s *Stack) Present(runs []*sstable.Run, last Effect, keys *hashtable.Keys, rows []uint32) ([]uint32, error) {
	if !onlyAdd(runs, last) {
		err := s.Find(runs, last, keys, rows)
		s.found = s.found[:0]
		for _, key := range s.keys {
			s.found = append(s.found, s.rows[s.items[key.start].entry])
		}
		return s.found, err
	}
	s.want(keys, rows)
	for _, run := range runs { // the oldest are the largest, and leave the fewest keys to look for
		s.keepUnsettled()
		err := run.Find(s.hashes, func(block sstable.Block, places []uint32) error {
			_, err := s.match(&wire.Reader{Rest: block.Data}, keys, places)
			for _, place := range s.found {
				s.items[place].layer, s.rows = settled, append(s.rows, s.items[place].entry)
			}
			return block.Damaged(err)
		})
		if err != nil {
			return nil, err
		}
	}
	return s.rows, nil
}

// onlyAdd reports whether no key of any run is dropped by a later one, or by the last effect.
func onlyAdd(runs []*sstable.Run, last Effect) bool {
	for i, run := range runs {
		note, err := NoteOf(run)
		if err != nil || note.Marked || i > 0 && note.Effect.untimed != Untimed { // Find reports the error
			return false
		}
	}
	return last.untimed == Untimed
}

// want empties the stack, and lists the keys to look for in order of hash.
func (s *Stack) want(keys *hashtable.Keys, rows []uint32) {
	s.Reset()
	s.items, s.rows = resized(s.items, len(rows)), s.rows[:0]
	for i, row := range rows {
		s.items[i] = item{hash: keys.Hash(int(row)), entry: row}
	}
	s.sort()
}

// keepUnsettled drops the wanted keys that are settled, and lists the hashes of the rest.
func (s *Stack) keepUnsettled() {
	items, hashes, n := s.items, resized(s.hashes, len(s.items)), 0
	for _, it := range items {
		items[n], hashes[n] = it, it.hash
		n += int(settled - it.layer)
	}
	s.items, s.hashes = items[:n], hashes[:n]
}

// match reads a block's keys, and returns how many it has. Of the wanted keys at the given places,
// it lists those that the block has in found, and their entries in the block in sources.
func (s *Stack) match(in *wire.Reader, keys *hashtable.Keys, places []uint32) (int, error) {
	s.found, s.sources = s.found[:0], s.sources[:0]
	n, stored, err := readKeys(in)
	if err != nil {
		return 0, err
	}
	for _, place := range places {
		source, err := stored.Index(keys, s.items[place].entry)
		if !in.Require(err == nil && source < n) {
			return 0, in.Err
		}
		if source >= 0 {
			s.found, s.sources = append(s.found, place), append(s.sources, uint32(source))
		}
	}
	return n, nil
}

// takeFrom adds to In a block's entries for the wanted keys at the given places.
func (s *Stack) takeFrom(block []byte, run *sstable.Run, keys *hashtable.Keys, places []uint32) error {
	in := wire.Reader{Rest: block}
	n, err := s.match(&in, keys, places)
	if err != nil || len(s.found) == 0 {
		return err
	}
	s.block.Reset()
	if err := s.block.decodeValues(&in, 0, n, run); err != nil {
		return err
	}
	s.groups = s.groups[:0]
	for i, place := range s.found {
		entry, mark := s.In.Len()+i, s.block.Mark(int(s.sources[i]))
		s.groups, s.rows = append(s.groups, uint32(entry)), append(s.rows, s.items[place].entry)
		s.In.SetMark(entry, mark)
		if mark.Replaces == All || len(s.In.Values) == 0 {
			s.items[place].layer = settled
		}
	}
	s.In.Keys.Take(keys, s.rows[s.In.Len():])
	for i, value := range s.In.Values {
		value.Grow(s.In.Len())
		value.Merge(s.groups, s.block.Values[i], s.sources)
	}
	return nil
}
