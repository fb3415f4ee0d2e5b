package state

import (
	"bytes"
	"slices"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Diff is the net change to some rows. No row is both withdrawn and added.
type Diff struct {
	// Before and After have rows as they were and as they are, some of which are unchanged.
	Before, After *tuple.Chunk
	// Withdrawn has places in Before, and Added in After.
	Withdrawn, Added []uint32
}

// Len returns the number of withdrawals and additions.
func (d *Diff) Len() int { return len(d.Withdrawn) + len(d.Added) }

// Reset empties the diff, whose rows have the given fields.
func (d *Diff) Reset(fields func() tuple.Schema) {
	if d.Before == nil || isOversized(cap(d.Withdrawn)+cap(d.Added), d.Len()) {
		*d = Diff{Before: tuple.NewChunk(fields()), After: tuple.NewChunk(fields())}
	}
	d.Before.Reset()
	d.After.Reset()
	d.Withdrawn, d.Added = d.Withdrawn[:0], d.Added[:0]
}

// Replace records that a row of Before became a row of After, unless they are the same from
// the given field on. Either may be hashtable.Missing.
func (d *Diff) Replace(before, after uint32, firstField int) {
	if before != hashtable.Missing && after != hashtable.Missing && d.same(int(before), int(after), firstField) {
		return
	}
	if before != hashtable.Missing {
		d.Withdrawn = append(d.Withdrawn, before)
	}
	if after != hashtable.Missing {
		d.Added = append(d.Added, after)
	}
}

// same compares stored forms. Values that compare as equal, such as 0 and -0, can still be
// told apart downstream.
func (d *Diff) same(before, after, firstField int) bool {
	var x, y [64]byte
	for i, column := range d.Before.Columns[firstField:] {
		if !bytes.Equal(column.EncodeValue(x[:0], before), d.After.Columns[firstField+i].EncodeValue(y[:0], after)) {
			return false
		}
	}
	return true
}

// Diff returns what Keyed.MergeChanges did to a shard's rows.
func (d *Delta) Diff(shard int) *Diff { return &d.shards[shard].diff }

// MergeChanges is Merge, and also leaves the change to the shard's rows in the delta. Under
// a layout that ExpiresInBatches, it drops the keys that have expired if expire is set.
// It always does so if the delta has keys for the shard.
func (s *Keyed) MergeChanges(d *Delta, shard int, expire bool) error {
	from, g := &d.shards[shard], &s.shards[shard]
	diff := &from.diff
	diff.Reset(s.layout.Schema)
	isDue := expire && s.layout.ExpiresInBatches && d.timing != nil && g.oldestWrite() <= d.timing.cutoff
	if from.table.Len() == 0 && !isDue {
		return nil
	}
	if err := s.fetchDelta(d, shard); err != nil {
		return err
	}
	if from.table.Len() == 0 {
		err := g.withdrawExpiring(s.layout, d.timing, nil, diff)
		g.begin(s.layout, d.timing)
		if d.logged {
			from.encoded = new(groups).encode(from.encoded[:0], shard, 0, partHead{timing: d.timing})
		}
		return err
	}
	before, err := g.readBefore(s.layout, d.timing, from)
	if err != nil {
		return err
	}
	removals, err := s.mergeValues(d, shard)
	if err != nil {
		return err
	}
	// The disk must expire a key just when this shard would, or its row might never be withdrawn.
	if t := g.asStamped(d.timing); d.logged && (t != d.timing || s.layout.rounded() != 0) {
		g.encodeMerged(s.layout, shard, from, t)
	}
	if err := g.appendRows(s.layout, diff.After, from.ids); err != nil {
		return err
	}
	rest := removals
	for place := range uint32(len(before)) {
		after := place
		if len(rest) > 0 && rest[0] == place {
			after, rest = hashtable.Missing, rest[1:]
		}
		diff.Replace(before[place], after, len(s.layout.Key))
	}
	g.remove(s.layout, from.table.Keys(), from.ids, removals)
	return nil
}

// readBefore adds to a delta's diff the present rows of its keys, and withdraws the others
// that are about to expire. It returns the place of each key's row, or hashtable.Missing.
func (g *stateShard) readBefore(layout *Layout, t *timing, from *deltaShard) ([]uint32, error) {
	places := make([]uint32, from.table.Len())
	g.table.Find(from.table.Keys(), from.rows(), places)
	g.hideExpired(places, noCutoff)
	from.ids = from.ids[:0]
	for i, id := range places {
		if id != hashtable.Missing {
			places[i], from.ids = uint32(len(from.ids)), append(from.ids, id)
		}
	}
	if len(from.ids) > 0 {
		if err := g.appendRows(layout, from.diff.Before, from.ids); err != nil {
			return nil, err
		}
	}
	return places, g.withdrawExpiring(layout, t, from.ids, &from.diff)
}

// withdrawExpiring withdraws the keys that a change with this timing drops, but for those in
// written, which it reorders.
func (g *stateShard) withdrawExpiring(layout *Layout, t *timing, written []uint32, diff *Diff) error {
	if t == nil || g.ages == nil || g.ages.due(t.cutoff) == 0 {
		return nil
	}
	slices.Sort(written)
	ids := slices.DeleteFunc(g.ages.expiring(t.cutoff), func(id uint32) bool {
		_, isWritten := slices.BinarySearch(written, id)
		return isWritten || g.table.IsRemoved(id)
	})
	for i := range ids {
		diff.Withdrawn = append(diff.Withdrawn, uint32(diff.Before.Len+i))
	}
	return g.appendRows(layout, diff.Before, ids)
}
