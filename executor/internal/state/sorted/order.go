package sorted

import (
	"bytes"
	"math/bits"
	"slices"

	"tridentctl/plugins/tuple"
)

// orderOf returns the rows in sorted order, or nil if they are in it already.
func (l *Layout) orderOf(rows *tuple.Chunk) []uint32 {
	times := rows.Columns[l.Time].Ints
	var order []uint32
	if !slices.IsSorted(times) {
		order = byTime(times)
	}
	if !l.BreaksTies {
		return order
	}
	ties := rows.Columns[len(rows.Columns)-1]
	if !slices.ContainsFunc(ties.Spans, func(s tuple.Span) bool { return !bytes.Equal(ties.Bytes[s.Start:s.End], ties.Text(0)) }) {
		return order
	}
	if order == nil {
		order = slices.Clone(tuple.Sequence(rows.Len))
	}
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && times[order[end]] == times[order[start]] {
			end++
		}
		slices.SortStableFunc(order[start:end], func(a, b uint32) int { return bytes.Compare(ties.Text(int(a)), ties.Text(int(b))) })
	}
	return order
}

const digitBits = 11

// byTime is a stable radix sort. It is several times as fast as comparing, and has
// few digits to sort, as a batch's times are close together and often whole seconds.
func byTime(times []int64) []uint32 {
	least, varying := slices.Min(times), uint64(0)
	for _, at := range times {
		varying |= uint64(at - least)
	}
	order, spare := slices.Clone(tuple.Sequence(len(times))), make([]uint32, len(times))
	for shift := bits.TrailingZeros64(varying); shift < bits.Len64(varying); shift += digitBits {
		digit := func(at int64) uint64 { return uint64(at-least) >> shift % (1 << digitBits) }
		var starts [1 << digitBits]uint32
		for _, at := range times {
			starts[digit(at)]++
		}
		var sum uint32
		for d, count := range &starts {
			starts[d], sum = sum, sum+count
		}
		for _, row := range order {
			d := digit(times[row])
			spare[starts[d]] = row
			starts[d]++
		}
		order, spare = spare, order
	}
	return order
}
