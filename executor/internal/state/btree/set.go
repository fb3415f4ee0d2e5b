package btree

import (
	"bytes"
	"sync"
)

// Set is the sum of some trees, in any order. It may be read from many goroutines.
type Set []Tree

// Total returns the sum of the counts. It reads no attachment.
func (s Set) Total() (total int64, err error) {
	for i := 0; i < len(s) && err == nil; i++ {
		err = s[i].eachInRoot(func(_ []byte, count int64) bool {
			total += count
			return true
		})
	}
	return total, err
}

// AddCounts adds to counts[i] the count of members[i]. The members are in rising order.
func (s Set) AddCounts(members [][]byte, counts []int64) error {
	r := newReader(s)
	defer r.release()
	for i := range r.cursors {
		r.cursors[i].addCounts(s[i].height, members, counts)
	}
	return r.err()
}

// Each visits the members whose counts are not zero, in rising order, until visit returns
// false. A member is lent for the call.
func (s Set) Each(visit func(member []byte, count int64) bool) error { return s.each(visit, false) }

// mostCancelled is about how many entries can be read in the time of one search by place.
const mostCancelled = 4 << 10

// EachPresent is Each for a set in which no count is negative. It jumps over long stretches of
// withdrawn members, which pile up at the start when the least is withdrawn again and again.
func (s Set) EachPresent(visit func(member []byte, count int64) bool) error {
	return s.each(visit, true)
}

func (s Set) each(visit func([]byte, int64) bool, mayJump bool) error {
	switch {
	case len(s) == 0:
		return nil
	case len(s) == 1 && s[0].height == 0:
		return s[0].eachInRoot(visit)
	}
	r := newReader(s)
	defer r.release()
	r.start(nil)
	var passed int64
	for cancelled := 0; len(r.heap) > 0; {
		count := r.pop()
		switch {
		case r.failed:
			return r.err()
		case count != 0:
			if !visit(r.member, count) {
				return nil
			}
			passed, cancelled = passed+count, 0
		case mayJump && cancelled == mostCancelled:
			next := r.memberAt(passed) // or the greatest that any tree has, if no more are present
			if bytes.Compare(next, r.member) <= 0 {
				return r.err()
			}
			r.start(next)
			cancelled = 0
		default:
			cancelled++
		}
	}
	return r.err()
}

// EachInTurn is Each for trees that are lists. It visits the entries of one tree after another, as they were written.
func (s Set) EachInTurn(visit func(member []byte, count int64) bool) error {
	var c cursor
	for _, tree := range s {
		c.open(tree)
		for c.next(); c.isValid; c.next() {
			if !visit(c.current.member, c.current.count) {
				return nil
			}
		}
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

// At returns the member at a place, counting from 0 and counting repeats. No count may be
// negative, and the place must be below the total.
func (s Set) At(place int64) ([]byte, error) {
	r := newReader(s)
	defer r.release()
	member := r.memberAt(place)
	return member, r.err()
}

// reader has a cursor for each tree of a set.
type reader struct {
	cursors []cursor
	heap    []*cursor // those that are not at their end, with the least member first
	member  []byte
	failed  bool
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func newReader(s Set) *reader {
	r := readers.Get().(*reader)
	for cap(r.cursors) < len(s) {
		r.cursors = append(r.cursors[:cap(r.cursors)], cursor{})
	}
	r.cursors, r.failed = r.cursors[:len(s)], false
	for i := range s {
		r.cursors[i].open(s[i])
	}
	return r
}

func (r *reader) release() {
	for i := range r.cursors {
		r.cursors[i].open(Tree{})
	}
	readers.Put(r)
}

func (r *reader) err() error {
	for i := range r.cursors {
		if err := r.cursors[i].err; err != nil {
			return err
		}
	}
	return nil
}

// start puts every cursor at its first entry that is not less than member.
func (r *reader) start(member []byte) {
	r.heap = r.heap[:0]
	for i := range r.cursors {
		c := &r.cursors[i]
		c.seek(member)
		if c.isValid {
			r.heap = append(r.heap, c)
		}
		r.failed = r.failed || c.err != nil
	}
	for i := len(r.heap)/2 - 1; i >= 0; i-- {
		r.siftDown(i)
	}
}

// pop moves past the least member, which it leaves in r.member, and returns its count.
func (r *reader) pop() (count int64) {
	r.member = append(r.member[:0], r.heap[0].current.member...)
	for {
		c := r.heap[0]
		count += c.current.count
		c.next()
		if !c.isValid {
			last := len(r.heap) - 1
			r.heap[0], r.heap, r.failed = r.heap[last], r.heap[:last], r.failed || c.err != nil
		}
		r.siftDown(0)
		if len(r.heap) == 0 || r.heap[0] == c || !bytes.Equal(r.heap[0].current.member, r.member) {
			return count
		}
	}
}

func (r *reader) siftDown(i int) {
	heap := r.heap
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && isBefore(heap[child+1], heap[child]) {
			child++
		}
		if !isBefore(heap[child], heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

func isBefore(a, b *cursor) bool { return bytes.Compare(a.current.member, b.current.member) < 0 }
