package state

import "tridentctl/plugins/hashtable"

// Loader merges stored shards into a state. Several may work on one state at once
// if they keep to different shards. A state that has a disk takes only the parts that are
// about to be committed.
type Loader struct {
	state    *Keyed
	keys     hashtable.Keys
	values   accumulators
	head     partHead
	all, ids []uint32
}

// NewLoader returns a loader for the state.
func (s *Keyed) NewLoader() *Loader {
	return &Loader{state: s, values: s.layout.newAccumulators()}
}

// Load merges in the stored form of a shard of a delta or of a state.
func (l *Loader) Load(stored []byte) error {
	shard, err := ShardOf(stored)
	if err != nil {
		return err
	}
	l.keys.Reset()
	l.values.reset()
	if err := l.head.decode(stored, &l.keys, l.values); err != nil {
		return err
	}
	n, g, layout, t := l.keys.Len(), &l.state.shards[shard], l.state.layout, l.head.timing
	if t != nil && t.cutoff == clearing.cutoff {
		*g = stateShard{}
	}
	if done, err := l.state.writeBlind(shard, n, len(stored), l.values, t); done || err != nil {
		return err
	}
	l.all, l.ids = counting(l.all, n), Resized(l.ids, n)
	rows, values := l.all[:n], l.values
	if err := l.state.fetch(shard, &l.keys, rows, t); err != nil {
		return err
	}
	g.begin(layout, t)
	if l.head.totals != 0 {
		values = g.takeOut(layout, &l.keys, rows, values, l.head.totals)
	}
	g.admit(layout, &l.keys, rows, l.ids, t)
	g.values.merge(l.ids, values, rows)
	l.head.removals, err = g.appendEmptied(l.head.removals, layout, l.ids)
	g.remove(layout, &l.keys, l.ids, l.head.removals)
	if l.head.totals != 0 {
		g.freeDead(layout)
	}
	return err
}
