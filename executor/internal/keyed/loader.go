package keyed

import (
	"encoding/binary"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Loader merges stored shards into a state. Several may work on one state at once
// if they keep to different shards.
type Loader struct {
	state              *State
	keys               hashtable.Keys
	values             accumulators
	all, ids, removals []uint32
}

// NewLoader returns a loader for the state.
func (s *State) NewLoader() *Loader {
	return &Loader{state: s, values: s.layout.newAccumulators()}
}

// ShardOf returns the shard that stored bytes belong to.
func ShardOf(stored []byte) (int, error) {
	if len(stored) == 0 || stored[0] >= Shards {
		return 0, tuple.ErrMalformed
	}
	return int(stored[0]), nil
}

// Load merges in the stored form of a shard of a delta or of a state.
func (l *Loader) Load(stored []byte) error {
	shard, err := ShardOf(stored)
	if err != nil {
		return err
	}
	if err := l.decode(stored[1:]); err != nil {
		return err
	}
	n := l.keys.Len()
	l.all, l.ids = counting(l.all, n), sized(l.ids, n)
	l.state.shards[shard].absorb(l.state.layout, &l.keys, l.values, l.all[:n], l.ids)
	l.state.remove(shard, l.ids, l.removals)
	return nil
}

func (l *Loader) decode(src []byte) error {
	n, size := binary.Uvarint(src)
	if size <= 0 || n > uint64(len(src)) {
		return tuple.ErrMalformed
	}
	l.keys.Reset()
	l.values.reset()
	src, err := l.keys.Decode(src[size:], int(n))
	for i := 0; err == nil && i < len(l.values); i++ {
		src, err = l.values[i].Decode(src, int(n))
	}
	if err != nil {
		return err
	}
	for l.removals = l.removals[:0]; len(src) > 0; {
		place, size := binary.Uvarint(src)
		if size <= 0 || place >= n {
			return tuple.ErrMalformed
		}
		l.removals, src = append(l.removals, uint32(place)), src[size:]
	}
	return nil
}
