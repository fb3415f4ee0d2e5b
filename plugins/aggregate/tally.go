package aggregate

import "tridentctl/plugins"

// Tally is count_distinct over parts that come and go, as in a sliding window. It knows
// how many parts hold each value, so a part costs only its own size.
type Tally struct {
	members sets
	holders []int32 // for each member
	sizes   []int64 // for each group
	entries []uint32
}

// NewTally returns a tally with no groups, or nil unless a is count_distinct.
func NewTally(a plugins.Aggregate) *Tally {
	if _, counts := a.New().(*distinctCounter); !counts {
		return nil
	}
	return new(Tally)
}

// Reset drops every group.
func (t *Tally) Reset() {
	t.members.Reset()
	t.holders, t.sizes = t.holders[:0], t.sizes[:0]
}

// Add puts a group of one of the aggregate's accumulators into group g.
func (t *Tally) Add(g uint32, parts plugins.Accumulator, part uint32) { t.change(g, parts, part, 1) }

// Remove undoes an Add. The part must not have changed since.
func (t *Tally) Remove(g uint32, parts plugins.Accumulator, part uint32) {
	t.change(g, parts, part, -1)
}

func (t *Tally) change(g uint32, parts plugins.Accumulator, part uint32, by int32) {
	t.members.Grow(int(g) + 1)
	t.sizes = grow(t.sizes, int(g)+1)
	from := parts.(*distinctCounter)
	t.entries = from.entries(t.entries, part)
	for _, entry := range t.entries {
		member := t.members.insert(g, from.members[entry].word, from.key(entry))
		t.holders = grow(t.holders, int(member)+1)
		had := t.holders[member]
		if t.holders[member] += by; had == 0 || had+by == 0 {
			t.sizes[g] += int64(by)
		}
	}
}

// Count returns the number of different values in a group that something was added to.
func (t *Tally) Count(g uint32) int64 { return t.sizes[g] }
