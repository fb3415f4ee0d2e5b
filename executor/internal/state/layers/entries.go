// Package layers is the merge operator of a table of accumulators by key.
//
// A shard of such a table is a stack of layers, each of which is a part of the log or a sorted
// run. A layer has entries, which add to the older entries of their keys, and an Effect on all
// older entries, which is how a ttl drops them. Adjacent layers combine into one that does the
// same, so they may be folded and merged in any grouping.
package layers

import (
	"math"

	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
)

// Shape says what the entries of a table hold.
type Shape struct {
	Aggregates []plugins.Aggregate
	// DropsEmptied is set if the last aggregate counts rows, and a key that has none is absent.
	DropsEmptied bool
	// Earlier is set if the runs that are read have other aggregates.
	Earlier *Earlier
}

// Entries is a list of keys, each with a group of every aggregate.
type Entries struct {
	Keys   hashtable.Keys
	Values []plugins.Accumulator
	marks  []Mark // of the first entries; the rest are Plain

	earlier *Earlier
	stored  *Entries // a block as it was read, if earlier is set
}

// NewEntries returns an empty list.
func (s Shape) NewEntries() *Entries {
	e := &Entries{earlier: s.Earlier}
	for _, aggregate := range s.Aggregates {
		e.Values = append(e.Values, aggregate.New())
	}
	return e
}

// Len returns the number of entries.
func (e *Entries) Len() int { return e.Keys.Len() }

// Reset empties the list and keeps its memory.
func (e *Entries) Reset() {
	e.Keys.Reset()
	for _, value := range e.Values {
		value.Reset()
	}
	e.marks = e.marks[:0]
}

// Mark returns the mark of entry i.
func (e *Entries) Mark(i int) Mark {
	if i < len(e.marks) {
		return e.marks[i]
	}
	return Plain
}

// SetMark sets the mark of entry i.
func (e *Entries) SetMark(i int, m Mark) {
	if i >= len(e.marks) && m == Plain {
		return
	}
	for len(e.marks) <= i {
		e.marks = append(e.marks, Plain)
	}
	e.marks[i] = m
}

// Mark says when an entry was written, and what it keeps of its key's older entries.
type Mark struct {
	// Time is that of the key's last write, in Unix nanoseconds, or Untimed, or Dropped for a tombstone.
	Time int64
	// The older entry had expired if its time is at or before Floor, or if it has none and
	// DropsUntimed is set.
	Floor        int64
	DropsUntimed bool
	// Replaces has the aggregates whose older values do not count.
	Replaces Mask
}

// Plain is the mark of an entry that only adds to its key, without a ttl.
var Plain = Mark{Time: Untimed, Floor: NoCutoff}

// Tombstone is the mark of a key that was removed.
var Tombstone = Mark{Time: Dropped, Floor: NoCutoff, Replaces: All}

// keeps reports whether an older entry with the given time is still there when this one is written.
func (m Mark) keeps(time int64) bool {
	if time == Untimed {
		return !m.DropsUntimed
	}
	return time > m.Floor
}

// After returns the mark for an entry that the given effect comes before, in the same layer.
func (m Mark) After(e Effect) Mark {
	moved := m
	moved.DropsUntimed = !m.keeps(e.untimed)
	switch {
	case !e.forgets:
		moved.Floor = max(m.Floor, e.cutoff)
	case m.keeps(e.forgotten):
		moved.Floor = e.cutoff
	default:
		moved.Floor = LatestTime
	}
	return moved
}

// Mask is a set of aggregates, by their places. The top bit stands for all from there on.
type Mask uint64

// All has every aggregate.
const All Mask = math.MaxUint64

// MaskOf returns the set of one aggregate.
func MaskOf(aggregate int) Mask { return 1 << min(aggregate, 63) }

// Has reports whether an aggregate is in the set.
func (m Mask) Has(aggregate int) bool { return m&MaskOf(aggregate) != 0 }
