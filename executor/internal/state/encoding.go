package state

// A part is one shard of a delta or of a state. Loading it merges its values into
// those held. uvarint and varint (zigzag) are those of encoding/binary.
//
//	byte     the shard, plus 0x40 if the part was made under a ttl, and 0x80 if it has totals
//	under a ttl:
//	  varint   cutoff: first drop the keys last written at or before this time
//	  uvarint  t, at least 1
//	  varint   t rising times of writing, in Unix nanoseconds, each less the one before
//	uvarint  if it has totals, the mask of the aggregates whose values replace those held
//	byte     0; it is absent in version 1, and if n is 0
//	uvarint  n
//	keys     n distinct keys (hashtable.Keys.EncodeFrontCoded, or without the 0, Encode)
//	values   if n > 0, n groups of each aggregate in turn (docs/internals/store-format.md)
//	uvarint  if t > 1, for each key, which of the times is its own
//	uvarint  to the end, the places among the n of keys to remove afterwards
//
// A part carries its cutoff, not the ttl, so loading repeats what happened whatever
// the ttl is now. One made under a ttl counts the shard's keys that have no time as
// written at its first; one made without forgets the shard's times.

import (
	"encoding/binary"

	"tridentctl/executor/internal/state/layers"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

const (
	timedFlag  = 0x40
	totalsFlag = 0x80
)

// noCutoff is the cutoff that drops nothing.
const noCutoff = layers.NoCutoff

// timing is what a change made under a ttl says about time.
type timing struct {
	cutoff int64
	times  []int64
	timeOf []uint32 // by key, if there are several times
}

// effect returns what a change does to the keys that it does not write. Without a ttl, t is nil.
func (t *timing) effect() layers.Effect {
	if t == nil {
		return layers.WithoutTTL
	}
	return layers.UnderTTL(t.cutoff, t.times[0])
}

// of returns the time of the key at a place in the change.
func (t *timing) of(place int) int64 {
	switch {
	case t == nil:
		return layers.Untimed
	case len(t.times) == 1:
		return t.times[0]
	}
	return t.times[t.timeOf[place]]
}

// partHead is all of a part but its keys and values.
type partHead struct {
	timing   *timing // nil without a ttl
	totals   layers.Mask
	removals []uint32
}

// ShardOf returns the shard that stored bytes belong to.
func ShardOf(stored []byte) (int, error) {
	if len(stored) == 0 {
		return 0, tuple.ErrMalformed
	}
	return int(stored[0] &^ (timedFlag | totalsFlag)), nil
}

// encode appends a part with the groups' first width values.
func (g *groups) encode(dst []byte, shard, width int, head partHead) []byte {
	return head.encode(dst, shard, g.table.Keys(), g.values[:width])
}

// encode appends a part with this head.
func (h *partHead) encode(dst []byte, shard int, keys *hashtable.Keys, values accumulators) []byte {
	tag, t := len(dst), h.timing
	dst = t.appendHead(dst, shard)
	if h.totals != 0 {
		dst[tag] |= totalsFlag
		dst = binary.AppendUvarint(dst, uint64(h.totals))
	}
	if keys.Len() > 0 {
		dst = append(dst, 0)
	}
	dst = keys.EncodeFrontCoded(binary.AppendUvarint(dst, uint64(keys.Len())))
	for _, value := range values {
		dst = value.Encode(dst)
	}
	if t != nil && len(t.times) > 1 {
		dst = appendPlaces(dst, t.timeOf)
	}
	return appendPlaces(dst, h.removals)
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

// decode reads a part, and adds its keys and values to those given.
func (h *partHead) decode(part []byte, keys *hashtable.Keys, values accumulators) error {
	in := &Reader{Rest: part}
	tag := in.Byte()
	h.timing, h.totals = nil, 0
	if tag&timedFlag != 0 {
		h.timing = new(timing)
		h.timing.decodeHead(in)
	}
	if tag&totalsFlag != 0 {
		h.totals = layers.Mask(in.Uvarint())
	}
	n := in.Length()
	if n == 0 && len(in.Rest) > 0 {
		n = in.Length()
		in.Decode(frontCoded{keys}, n)
	} else {
		in.Decode(keys, n)
	}
	if n > 0 {
		for _, value := range values {
			in.Decode(value, n)
		}
	}
	if t := h.timing; t != nil && len(t.times) > 1 {
		for range n {
			t.timeOf = append(t.timeOf, in.Index(len(t.times)))
		}
	}
	for h.removals = h.removals[:0]; len(in.Rest) > 0; {
		h.removals = append(h.removals, in.Index(n))
	}
	return in.Err
}

// frontCoded makes keys a Decoder of that form.
type frontCoded struct{ keys *hashtable.Keys }

func (f frontCoded) Decode(src []byte, n int) ([]byte, error) { return f.keys.DecodeFrontCoded(src, n) }

func (t *timing) decodeHead(in *Reader) {
	t.cutoff = in.Varint()
	var at int64
	for range in.Length() {
		at += in.Varint()
		t.times = append(t.times, at)
	}
	in.Require(len(t.times) > 0)
}
