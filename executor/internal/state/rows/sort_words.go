package rows

import (
	"math/bits"
	"slices"
	"sync"
)

// mostNetworked is the most words that are sorted by a network.
const mostNetworked = 32

// networks has Batcher's odd-even merge sort for each number of words, as the pairs to put in order.
var networks = sync.OnceValue(func() [][][2]uint8 {
	all := make([][][2]uint8, mostNetworked+1)
	for n := range all {
		for sorted := 1; sorted < n; sorted *= 2 {
			for gap := sorted; gap > 0; gap /= 2 {
				for i := gap % sorted; i+gap < n; i++ {
					if (i-gap%sorted)/gap%2 == 0 && i/(2*sorted) == (i+gap)/(2*sorted) {
						all[n] = append(all[n], [2]uint8{uint8(i), uint8(i + gap)})
					}
				}
			}
		}
	}
	return all
})

// sortWords sorts distinct words. It is a quicksort with no branch on the data, so unlike
// slices.Sort it is not slowed by random words. After so many levels it leaves the rest to that.
func sortWords(words []uint64, levels int) {
	for ; len(words) > mostNetworked; levels-- {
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
	for _, pair := range networks()[len(words)] {
		a, b := words[pair[0]], words[pair[1]]
		words[pair[0]], words[pair[1]] = min(a, b), max(a, b)
	}
}

func oneIfLess(a, b uint64) int {
	_, borrow := bits.Sub64(a, b, 0)
	return int(borrow)
}
