package pipeline

import (
	"slices"
	"sync"
)

// Pool is a free list of buffers that a node's runs pass round. A run lasts until its
// output is delivered, but needs such buffers for only part of that time. A sync.Pool
// would keep a value for each core, and lose them at collections.
type Pool[T any] struct {
	create func() T
	mu     sync.Mutex
	free   []T
}

// NewPool returns an empty pool. It is for a node's definition.
func NewPool[T any](n *Node, create func() T) *Pool[T] {
	s := &Pool[T]{create: create}
	n.pools = append(n.pools, s)
	return s
}

// Get returns a free value, or else a new one.
func (s *Pool[T]) Get() T {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.free) - 1
	if last < 0 {
		return s.create()
	}
	value := s.free[last]
	s.free = slices.Delete(s.free, last, last+1)
	return value
}

// Put returns a value to the pool.
func (s *Pool[T]) Put(value T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, value)
}

func (s *Pool[T]) len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.free)
}

// Pooled returns the number of free values in the fullest of the node's pools.
func (n *Node) Pooled() (most int) {
	for _, pool := range n.pools {
		most = max(most, pool.len())
	}
	return most
}
