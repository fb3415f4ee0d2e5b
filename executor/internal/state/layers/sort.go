package layers

import (
	"cmp"
	"math/bits"
	"slices"

	"tridentctl/plugins/hashtable"
)

// item is an entry of a stack, as it is sorted.
type item struct {
	hash         uint64
	entry, layer uint32
}

// crowdedBucket is the size from which a bucket is too large for an insertion sort.
const crowdedBucket = 24

// sorter sorts items by hash, and keeps equal ones in order.
type sorter struct {
	items, spare []item
	starts       []uint32
}

// HashOrder sorts the keys of a list by hash. The zero value is ready for use.
type HashOrder struct {
	sorter
	places []uint32
}

// Of returns some places in order of their keys' hashes, and keeps equal ones in order. They
// are lent until the next call.
func (o *HashOrder) Of(keys *hashtable.Keys, places []uint32) []uint32 {
	o.items, o.places = resized(o.items, len(places)), resized(o.places, len(places))[:0]
	for i, place := range places {
		o.items[i] = item{hash: keys.Hash(int(place)), entry: place}
	}
	o.sort()
	for _, it := range o.items {
		o.places = append(o.places, it.entry)
	}
	return o.places
}

// sort deals the items into about as many buckets. Hashes spread evenly, so that leaves
// few out of order.
func (s *sorter) sort() {
	if len(s.items) < 2 {
		return
	}
	least, greatest := s.items[0].hash, s.items[0].hash
	for _, it := range s.items {
		least, greatest = min(least, it.hash), max(greatest, it.hash)
	}
	shift := max(0, bits.Len64(greatest-least)-bits.Len(uint(len(s.items)))) & 63
	starts := resized(s.starts, int((greatest-least)>>shift)+1)
	clear(starts)
	for _, it := range s.items {
		starts[(it.hash-least)>>shift]++
	}
	var start, fullest uint32
	for bucket, size := range starts {
		starts[bucket], start, fullest = start, start+size, max(fullest, size)
	}
	sorted := resized(s.spare, len(s.items))
	for _, it := range s.items {
		next := &starts[(it.hash-least)>>shift]
		sorted[*next] = it
		*next++
	}
	s.items, s.spare, s.starts = sorted, s.items, starts
	if fullest >= crowdedBucket {
		sortCrowded(sorted, starts)
	}
	insertionSort(sorted)
}

// sortCrowded sorts the buckets that hot keys have filled, given where each bucket ends.
func sortCrowded(items []item, ends []uint32) {
	byHash := func(a, b item) int { return cmp.Compare(a.hash, b.hash) }
	start := uint32(0)
	for _, end := range ends {
		if bucket := items[start:end]; len(bucket) >= crowdedBucket && !slices.IsSortedFunc(bucket, byHash) {
			slices.SortStableFunc(bucket, byHash)
		}
		start = end
	}
}

func insertionSort(items []item) {
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		if items[j-1].hash <= it.hash {
			continue
		}
		for ; j > 0 && items[j-1].hash > it.hash; j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
