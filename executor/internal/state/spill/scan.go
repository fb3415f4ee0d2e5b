package spill

import (
	"errors"
	"slices"

	"tridentctl/executor/internal/store/sstable"
)

// source is a scan's place in a range of one run or one list.
type source struct {
	Record         // whose prefix is counted from base
	from, to, base uint64
	age            int // of sources that tie, the one with the lowest goes first

	blocks *sstable.Cursor
	block  blockReader
	// unread is set if only the first prefix of the next block is known. A block is read no
	// sooner than it is needed, so a short scan of many runs reads few.
	unread bool

	list   *List
	next   int
	folded *uint32 // if set, the records up to this version are left out
}

// advance moves to the next record or block, and reports whether there is one.
func (s *source) advance() (bool, error) {
	if s.list != nil {
		return s.advanceInList(), nil
	}
	if s.unread {
		if !s.blocks.Next() {
			return false, s.blocks.Err()
		}
		s.block, s.unread = newBlockReader(s.blocks.Block()), false
	}
	for len(s.block.Data) > 0 {
		if err := s.block.read(&s.Record); err != nil || s.Prefix > s.to {
			return false, err
		}
		if s.Prefix >= s.from {
			s.Prefix -= s.base
			return true, nil
		}
	}
	first, _, found := s.blocks.Peek()
	s.Record, s.unread = Record{Prefix: max(first, s.from) - s.base}, true
	return found, s.blocks.Err()
}

func (s *source) advanceInList() bool {
	for ; s.next < s.list.Len() && s.list.prefixes[s.next] <= s.to; s.next++ {
		if s.folded == nil || isAfter(s.list.entries[s.next].version, *s.folded) {
			s.Record = s.list.at(s.next)
			s.Prefix -= s.base
			s.next++
			return true
		}
	}
	return false
}

// isAfter compares the low bits of two versions.
func isAfter(version, other uint32) bool { return int32(version-other) > 0 }

func (s *source) isBefore(other *source) bool {
	if s.Prefix == other.Prefix && s.unread != other.unread {
		return s.unread
	}
	order := s.compare(&other.Record)
	return order < 0 || order == 0 && s.age < other.age
}

// sources is a binary heap, once merge has begun.
type sources []*source

// addRun and addList take the sources oldest first.
func (h *sources) addRun(run *sstable.Run, from, to, base uint64) {
	blocks := run.Scan(from, to)
	blocks.Seek(from) // which starts with small reads
	*h = append(*h, &source{from: from, to: to, base: base, age: len(*h), blocks: blocks})
}

func (h *sources) addList(list *List, folded *uint32, from, to, base uint64) {
	next, _ := slices.BinarySearch(list.prefixes, from)
	*h = append(*h, &source{to: to, base: base, age: len(*h), list: list, next: next, folded: folded})
}

// merge visits the records of all sources in order.
func (h sources) merge(visit func(*source) error) error {
	if err := h.begin(); err != nil {
		return err
	}
	return h.resume(visit)
}

func (h *sources) begin() error {
	heap := (*h)[:0]
	for _, s := range *h {
		found, err := s.advance()
		if err != nil {
			return err
		}
		if found {
			heap = append(heap, s)
		}
	}
	for i := len(heap)/2 - 1; i >= 0; i-- {
		heap.sift(i)
	}
	*h = heap
	return nil
}

// resume goes on with a merge that has begun. A record that gets ErrStop is the next call's first.
func (h *sources) resume(visit func(*source) error) error {
	for len(*h) > 0 {
		heap := *h
		first := heap[0]
		if !first.unread {
			if err := visit(first); err != nil {
				return first.failure(err)
			}
		}
		found, err := first.advance()
		if err != nil {
			return err
		}
		if !found {
			heap[0], *h = heap[len(heap)-1], heap[:len(heap)-1]
		}
		h.sift(0)
	}
	return nil
}

func (h sources) each(visit Visitor) error {
	return h.merge(func(s *source) error { return visit(s.Record) })
}

// failure returns what a scan returns when its visitor has returned an error.
func (s *source) failure(err error) error {
	switch {
	case errors.Is(err, ErrStop):
		return nil
	case s.list != nil:
		return err
	}
	return s.block.locate(err)
}

func (h sources) sift(i int) {
	for child := 2*i + 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].isBefore(h[child]) {
			child++
		}
		if !h[child].isBefore(h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}
