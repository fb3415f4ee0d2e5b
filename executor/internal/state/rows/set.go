package rows

import (
	"cmp"

	"tridentctl/executor/internal/state/btree"
	"tridentctl/plugins/multiset"
)

// Set is the rows of one key. The zero value is empty. If reading the disk fails, it seems to have
// fewer rows, and the call that gave it returns the error.
type Set struct {
	memory multiset.Set
	stored *storedSet // if set, memory is unused
}

type storedSet struct {
	trees btree.Set
	err   error
}

func (s *storedSet) note(err error) { s.err = cmp.Or(s.err, err) }

// All yields each row and its count, in rising order. A row is lent until the next is yielded.
func (s Set) All(yield func(row []byte, count int64) bool) {
	if s.stored == nil {
		s.memory.All(yield)
		return
	}
	s.stored.note(s.stored.trees.EachPresent(yield))
}

// Total returns the number of rows, counting repeats.
func (s Set) Total() int64 {
	if s.stored == nil {
		return s.memory.Total()
	}
	total, err := s.stored.trees.Total()
	s.stored.note(err)
	return total
}

// IsEmpty reports whether there is no row.
func (s Set) IsEmpty() bool {
	if s.stored == nil {
		return s.memory.IsEmpty()
	}
	return s.Total() == 0
}

// Counts returns the count in the set of each change's row, reusing a buffer.
func (s Set) Counts(buffer []int64, changes multiset.Entries) []int64 {
	counts := buffer[:0]
	if s.stored == nil {
		counter := s.memory.NewCounter()
		for row := range changes.All {
			counts = append(counts, counter.Count(row))
		}
		return counts
	}
	var rows [][]byte
	for row := range changes.All {
		rows, counts = append(rows, row), append(counts, 0)
	}
	s.stored.note(s.stored.trees.AddCounts(rows, counts))
	return counts
}
