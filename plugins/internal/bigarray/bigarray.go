// Package bigarray speeds up arrays that are larger than the cache and read at random.
package bigarray

import (
	"runtime"
	"unsafe"
)

// leastBytes is the least that is worth a system call. A state's shards are
// neighbours in the heap, so arrays far smaller than a page still fill one.
const leastBytes = 128 << 10

// Make is make([]T, length, capacity), on huge pages if the system has them,
// since a miss in the TLB costs as much as one in the cache.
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

const (
	lineBytes = 64
	// A line read in order costs about this many times less than one read at random.
	sweepGain = 8
)

// Warm reads s into the cache in order, if that costs less than the misses of so many visits at random.
func Warm[T any](s []T, visits int) {
	first := unsafe.SliceData(s)
	size := len(s) * int(unsafe.Sizeof(*first))
	if visits*sweepGain < size/lineBytes {
		return
	}
	var touched byte
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(first)), size)
	for at := 0; at < len(bytes); at += lineBytes {
		touched += bytes[at]
	}
	runtime.KeepAlive(touched)
}

// Bytes returns the memory that s takes, with its spare capacity, but not what its elements point to.
func Bytes[T any](s []T) int { return cap(s) * int(unsafe.Sizeof(*unsafe.SliceData(s))) }
