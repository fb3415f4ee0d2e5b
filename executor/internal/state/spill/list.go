package spill

import (
	"bytes"
	"slices"
)

// List is records in memory. The zero value is empty.
type List struct {
	prefixes []uint64
	entries  []entry
	data     []byte
}

// entry says where a record's key and value are, and which version of its table logged it.
type entry struct {
	start, key, value uint32
	version           uint32 // its low bits
}

const entryBytes = 8 + 16

// Add adds a copy of a record.
func (l *List) Add(r Record) { l.add(r, 0) }

func (l *List) add(r Record, version uint32) {
	l.prefixes = append(l.prefixes, r.Prefix)
	l.entries = append(l.entries, entry{uint32(len(l.data)), uint32(len(r.Key)), uint32(len(r.Value)), version})
	l.data = append(append(l.data, r.Key...), r.Value...)
}

// Len returns the number of records.
func (l *List) Len() int { return len(l.entries) }

// IsLarge reports whether the list is worth draining, if it is there only to sort a stretch of records.
func (l *List) IsLarge() bool { return l.bytes() > 256<<10 }

func (l *List) bytes() int { return entryBytes*len(l.entries) + len(l.data) }

func (l *List) memoryBytes() int { return entryBytes*cap(l.entries) + cap(l.data) }

func (l *List) key(e entry) []byte { return l.data[e.start:][:e.key] }

func (l *List) at(i int) Record {
	e := l.entries[i]
	return Record{l.prefixes[i], l.key(e), l.data[e.start+e.key:][:e.value]}
}

// Drain visits the records in order, and empties the list.
func (l *List) Drain(visit Visitor) error {
	l.sort()
	for i := range l.entries {
		if err := visit(l.at(i)); err != nil {
			return err
		}
	}
	l.prefixes, l.entries, l.data = l.prefixes[:0], l.entries[:0], l.data[:0]
	return nil
}

func (l *List) sort() {
	if !slices.IsSorted(l.prefixes) {
		order := Order(l.prefixes)
		l.prefixes, l.entries = permuted(l.prefixes, order), permuted(l.entries, order)
	}
	byKey := func(a, b entry) int { return bytes.Compare(l.key(a), l.key(b)) }
	for start, end := 0, 0; start < len(l.entries); start = end {
		for end < len(l.entries) && l.prefixes[end] == l.prefixes[start] {
			end++
		}
		if ties := l.entries[start:end]; len(ties) > 1 && !slices.IsSortedFunc(ties, byKey) {
			slices.SortFunc(ties, func(a, b entry) int {
				if order := byKey(a, b); order != 0 {
					return order
				}
				return int(a.start) - int(b.start) // which is the order of arrival
			})
		}
	}
}

func permuted[T any](values []T, order []uint32) []T {
	result := make([]T, len(values))
	for i, place := range order {
		result[i] = values[place]
	}
	return result
}
