package aggregate

import (
	"math"
	"sync/atomic"
)

// memo remembers a sketch's result between changes, since a query asks for it
// once a tuple. Readers may overlap: they all store the same value.
type memo struct {
	known atomic.Bool
	bits  atomic.Uint64
}

func (m *memo) forget() {
	if m.known.Load() {
		m.known.Store(false)
	}
}

func (m *memo) get(compute func() float64) float64 {
	if !m.known.Load() {
		m.bits.Store(math.Float64bits(compute()))
		m.known.Store(true)
	}
	return math.Float64frombits(m.bits.Load())
}
