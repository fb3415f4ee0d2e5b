// Package hugepage allocates the large arrays that are read at random, where a miss
// in the TLB costs as much as one in the cache.
package hugepage

import "unsafe"

// leastBytes is the least that is worth a system call. A state's shards are
// neighbours in the heap, so arrays far smaller than a page still fill one.
const leastBytes = 128 << 10

// Make is make([]T, length, capacity), on huge pages if the system has them.
func Make[T any](length, capacity int) []T {
	s := make([]T, length, capacity)
	first := unsafe.SliceData(s)
	if size := uintptr(capacity) * unsafe.Sizeof(*first); size >= leastBytes {
		advise(uintptr(unsafe.Pointer(first)), size)
	}
	return s
}

// Grow returns s with room for n more elements, at least doubling it if it must move.
func Grow[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	grown := Make[T](len(s), max(len(s)+n, 2*cap(s)))
	copy(grown, s)
	return grown
}
