package state

// A part is one shard of a delta or of a state. Loading it merges its values into
// those held. uvarint and varint (zigzag) are those of encoding/binary.
//
//	byte     the shard, plus 0x40 if the part was made under a ttl
//	under a ttl:
//	  varint   cutoff: first drop the keys last written at or before this time
//	  uvarint  t, at least 1
//	  varint   t rising times of writing, in Unix nanoseconds, each less the one before
//	uvarint  n
//	keys     n distinct keys (hashtable.Keys.Encode)
//	values   if n > 0, n groups of each aggregate in turn (docs/reference/aggregates.md)
//	uvarint  if t > 1, for each key, which of the times is its own
//	uvarint  to the end, the places among the n of keys to remove afterwards
//
// A part carries its cutoff, not the ttl, so loading repeats what happened whatever
// the ttl is now. One made under a ttl counts the shard's keys that have no time as
// written at its first; one made without forgets the shard's times.

import (
	"encoding/binary"
	"math"

	"tridentctl/plugins/tuple"
)

const timedFlag = 0x40

// noCutoff is the cutoff that drops nothing.
const noCutoff = math.MinInt64

// timing is what a change made under a ttl says about time.
type timing struct {
	cutoff int64
	times  []int64
	timeOf []uint32 // by key, if there are several times
}

// ShardOf returns the shard that stored bytes belong to.
func ShardOf(stored []byte) (int, error) {
	if len(stored) == 0 || stored[0]&^timedFlag >= Shards {
		return 0, tuple.ErrMalformed
	}
	return int(stored[0] &^ timedFlag), nil
}

// encode appends a part with the groups' first width values.
func (g *groups) encode(dst []byte, shard, width int, t *timing, removals []uint32) []byte {
	dst = t.appendHead(dst, shard)
	dst = g.table.Keys().Encode(binary.AppendUvarint(dst, uint64(g.table.Len())))
	for _, value := range g.values[:width] {
		dst = value.Encode(dst)
	}
	if t != nil && len(t.times) > 1 {
		dst = appendPlaces(dst, t.timeOf)
	}
	return appendPlaces(dst, removals)
}

func (t *timing) appendHead(dst []byte, shard int) []byte {
	if t == nil {
		return append(dst, byte(shard))
	}
	dst = binary.AppendVarint(append(dst, byte(shard)|timedFlag), t.cutoff)
	dst = binary.AppendUvarint(dst, uint64(len(t.times)))
	var previous int64
	for _, at := range t.times {
		dst, previous = binary.AppendVarint(dst, at-previous), at
	}
	return dst
}

func appendPlaces(dst []byte, places []uint32) []byte {
	for _, place := range places {
		dst = binary.AppendUvarint(dst, uint64(place))
	}
	return dst
}

// decode reads a part into the loader. Its timing is nil if it has none.
func (l *Loader) decode(part []byte) (t *timing, err error) {
	in := &Reader{Rest: part[1:]}
	if part[0]&timedFlag != 0 {
		t = &l.timing
		t.decodeHead(in)
	}
	n := in.Length()
	l.keys.Reset()
	l.values.reset()
	in.Decode(&l.keys, n)
	if n > 0 {
		for _, value := range l.values {
			in.Decode(value, n)
		}
	}
	if t != nil && len(t.times) > 1 {
		t.timeOf = t.timeOf[:0]
		for range n {
			t.timeOf = append(t.timeOf, in.Index(len(t.times)))
		}
	}
	for l.removals = l.removals[:0]; len(in.Rest) > 0; {
		l.removals = append(l.removals, in.Index(n))
	}
	return t, in.Err
}

func (t *timing) decodeHead(in *Reader) {
	t.cutoff, t.times = in.Varint(), t.times[:0]
	var at int64
	for range in.Length() {
		at += in.Varint()
		t.times = append(t.times, at)
	}
	in.Require(len(t.times) > 0)
}
