package aggregate

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var approxDistinctType = checked(plugins.AggregateType{
	Name:  "approx_distinct",
	Usage: "approx_distinct(x)",
	Doc:   "The number of different values of x, within 2%, in bounded memory.",
	Bind: func([]plugins.Argument) (plugins.Aggregate, error) {
		return plugins.Aggregate{Result: tuple.Int, New: func() plugins.Accumulator { return new(distinctEstimator) }}, nil
	},
}, anyValue)

// A group keeps up to exactHashes hashes, and then a dense HyperLogLog of 2^16
// registers, for which 2% is five standard errors. The library's sparse form is
// not used: when it turns dense depends on the order of input, and reading changes it.
const (
	exactHashes    = 2048
	hyperLogLogTag = exactHashes + 1
	registers      = 1 << 16
)

// denseHeader starts the library's encoding: version, precision, bias, not sparse, registers.
var denseHeader = []byte{2, 16, 0, 0, 0, 1, 0, 0}

type distinctEstimator struct {
	sets
	sketches []*distinctSketch
}

type distinctSketch struct {
	hll    hyperloglog.Sketch
	result memo
}

func (s *distinctSketch) estimate() float64 { return float64(max(s.hll.Estimate(), exactHashes+1)) }

func (a *distinctEstimator) Reset() {
	a.sets.Reset()
	a.sketches = nil
}

// changeSketch returns the sketch of group g for a change, making it if need be.
func (a *distinctEstimator) changeSketch(g uint32) *hyperloglog.Sketch {
	if number, found := a.sketchOf(g); found {
		a.sketches[number].result.forget()
		return &a.sketches[number].hll
	}
	sketch := &distinctSketch{hll: *hyperloglog.New16NoSparse()}
	for _, entry := range a.entries(nil, g) {
		sketch.hll.InsertHash(a.members[entry].word)
	}
	a.setSketch(g, len(a.sketches))
	a.sketches = append(a.sketches, sketch)
	return &sketch.hll
}

func (a *distinctEstimator) add(g uint32, hash uint64) {
	if _, found := a.sketchOf(g); found {
		a.changeSketch(g).InsertHash(hash)
		return
	}
	if a.insert(g, hash, nil); a.groups[g].length > exactHashes {
		a.changeSketch(g)
	}
}

func (a *distinctEstimator) Update(groups []uint32, args []*tuple.Vector) {
	var key []byte
	for i, g := range groups {
		if !args[0].IsNil(i) {
			key = appendKey(key[:0], args[0], i)
			a.add(g, xxh3.Hash(key))
		}
	}
}

func (a *distinctEstimator) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*distinctEstimator)
	var entries []uint32
	for i, g := range groups {
		if number, found := b.sketchOf(sources[i]); found {
			_ = a.changeSketch(g).Merge(&b.sketches[number].hll) // only differing precisions fail
			continue
		}
		entries = b.entries(entries, sources[i])
		for _, entry := range entries {
			a.add(g, b.members[entry].word)
		}
	}
}

func (a *distinctEstimator) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		if number, found := a.sketchOf(g); found {
			sketch := a.sketches[number]
			out.AppendInt(int64(sketch.result.get(sketch.estimate)))
		} else {
			out.AppendInt(int64(a.groups[g].length))
		}
	}
}

func (a *distinctEstimator) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, 2*len(a.groups)+8*len(a.members)+registers*len(a.sketches))
	var entries []uint32
	for g := range a.groups {
		if number, found := a.sketchOf(uint32(g)); found {
			dst, _ = a.sketches[number].hll.AppendBinary(appendCount(dst, hyperLogLogTag)) // only a zero Sketch fails
			continue
		}
		entries = a.entries(entries, uint32(g))
		dst = appendCount(dst, int64(len(entries)))
		for _, entry := range entries {
			dst = binary.LittleEndian.AppendUint64(dst, a.members[entry].word)
		}
	}
	return dst
}

func (a *distinctEstimator) Decode(src []byte, n int) ([]byte, error) {
	r := reader{src: src}
	for g, end := r.addGroups(a.Grow, len(a.groups), n); g < end; g++ {
		a.readGroup(&r, uint32(g))
	}
	return r.finish()
}

func (a *distinctEstimator) readGroup(r *reader, g uint32) {
	tag := r.length()
	if tag == hyperLogLogTag {
		stored := r.bytes(len(denseHeader) + registers)
		r.require(bytes.HasPrefix(stored, denseHeader) && a.changeSketch(g).UnmarshalBinary(stored) == nil)
		return
	}
	for r.require(tag <= exactHashes); tag > 0 && !r.failed; tag-- {
		a.add(g, r.word())
	}
}
