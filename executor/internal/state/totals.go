package state

// Float arithmetic rounds, so merging a key's changes in another grouping may give another last
// digit. A row that is withdrawn must be just as it was added. So a state whose changes are read
// logs the totals of its floats, which no later merge can alter.

import (
	"slices"

	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// rounded returns the aggregates whose results may depend on the grouping of merges. Those that
// take withdrawals are exact.
func (l *Layout) rounded() (mask layers.Mask) {
	for i, aggregate := range l.Aggregates {
		if aggregate.Result == tuple.Float && !l.Counted {
			mask |= layers.MaskOf(i)
		}
	}
	return mask
}

// encodeMerged makes a delta's part again after its merge, with totals in place of rounded values.
func (g *stateShard) encodeMerged(layout *Layout, shard int, from *deltaShard, t *timing) {
	part := groups{table: from.table, values: slices.Clone(from.values[:len(layout.Aggregates)])}
	head := partHead{timing: t, totals: layout.rounded(), removals: from.removals}
	for i, aggregate := range layout.Aggregates {
		if head.totals.Has(i) {
			part.values[i] = aggregate.New()
			part.values[i].Grow(len(from.ids))
			part.values[i].Merge(from.rows(), g.values[i], from.ids)
		}
	}
	from.encoded = part.encode(from.encoded[:0], shard, len(part.values), head)
}

// takeOut removes some keys from the shard, and returns their values with a part's merged in.
// The part's totals replace what the keys had.
func (g *stateShard) takeOut(layout *Layout, keys *hashtable.Keys, rows []uint32, values accumulators, totals layers.Mask) accumulators {
	ids := make([]uint32, len(rows))
	g.table.Find(keys, rows, ids)
	g.hideExpired(ids, noCutoff)
	present := slices.DeleteFunc(slices.Clone(rows), func(row uint32) bool { return ids[row] == hashtable.Missing })
	ids = withoutMissing(ids)
	whole := layout.newAccumulators()
	for i, value := range whole {
		value.Grow(len(rows))
		if len(ids) > 0 && !totals.Has(i) {
			value.Merge(present, g.values[i], ids)
		}
		value.Merge(rows, values[i], rows)
	}
	for _, id := range ids {
		g.drop(id)
	}
	return whole
}

// clearing is the timing of a part that drops all of a shard's keys.
var clearing = timing{cutoff: layers.LatestTime, times: []int64{0}}

// LogWhole makes the delta that was just merged log all of a shard, if it has values that round. It
// is for a batch that gives out all the rows as changes, and loads the shard.
func (s *Keyed) LogWhole(d *Delta, shard int) error {
	if s.layout.rounded() == 0 || !d.logged {
		return nil
	}
	if s.shards[shard].cache != nil {
		if err := s.withRuns(shard, false, func(runs []*sstable.Run) error { return s.makeResident(shard, runs) }); err != nil {
			return err
		}
	}
	from := &d.shards[shard]
	from.encoded, from.whole = new(groups).encode(from.encoded[:0], shard, 0, partHead{timing: &clearing}), s.Encode(shard)
	return nil
}
