package page

import (
	"slices"
	"testing"
)

func TestLargestIsFoundInEveryPlace(t *testing.T) {
	for n := range 40 {
		for place := range n {
			numbers := slices.Repeat([]uint32{7}, n)
			numbers[place] = 1 << 31
			if got := Largest(numbers); got != 1<<31 {
				t.Fatalf("Largest(%v) = %d", numbers, got)
			}
		}
	}
}
