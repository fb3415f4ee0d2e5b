package kv

import (
	"math"
	"slices"

	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Visit is given a key, as a place in a list, and its values, oldest first. All are lent for the call.
type Visit func(keys *hashtable.Keys, key uint32, values []Value) error

// sameHash collects the entries that have one hash, which nearly always have one key.
type sameHash struct {
	keys          hashtable.Keys
	values, ofKey []Value
	isVisited     []bool
}

func (s *sameHash) reset() {
	s.keys.Reset()
	s.values = s.values[:0]
}

func (s *sameHash) add(keys *hashtable.Keys, key uint32, value Value) {
	s.keys.Take(keys, []uint32{key})
	s.values = append(s.values, value)
}

// flush visits each key, and drops the entries.
func (s *sameHash) flush(visit Visit) error {
	defer s.reset()
	if len(s.values) == 1 {
		return visit(&s.keys, 0, s.values)
	}
	s.isVisited = append(s.isVisited[:0], make([]bool, len(s.values))...)
	for first := range uint32(len(s.values)) {
		if s.isVisited[first] {
			continue
		}
		s.ofKey = s.ofKey[:0]
		for other := first; int(other) < len(s.values); other++ {
			if s.keys.Equal(first, other) {
				s.ofKey, s.isVisited[other] = append(s.ofKey, s.values[other]), true
			}
		}
		if err := visit(&s.keys, first, s.ofKey); err != nil {
			return err
		}
	}
	return nil
}

// input is a run that is being scanned.
type input struct {
	run    *sstable.Run
	cursor *sstable.Cursor
	block  Entries
	next   int    // in block
	hash   uint64 // of that entry
}

// fill reads a block if the last one is used up, and reports whether there is an entry.
func (in *input) fill() (bool, error) {
	for in.next == len(in.block.Values) {
		if !in.cursor.Next() {
			return false, in.cursor.Err()
		}
		in.block.Reset()
		in.next = 0
		if block := in.cursor.Block(); in.block.addBlock(block.Data) != nil {
			return false, block.Damaged(tuple.ErrMalformed)
		}
	}
	in.hash = in.block.Keys.Hash(in.next)
	return true, nil
}

// Scan visits every key of some runs, which are given oldest first, in order of hash.
func Scan(runs []*sstable.Run, visit Visit) error {
	inputs := make([]*input, len(runs))
	for i, run := range runs {
		inputs[i] = &input{run: run, cursor: run.Scan(0, math.MaxUint64)}
	}
	var same sameHash
	for least := uint64(0); ; {
		passed, live := least, inputs[:0]
		least = math.MaxUint64
		for _, in := range inputs {
			if in.hash == passed {
				found, err := in.fill()
				if err != nil {
					return err
				}
				if !found {
					continue
				}
			}
			live, least = append(live, in), min(least, in.hash)
		}
		if inputs = live; len(inputs) == 0 {
			return nil
		}
		for _, in := range inputs {
			for ; in.hash == least && in.next < len(in.block.Values) && in.block.Keys.Hash(in.next) == least; in.next++ {
				same.add(&in.block.Keys, uint32(in.next), Value{in.block.Values[in.next], in.run})
			}
		}
		if err := same.flush(visit); err != nil {
			return err
		}
	}
}

// Find looks up some distinct keys of a list, in the newest run first. It gives each value that it
// finds to visit, lent for the call. If newestOnly is set, it finds at most one for a key.
func Find(runs []*sstable.Run, keys *hashtable.Keys, places []uint32, newestOnly bool, visit func(key uint32, value Value) error) error {
	places = new(layers.HashOrder).Of(keys, places)
	hashes := make([]uint64, len(places))
	for _, run := range slices.Backward(runs) {
		places = slices.DeleteFunc(places, func(place uint32) bool { return place == hashtable.Missing })
		for i, place := range places {
			hashes[i] = keys.Hash(int(place))
		}
		err := run.Find(hashes[:len(places)], func(block sstable.Block, candidates []uint32) error {
			for _, i := range candidates {
				key := places[i]
				value, found, err := findIn(block.Data, keys, key)
				if found {
					err = visit(key, Value{value, run})
				}
				if err != nil {
					return block.Damaged(err)
				}
				if found && newestOnly {
					places[i] = hashtable.Missing
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func findIn(block []byte, keys *hashtable.Keys, key uint32) (value []byte, found bool, err error) {
	_, stored, values, ok := splitBlock(block)
	place, err := keys.IndexIn(key, stored)
	for i := 0; i <= place && ok; i++ {
		value, values, ok = CutValue(values)
	}
	if !ok {
		return nil, false, tuple.ErrMalformed
	}
	return value, place >= 0, err
}
