package operator

import (
	"slices"
	"sync"

	"tridentctl/executor/internal/keyed"
	"tridentctl/topology"
)

// nodeSpares is the buffers that a node's runs pass round. A run lasts until its output
// is delivered, but needs these only until Apply ends, or deltas until Release, so fewer
// are needed than runs.
type nodeSpares struct {
	deltas     spares[*keyed.Delta]
	traces     spares[*keyed.Trace]
	traced     spares[*tracedRows]
	windowRows spares[[]*windowRows]
}

// spares is a free list. A sync.Pool would keep a value for each core, and lose them
// at collections.
type spares[T any] struct {
	mu   sync.Mutex
	free []T
}

// take returns the zero value if nothing is spare.
func (s *spares[T]) take() (value T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.free) - 1; last >= 0 {
		value, s.free[last], s.free = s.free[last], value, s.free[:last]
	}
	return value
}

// takeOr returns a spare, or else what create makes.
func takeOr[T any](s *spares[*T], create func() *T) *T {
	if spare := s.take(); spare != nil {
		return spare
	}
	return create()
}

func (s *spares[T]) give(value T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, value)
}

// borrowedTrace is a trace that a run has for a part of each batch.
type borrowedTrace struct {
	*keyed.Trace // nil while it is not borrowed
	from         *spares[*keyed.Trace]
	create       func() *keyed.Trace
	encoded      [keyed.Shards][]byte
}

func newBorrowedTrace(n *node, layout *keyed.Layout, calls []topology.Call) borrowedTrace {
	return borrowedTrace{from: &n.spares.traces, create: func() *keyed.Trace { return keyed.NewTrace(layout, argumentFields(calls)) }}
}

func (b *borrowedTrace) borrow() { b.Trace = takeOr(b.from, b.create) }

// keepEncoded prepares a shard's stored form, in a copy that outlasts the loan.
func (b *borrowedTrace) keepEncoded(shard int) {
	b.Encode(shard)
	b.encoded[shard] = append(b.encoded[shard][:0], b.Encoded(shard)...)
}

// appendEncoded appends what keepEncoded kept of each shard that changed.
func (b *borrowedTrace) appendEncoded(parts [][]byte) [][]byte {
	parts = slices.Clip(parts)
	for _, part := range &b.encoded {
		if len(part) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

func (b *borrowedTrace) giveBack() {
	b.from.give(b.Trace)
	b.Trace = nil
}
