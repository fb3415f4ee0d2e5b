package aggregate

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"
)

// binning gives each value a bin whose middle is within 1% of it. Bin numbers
// are stored, so it must not change.
var binning, _ = mapping.NewLogarithmicMapping(0.01) // fails only outside (0, 1)

const (
	maxBinIndex   = 1 << 16 // beyond that of any float
	maxExactCount = 1 << 53 // the library counts in floats
)

// quantileSketch is a DDSketch with exact ends. Its stores are the sparse kind:
// the dense one is as large as the range of the values, the collapsing ones lose
// accuracy, and the paginated one changes when it is read.
type quantileSketch struct {
	bins            *ddsketch.DDSketch
	least, greatest float64
	result          memo
}

func newQuantileSketch() *quantileSketch {
	return &quantileSketch{
		bins:  ddsketch.NewDDSketch(binning, store.NewSparseStore(), store.NewSparseStore()),
		least: math.Inf(1), greatest: math.Inf(-1),
	}
}

func (s *quantileSketch) widen(least, greatest float64) {
	s.least, s.greatest = min(s.least, least), max(s.greatest, greatest)
	s.result.forget()
}

func (s *quantileSketch) add(x float64) {
	s.widen(x, x)
	limit := binning.MaxIndexableValue()
	_ = s.bins.Add(max(-limit, min(x, limit))) // fails only beyond the limit
}

func (s *quantileSketch) merge(other *quantileSketch) {
	s.widen(other.least, other.greatest)
	_ = s.bins.MergeWith(other.bins) // fails only for another binning
}

// quantile must be given the same q each time.
func (s *quantileSketch) quantile(q float64) float64 {
	return s.result.get(func() float64 {
		count := int64(s.bins.GetCount())
		switch rank := rankOf(q, count); rank {
		case 0:
			return s.least
		case count - 1:
			return s.greatest
		default:
			return max(s.least, min(s.valueAt(float64(rank)), s.greatest))
		}
	})
}

// valueAt stands in for GetValueAtQuantile, which rounds a rank down among
// positive values but up among negative ones.
func (s *quantileSketch) valueAt(rank float64) float64 {
	negatives := s.bins.GetNegativeValueStore().TotalCount()
	switch notPositive := negatives + s.bins.GetZeroCount(); {
	case rank < negatives:
		return -binning.Value(s.bins.GetNegativeValueStore().KeyAtRank(negatives - 1 - rank))
	case rank < notPositive:
		return 0
	default:
		return binning.Value(s.bins.GetPositiveValueStore().KeyAtRank(rank - notPositive))
	}
}

// encode does not use the library's encoding, whose order is random and whose
// reader trusts the lengths and counts that it finds.
func (s *quantileSketch) encode(dst []byte) []byte {
	dst = appendFloat(appendFloat(dst, s.least), s.greatest)
	dst = appendCount(dst, int64(s.bins.GetZeroCount()))
	return appendBins(appendBins(dst, s.bins.GetNegativeValueStore()), s.bins.GetPositiveValueStore())
}

func appendBins(dst []byte, from store.Store) []byte {
	type bin struct{ index, count int64 }
	var bins []bin
	from.ForEach(func(index int, count float64) (stop bool) {
		bins = append(bins, bin{int64(index), int64(count)})
		return false
	})
	slices.SortFunc(bins, func(a, b bin) int { return cmp.Compare(a.index, b.index) })
	dst = appendCount(dst, int64(len(bins)))
	var previous int64
	for _, b := range bins {
		dst = appendCount(binary.AppendVarint(dst, b.index-previous), b.count)
		previous = b.index
	}
	return dst
}

// read fills an empty sketch.
func (s *quantileSketch) read(r *reader) {
	s.least, s.greatest = r.finiteFloat(), r.finiteFloat()
	_ = s.bins.AddWithCount(0, float64(r.count())) // fails only for a negative count
	readBins(r, s.bins.GetNegativeValueStore())
	readBins(r, s.bins.GetPositiveValueStore())
	count := s.bins.GetCount()
	r.require(s.least <= s.greatest && count > exactValues && count < maxExactCount)
}

func readBins(r *reader, into store.Store) {
	var index int64
	for left := r.length(); left > 0; left-- {
		index += r.int()
		if !r.require(-maxBinIndex < index && index < maxBinIndex) {
			return
		}
		into.AddWithCount(int(index), float64(r.count()))
	}
}
