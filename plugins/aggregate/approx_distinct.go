package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/tuple"
)

var approxDistinctType = checked(plugins.AggregateType{
	Name:  "approx_distinct",
	Usage: "approx_distinct(x)",
	Doc:   "The number of different values of x, within 2%, in bounded memory.",
	Bind: func([]plugins.Argument) (plugins.Aggregate, error) {
		return plugins.Aggregate{
			Result: tuple.Int, New: func() plugins.Accumulator { return new(distinctEstimator) },
			Updating: updating.CountDistinct, // a sketch cannot forget a value
		}, nil
	},
}, anyValue)

// A group keeps up to exactHashes hashes, and then a HyperLogLog, for which 2% is five
// standard errors.
const (
	exactHashes    = 2048
	hyperLogLogTag = exactHashes + 1
)

type distinctEstimator struct {
	sets
	sketches []*hyperLogLog
}

func (a *distinctEstimator) Reset() {
	a.sets.Reset()
	a.sketches = nil
}

// sketch returns the sketch of group g, making it if need be.
func (a *distinctEstimator) sketch(g uint32) *hyperLogLog {
	if number, found := a.sketchOf(g); found {
		return a.sketches[number]
	}
	sketch := newHyperLogLog()
	for _, entry := range a.entries(nil, g) {
		sketch.add(a.word(entry))
	}
	a.setSketch(g, len(a.sketches))
	a.sketches = append(a.sketches, sketch)
	return sketch
}

func (a *distinctEstimator) add(g uint32, hash uint64) {
	if _, found := a.sketchOf(g); found {
		a.sketch(g).add(hash)
		return
	}
	a.insert(g, hash, nil)
	if a.groups[g].length > exactHashes {
		a.sketch(g)
	}
}

func (a *distinctEstimator) Update(groups []uint32, args []*tuple.Vector) {
	var key []byte
	for i, g := range groups {
		if !args[0].IsNil(i) {
			key = args[0].EncodeKey(key[:0], i)
			a.add(g, xxh3.Hash(key))
		}
	}
}

func (a *distinctEstimator) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*distinctEstimator)
	var entries []uint32
	for i, g := range groups {
		if number, found := b.sketchOf(sources[i]); found {
			a.sketch(g).merge(b.sketches[number])
			continue
		}
		entries = b.entries(entries, sources[i])
		for _, entry := range entries {
			a.add(g, b.word(entry))
		}
	}
}

func (a *distinctEstimator) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		if number, found := a.sketchOf(g); found {
			out.AppendInt(max(a.sketches[number].estimate(), exactHashes+1))
		} else {
			out.AppendInt(int64(a.groups[g].length))
		}
	}
}

func (a *distinctEstimator) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, 2*len(a.groups)+8*a.members.Len()+registers*len(a.sketches))
	var entries []uint32
	for g := range a.groups {
		if number, found := a.sketchOf(uint32(g)); found {
			dst = a.sketches[number].encode(appendCount(dst, hyperLogLogTag))
			continue
		}
		entries = a.entries(entries, uint32(g))
		dst = appendCount(dst, int64(len(entries)))
		for _, entry := range entries {
			dst = binary.LittleEndian.AppendUint64(dst, a.word(entry))
		}
	}
	return dst
}

func (a *distinctEstimator) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.groups), n); g < end; g++ {
		a.readGroup(r, uint32(g))
	}
	return r.Rest, r.Err
}

func (a *distinctEstimator) readGroup(r *wire.Reader, g uint32) {
	tag := r.Length()
	if tag == hyperLogLogTag {
		for register, rank := range readRanks(r) {
			a.sketch(g).raise(register, rank)
		}
		return
	}
	r.Require(tag <= exactHashes)
	for ; tag > 0 && r.Err == nil; tag-- {
		a.add(g, r.Word())
	}
}
