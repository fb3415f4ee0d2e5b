package aggregate

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch/mapping"

	"tridentctl/internal/wire"
)

// binning gives each value a bin whose middle is within 1% of it. Bin numbers
// are stored, so it must not change.
var binning, _ = mapping.NewLogarithmicMapping(0.01) // fails only outside (0, 1)

const (
	maxBinIndex   = 1 << 16 // beyond that of any float
	maxExactCount = 1 << 53 // ranks are worked out in floats
)

// binOf returns a key that orders the bins of both signs: the index of the value's size
// plus maxBinIndex, with the value's sign. The key of zero is 0.
func binOf(x float64) int32 {
	size := math.Abs(x)
	if size <= binning.MinIndexableValue() {
		return 0
	}
	key := int32(binning.Index(min(size, binning.MaxIndexableValue())) + maxBinIndex)
	if x < 0 {
		return -key
	}
	return key
}

func middleOf(key int32) float64 {
	switch {
	case key < 0:
		return -middleOf(-key)
	case key == 0:
		return 0
	default:
		return binning.Value(int(key) - maxBinIndex)
	}
}

// quantileSketch is a DDSketch with exact ends. It keeps its bins in order, with a cursor
// on the quantile's, so that a result, which `over` wants for every tuple, needs no search.
type quantileSketch struct {
	q               float64
	keys            []int32 // of the bins that have values, rising
	counts          []int64 // by bin
	total           int64
	least, greatest float64

	cursor int
	below  int64 // the values in the bins before the cursor
}

func newQuantileSketch(q float64) *quantileSketch {
	return &quantileSketch{q: q, least: math.Inf(1), greatest: math.Inf(-1)}
}

func (s *quantileSketch) add(x float64) {
	s.least, s.greatest = min(s.least, x), max(s.greatest, x)
	s.addToBin(binOf(x), 1)
	s.seek()
}

func (s *quantileSketch) merge(other *quantileSketch) {
	s.least, s.greatest = min(s.least, other.least), max(s.greatest, other.greatest)
	for i, key := range other.keys {
		s.addToBin(key, other.counts[i])
	}
	s.seek()
}

func (s *quantileSketch) addToBin(key int32, count int64) {
	at, found := slices.BinarySearch(s.keys, key)
	if !found {
		s.keys, s.counts = slices.Insert(s.keys, at, key), slices.Insert(s.counts, at, 0)
		if at < s.cursor {
			s.cursor++
		}
	}
	s.counts[at] += count
	s.total += count
	if at < s.cursor {
		s.below += count
	}
}

// seek moves the cursor to the bin that holds the quantile.
func (s *quantileSketch) seek() {
	rank := rankOf(s.q, s.total)
	for s.cursor > 0 && s.below > rank {
		s.cursor--
		s.below -= s.counts[s.cursor]
	}
	for s.cursor < len(s.counts)-1 && s.below+s.counts[s.cursor] <= rank {
		s.below += s.counts[s.cursor]
		s.cursor++
	}
}

func (s *quantileSketch) quantile() float64 {
	switch rankOf(s.q, s.total) {
	case 0:
		return s.least
	case s.total - 1:
		return s.greatest
	default:
		return max(s.least, min(middleOf(s.keys[s.cursor]), s.greatest))
	}
}

func (s *quantileSketch) encode(dst []byte) []byte {
	negatives, hasZeros := slices.BinarySearch(s.keys, 0)
	firstPositive, zeros := negatives, int64(0)
	if hasZeros {
		firstPositive, zeros = negatives+1, s.counts[negatives]
	}
	dst = appendCount(appendFloat(appendFloat(dst, s.least), s.greatest), zeros)
	dst = s.appendBins(dst, negatives-1, negatives, -1)
	return s.appendBins(dst, firstPositive, len(s.keys)-firstPositive, 1)
}

// appendBins stores the n bins of one sign, from the first outwards from zero.
func (s *quantileSketch) appendBins(dst []byte, first, n, sign int) []byte {
	dst = appendCount(dst, int64(n))
	previous := maxBinIndex
	for i := range n {
		at := first + sign*i
		size := sign * int(s.keys[at])
		dst = appendCount(binary.AppendVarint(dst, int64(size-previous)), s.counts[at])
		previous = size
	}
	return dst
}

// read fills an empty sketch.
func (s *quantileSketch) read(r *wire.Reader) {
	s.least, s.greatest = readFiniteFloat(r), readFiniteFloat(r)
	zeros := r.Count()
	s.readBins(r, -1)
	slices.Reverse(s.keys)
	slices.Reverse(s.counts)
	if zeros > 0 {
		s.appendBin(r, 0, zeros)
	}
	s.readBins(r, 1)
	r.Require(s.least <= s.greatest && s.total > exactValues)
	s.seek()
}

func (s *quantileSketch) readBins(r *wire.Reader, sign int32) {
	var index int64
	for i := range r.Length() {
		step := r.Varint()
		index += step
		if !r.Require(-maxBinIndex < index && index < maxBinIndex && (i == 0 || step > 0)) {
			return
		}
		s.appendBin(r, sign*int32(index+maxBinIndex), r.Count())
	}
}

func (s *quantileSketch) appendBin(r *wire.Reader, key int32, count int64) {
	if r.Require(count < maxExactCount-s.total) {
		s.keys, s.counts, s.total = append(s.keys, key), append(s.counts, count), s.total+count
	}
}
