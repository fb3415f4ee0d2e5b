// Package keyed holds values by key: a worker's share of a batch, the whole
// batch's aggregate, and the state that batches are merged into.
package keyed

import (
	"encoding/binary"
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Shards is the number of parts of a Delta or a State. Different shards may be
// worked on at the same time.
const Shards = hashtable.Shards

// Layout says what is held for each key.
type Layout struct {
	Key        tuple.Schema
	Values     tuple.Schema
	Aggregates []plugins.Aggregate // one for each value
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

// groups is distinct keys and their values. The zero value is empty.
type groups struct {
	table  hashtable.Table
	values accumulators
}

func (g *groups) live() int { return g.table.Len() - g.table.Removed() }

// absorb merges in the given rows of a list of keys and their values, and sets
// ids[i] to the group that took rows[i].
func (g *groups) absorb(layout *Layout, keys *hashtable.Keys, values accumulators, rows, ids []uint32) {
	if g.values == nil {
		g.values = layout.newAccumulators()
	}
	g.table.Intern(keys, rows, ids)
	for i, value := range g.values {
		value.Grow(g.table.Len())
		value.Merge(ids, values[i], rows)
	}
}

// appendRows adds the given groups to those columns that out has. The key's
// columns must be all there or all absent.
func (g *groups) appendRows(layout *Layout, out *tuple.Chunk, ids []uint32) error {
	out.Len += len(ids)
	key := out.Columns[:len(layout.Key)]
	for i, column := range out.Columns[len(key):] {
		if column != nil {
			g.values[i].Result(column, ids)
		}
	}
	if len(key) == 0 || key[0] == nil {
		return nil
	}
	return g.table.Keys().Values(key, ids)
}

// checkRange returns an error if a value of one of the given groups has overflowed.
func (g *groups) checkRange(layout *Layout, ids []uint32) error {
	for i, value := range g.values {
		overflower, can := value.(plugins.Overflower)
		if !can {
			continue
		}
		if id, found := overflower.Overflowed(ids); found {
			key := tuple.NewChunk(layout.Key)
			if err := g.table.Keys().Values(key.Columns, []uint32{id}); err != nil {
				return err
			}
			field := layout.Values[i]
			return fmt.Errorf("%q overflows a 64-bit %s for the key %s", field.Name, field.Type, key.FormatObject(nil, layout.Key, 0))
		}
	}
	return nil
}

// encode appends the stored form of a shard's groups, with their first width
// values, and of the places of those among them whose keys are to be removed.
func (g *groups) encode(dst []byte, shard, width int, removals []uint32) []byte {
	dst = binary.AppendUvarint(append(dst, byte(shard)), uint64(g.table.Len()))
	dst = g.table.Keys().Encode(dst)
	for _, value := range g.values[:width] {
		dst = value.Encode(dst)
	}
	for _, place := range removals {
		dst = binary.AppendUvarint(dst, uint64(place))
	}
	return dst
}

// sized returns a slice of n numbers, reusing s.
func sized(s []uint32, n int) []uint32 { return slices.Grow(s[:0], n)[:n] }

// counting returns 0 to n-1 in s, which keeps the numbers that it holds.
func counting(s []uint32, n int) []uint32 {
	for len(s) < n {
		s = append(s, uint32(len(s)))
	}
	return s
}
