package state

import (
	"bytes"
	"slices"

	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
)

// One in admittedShare of the keys that a set finds on disk is cached. A key that keeps coming
// soon is, and those that come seldom do not crowd out the new ones, whose eviction takes a fold.
const admittedShare = 16

// isPlainSet reports whether the state has only keys, so that writing one again changes nothing.
func (r *Running) isPlainSet() bool { return len(r.layout.Aggregates) == 0 && r.layout.TTL == 0 }

// MarkNew adds a shard's keys to the state. A tuple's result is whether its key was new.
func (r *Running) MarkNew(state *Keyed, shard int) (err error) {
	s, d := &r.shards[shard], &r.Delta.shards[shard]
	if len(s.ids) == 0 {
		return nil
	}
	s.isNew = slices.Grow(s.isNew[:0], d.table.Len())[:d.table.Len()]
	clear(s.isNew)
	if r.isPlainSet() {
		err = r.addToSet(state, shard)
	} else {
		err = r.renew(state, shard)
	}
	if err != nil {
		return err
	}
	for row, id := range s.ids {
		s.results.Columns[0].AppendBool(s.isNew[id])
		s.order, s.isNew[id] = append(s.order, uint32(row)), false
	}
	return nil
}

// renew writes all of a shard's keys, which starts their ttl again.
func (r *Running) renew(state *Keyed, shard int) error {
	if err := state.fetchDelta(r.Delta, shard); err != nil {
		return err
	}
	firstNew := state.admit(r.Delta, shard)
	for key, id := range r.Delta.shards[shard].ids {
		r.shards[shard].isNew[key] = id >= firstNew
	}
	return nil
}

// addToSet writes and logs only those of a shard's keys that are new.
func (r *Running) addToSet(state *Keyed, shard int) (err error) {
	s, d, g := &r.shards[shard], &r.Delta.shards[shard], &state.shards[shard]
	keys, rows := d.table.Keys(), d.rows()
	g.begin(r.layout, nil)
	if g.cache != nil {
		rows, err = state.absentFromSet(shard, keys, rows)
		if err != nil {
			return err
		}
	}
	firstNew := uint32(g.table.Len())
	d.ids = Resized(d.ids, len(rows))
	g.admit(r.layout, keys, rows, d.ids, nil)
	added := d.ids[:0]
	for i, id := range d.ids {
		if id >= firstNew {
			added, s.isNew[rows[i]] = append(added, rows[i]), true
		}
	}
	if r.logged { // even with no keys, since it forgets the times of an earlier ttl
		s.newKeys.Reset()
		s.newKeys.Take(keys, added)
		d.encoded = new(partHead).encode(d.encoded[:0], shard, &s.newKeys, nil)
	}
	state.record(shard, d.encoded)
	return nil
}

// absentFromSet returns those of some distinct keys that neither the cache nor the disk has.
func (s *Keyed) absentFromSet(shard int, keys *hashtable.Keys, rows []uint32) ([]uint32, error) {
	g := &s.shards[shard]
	c, missing := g.cache, g.misses(keys, rows)
	c.beginChange(s.disk.Versions(), len(rows))
	isAbsent := bytes.Repeat([]byte{1}, keys.Len())
	var admitted []uint32
	err := s.withRuns(shard, false, func(runs []*sstable.Run) error {
		return s.merger.withStack(func(stack *layers.Stack) error {
			found, err := stack.Present(runs, c.effect, keys, missing)
			for i, row := range found {
				isAbsent[row] = 0
				if (uint32(i)+c.version)%admittedShare == 0 {
					admitted = append(admitted, row)
				}
			}
			return err
		})
	})
	g.admit(s.layout, keys, admitted, make([]uint32, len(admitted)), nil)
	n := 0
	for _, row := range missing { // with no branch, since it could not be predicted
		missing[n] = row
		n += int(isAbsent[row])
	}
	return missing[:n], err
}
