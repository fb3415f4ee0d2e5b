package state

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/state/large"
	"tridentctl/executor/internal/state/layers"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Shards is the number of parts of a Delta or a Keyed. Different shards may be
// worked on at the same time.
const Shards = hashtable.Shards

// Layout says what is held for each key.
type Layout struct {
	Key        tuple.Schema
	Values     tuple.Schema
	Aggregates []plugins.Aggregate // one for each value, and one more if Counted is set
	// Counted is set if rows can be withdrawn. The last aggregate then counts each key's
	// rows, and a key that has none left is removed, unless the key has no fields.
	Counted bool
	// TTL, unless it is 0, is how long a state keeps a key after its last write.
	TTL time.Duration
	// ExpiresInBatches is set if the ttl takes keys away only in MergeChanges, so that
	// something can be told of each. Until then they can still be read.
	ExpiresInBatches bool

	keepsMembers bool
	treesFrom    *large.Threshold // set if keepsMembers is
	earlier      *layers.Earlier  // see Reading
}

// AllowLargeValues lets one key's value be larger than memory. Such a state takes only deltas.
func (l *Layout) AllowLargeValues() {
	l.treesFrom = new(large.Threshold)
	for i, aggregate := range l.Aggregates {
		if allowed, keepsMembers := large.Allow(aggregate, l.treesFrom); keepsMembers {
			l.Aggregates[i], l.keepsMembers = allowed, true
		}
	}
}

// timingAt returns the timing of a change made now, which is nil without a ttl.
func (l *Layout) timingAt(now int64) *timing {
	if l.TTL == 0 {
		return nil
	}
	return &timing{cutoff: now - int64(l.TTL), times: []int64{now}}
}

// Schema returns the fields of a row: the key's, then the values.
func (l *Layout) Schema() tuple.Schema { return slices.Concat(l.Key, l.Values) }

// accumulators holds the values of numbered groups.
type accumulators []plugins.Accumulator

func (l *Layout) newAccumulators() accumulators {
	values := make(accumulators, len(l.Aggregates))
	for i, aggregate := range l.Aggregates {
		values[i] = aggregate.New()
	}
	return values
}

func (values accumulators) reset() {
	for _, value := range values {
		value.Reset()
	}
}

// addRows makes sure of so many groups, and adds rows to them unless arguments is nil.
func (values accumulators) addRows(groups int, ids []uint32, arguments [][]*tuple.Vector) {
	for i, value := range values {
		value.Grow(groups)
		if arguments != nil {
			value.Update(ids, arguments[i])
		}
	}
}

func (values accumulators) merge(ids []uint32, later accumulators, rows []uint32) {
	for i, value := range values {
		value.Merge(ids, later[i], rows)
	}
}

// groups is distinct keys and their values. The zero value is empty.
type groups struct {
	table  hashtable.Table
	values accumulators
}

// intern sets ids[i] to the group of key rows[i] of keys, making those that are new.
func (g *groups) intern(layout *Layout, keys *hashtable.Keys, rows, ids []uint32) {
	if g.values == nil {
		g.values = layout.newAccumulators()
	}
	g.table.Intern(keys, rows, ids)
	for _, value := range g.values {
		value.Grow(g.table.Len())
	}
}

// absorb merges in the given rows of a list of keys and their values, and sets
// ids[i] to the group that took rows[i].
func (g *groups) absorb(layout *Layout, keys *hashtable.Keys, values accumulators, rows, ids []uint32) {
	g.intern(layout, keys, rows, ids)
	g.values.merge(ids, values, rows)
}

// appendRows adds the given groups to those columns that out has. The key's
// columns must be all there or all absent.
func (g *groups) appendRows(layout *Layout, out *tuple.Chunk, ids []uint32) error {
	return layout.appendRows(out, g.table.Keys(), g.values, ids)
}

func (l *Layout) appendRows(out *tuple.Chunk, keys *hashtable.Keys, values accumulators, ids []uint32) error {
	out.Len += len(ids)
	key := out.Columns[:len(l.Key)]
	for i, column := range out.Columns[len(key):] {
		if column == nil {
			continue
		}
		if err := large.Result(values[i], column, ids); err != nil {
			return err
		}
	}
	if len(key) == 0 || key[0] == nil {
		return nil
	}
	return keys.Values(key, ids)
}

// checkRange returns an error if a value of one of the given groups has overflowed.
func (g *groups) checkRange(layout *Layout, ids []uint32) error {
	for i, value := range g.values {
		overflower, can := value.(plugins.Overflower)
		if !can {
			continue
		}
		if id, found := overflower.Overflowed(ids); found {
			return layout.overflow(i, g.table.Keys(), id)
		}
	}
	return nil
}

// overflow returns the error for value i of the given key being out of range.
func (l *Layout) overflow(i int, keys *hashtable.Keys, id uint32) error {
	key := tuple.NewChunk(l.Key)
	if err := keys.Values(key.Columns, []uint32{id}); err != nil {
		return err
	}
	return fmt.Errorf("%q overflows %s for the key %s", l.Values[i].Name, DescribeRange(l.Values[i].Type), key.FormatObject(nil, l.Key, 0))
}

// DescribeRange names what a value of type t overflows.
func DescribeRange(t tuple.Type) string {
	if t.IsDecimal() {
		return "the 38 digits of a " + t.String()
	}
	return "a 64-bit " + t.String()
}

// counting returns 0 to n-1 in s, which keeps the numbers that it holds.
func counting(s []uint32, n int) []uint32 {
	for len(s) < n {
		s = append(s, uint32(len(s)))
	}
	return s
}

// Resized returns a slice of n values, reusing s.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// errOverdrawn means that an operator has broken the rule that a stream withdraws only what it added.
var errOverdrawn = errors.New("more rows of a key were withdrawn than had been added")

// appendEmptied appends the places among ids of the groups that a Counted layout must remove.
func (g *groups) appendEmptied(places []uint32, layout *Layout, ids []uint32) ([]uint32, error) {
	if !layout.Counted || len(ids) == 0 {
		return places, nil
	}
	counts := tuple.NewVector(tuple.Int)
	g.values[len(layout.Values)].Result(counts, ids)
	for place, count := range counts.Ints {
		if count < 0 {
			return nil, errOverdrawn
		}
		if count == 0 && len(layout.Key) > 0 {
			places = append(places, uint32(place))
		}
	}
	return places, nil
}
