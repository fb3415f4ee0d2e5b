package spill

import (
	"math/bits"
	"slices"

	"tridentctl/plugins/tuple"
)

const digitBits = 11

// Order returns the places of some numbers, at least one, in rising order. It is a stable
// radix sort, which is several times as fast as comparing. A batch's times have few digits to
// sort, as they are close together and often whole seconds.
func Order[T int64 | uint64](numbers []T) []uint32 {
	least, varying := slices.Min(numbers), uint64(0)
	for _, x := range numbers {
		varying |= uint64(x - least)
	}
	order, spare := slices.Clone(tuple.Sequence(len(numbers))), make([]uint32, len(numbers))
	for shift := bits.TrailingZeros64(varying); shift < bits.Len64(varying); shift += digitBits {
		digit := func(x T) uint64 { return uint64(x-least) >> shift % (1 << digitBits) }
		var starts [1 << digitBits]uint32
		for _, x := range numbers {
			starts[digit(x)]++
		}
		var sum uint32
		for d, count := range &starts {
			starts[d], sum = sum, sum+count
		}
		for _, place := range order {
			d := digit(numbers[place])
			spare[starts[d]] = place
			starts[d]++
		}
		order, spare = spare, order
	}
	return order
}
