package state

import "tridentctl/plugins/hashtable"

// Loader merges stored shards into a state. Several may work on one state at once
// if they keep to different shards.
type Loader struct {
	state              *Keyed
	keys               hashtable.Keys
	values             accumulators
	timing             timing
	all, ids, removals []uint32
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
	t, err := l.decode(stored)
	if err != nil {
		return err
	}
	n, g, layout := l.keys.Len(), &l.state.shards[shard], l.state.layout
	l.all, l.ids = counting(l.all, n), Resized(l.ids, n)
	g.begin(layout, t)
	g.admit(layout, &l.keys, l.all[:n], l.ids, t)
	g.values.merge(l.ids, l.values, l.all[:n])
	l.removals, err = g.appendEmptied(l.removals, layout, l.ids)
	g.remove(layout, l.ids, l.removals)
	return err
}
