package page

import (
	"slices"

	"golang.org/x/sys/cpu"
)

// Largest is slices.Max.
func Largest(numbers []uint32) uint32 {
	if len(numbers) < 8 || !cpu.X86.HasAVX2 {
		return slices.Max(numbers)
	}
	var largest [8]uint32
	largestOfEightsAVX2(&largest, numbers[len(numbers)%8:])
	return max(slices.Max(largest[:]), slices.Max(numbers[:8]))
}

// largestOfEightsAVX2 takes one or more rows of eight numbers, and finds the largest of each column.
//
//go:noescape
func largestOfEightsAVX2(largest *[8]uint32, numbers []uint32)
