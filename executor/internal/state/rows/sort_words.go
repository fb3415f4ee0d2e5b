package rows

import (
	"math/bits"
	"slices"
)

// mostRanked is the most words that are sorted by comparing every pair.
const mostRanked = 16

// sortWords sorts distinct words. It is a quicksort with no branch on the data, so unlike
// slices.Sort it is not slowed by random words. After so many levels it leaves the rest to that.
func sortWords(words []uint64, levels int) {
	for ; len(words) > mostRanked; levels-- {
		if levels == 0 {
			slices.Sort(words)
			return
		}
		a, b, c := words[len(words)/4], words[len(words)/2], words[len(words)/4*3]
		pivot, below := max(min(a, b), min(max(a, b), c)), 0
		for i, word := range words {
			words[i], words[below] = words[below], word
			below += oneIfLess(word, pivot)
		}
		sortWords(words[:below], levels-1)
		words = words[below:]
	}
	var all [mostRanked]uint64
	given := all[:copy(all[:], words)]
	for _, word := range given {
		rank := 0
		for _, other := range given {
			rank += oneIfLess(other, word)
		}
		words[rank] = word
	}
}

func oneIfLess(a, b uint64) int {
	_, borrow := bits.Sub64(a, b, 0)
	return int(borrow)
}
