package btree

import (
	"bytes"
	"sort"
)

// rankSearch looks for the member at a place in a set. That is the greatest in any tree whose
// rank, which is the sum of the set's counts before it, is not above the place.
type rankSearch struct {
	*reader
	place int64
	// The greatest bytes so far whose rank is not above the place, and the least whose rank is.
	low, high []byte
}

// memberAt returns a copy of the member at a place. It moves the cursors.
func (r *reader) memberAt(place int64) (member []byte) {
	s := rankSearch{reader: r, place: place}
	var descent cursor
	for i := range r.cursors {
		descent.open(r.cursors[i].tree)
		if last := s.lastIn(&descent); bytes.Compare(last, member) > 0 {
			member = append(member[:0], last...)
		}
		if descent.err != nil {
			r.cursors[i].err = descent.err
		}
	}
	return member
}

// lastIn returns the greatest member of one tree whose rank is not above the place. It returns
// nil if there is none, and may do so if another tree has a greater one.
func (s *rankSearch) lastIn(c *cursor) []byte {
	var entries []entry
	for height := c.tree.height; ; height-- {
		entries = entries[:0]
		for e := (entry{}); c.take(&e, height); {
			entries = append(entries, e)
		}
		n := sort.Search(len(entries), func(i int) bool { return s.isAbove(entries[i].member) })
		switch {
		case n == 0:
			return nil
		case height == 0:
			return entries[n-1].member
		}
		c.enter(height-1, entries[n-1].child)
	}
}

// isAbove reports whether the rank of some bytes is above the place.
func (s *rankSearch) isAbove(bound []byte) bool {
	switch {
	case bytes.Compare(bound, s.low) <= 0:
		return false
	case s.high != nil && bytes.Compare(bound, s.high) >= 0:
		return true
	}
	var rank int64
	for i := range s.cursors {
		rank += s.cursors[i].seek(bound)
	}
	if rank > s.place {
		s.high = append(s.high[:0], bound...)
		return true
	}
	s.low = append(s.low[:0], bound...)
	return false
}
