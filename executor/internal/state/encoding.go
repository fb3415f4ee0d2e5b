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
	src := part[1:]
	if part[0]&timedFlag != 0 {
		t = &l.timing
		if src, err = t.decodeHead(src); err != nil {
			return nil, err
		}
	}
	if src, err = l.decodeGroups(src); err != nil {
		return nil, err
	}
	if t != nil && len(t.times) > 1 {
		for t.timeOf = t.timeOf[:0]; err == nil && len(t.timeOf) < l.keys.Len(); {
			t.timeOf, src, err = decodePlace(t.timeOf, src, len(t.times))
		}
	}
	for l.removals = l.removals[:0]; err == nil && len(src) > 0; {
		l.removals, src, err = decodePlace(l.removals, src, l.keys.Len())
	}
	return t, err
}

func (t *timing) decodeHead(src []byte) ([]byte, error) {
	cutoff, size := binary.Varint(src)
	if size <= 0 {
		return nil, tuple.ErrMalformed
	}
	src = src[size:]
	n, size := binary.Uvarint(src)
	if size <= 0 || n == 0 {
		return nil, tuple.ErrMalformed
	}
	t.cutoff, t.times, src = cutoff, t.times[:0], src[size:]
	for at := int64(0); n > 0; n-- {
		step, size := binary.Varint(src)
		if size <= 0 {
			return nil, tuple.ErrMalformed
		}
		at += step
		t.times, src = append(t.times, at), src[size:]
	}
	return src, nil
}

func (l *Loader) decodeGroups(src []byte) ([]byte, error) {
	n, size := binary.Uvarint(src)
	if size <= 0 || n > uint64(len(src)) {
		return nil, tuple.ErrMalformed
	}
	l.keys.Reset()
	l.values.reset()
	src, err := l.keys.Decode(src[size:], int(n))
	for i := 0; err == nil && n > 0 && i < len(l.values); i++ {
		src, err = l.values[i].Decode(src, int(n))
	}
	return src, err
}

// decodePlace appends to places the number that src starts with, which must be below limit.
func decodePlace(places []uint32, src []byte, limit int) (more []uint32, rest []byte, err error) {
	place, size := binary.Uvarint(src)
	if size <= 0 || place >= uint64(limit) {
		return places, nil, tuple.ErrMalformed
	}
	return append(places, uint32(place)), src[size:], nil
}
