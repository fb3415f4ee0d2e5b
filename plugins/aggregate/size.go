package aggregate

import (
	"unsafe"

	"tridentctl/plugins/internal/bigarray"
)

// The methods in this file implement plugins.Sizer.

func (a *counter) MemoryBytes() int    { return bigarray.Bytes(a.counts) }
func (a *intSum) MemoryBytes() int     { return bigarray.Bytes(a.sums) }
func (a *floatSum) MemoryBytes() int   { return bigarray.Bytes(a.sums) }
func (a *decimalSum) MemoryBytes() int { return bigarray.Bytes(a.sums) }
func (a *intAvg) MemoryBytes() int     { return bigarray.Bytes(a.means) }
func (a *floatAvg) MemoryBytes() int   { return bigarray.Bytes(a.means) }
func (a *decimalAvg) MemoryBytes() int { return a.totals.MemoryBytes() + a.counts.MemoryBytes() }
func (a *extreme[T]) MemoryBytes() int { return bigarray.Bytes(a.best) }
func (a *keeper) MemoryBytes() int     { return a.kept.vector.MemoryBytes() }
func (a *latest) MemoryBytes() int     { return a.kept.vector.MemoryBytes() + cap(a.written) }
func (a *collector) MemoryBytes() int  { return a.size() + a.values.MemoryBytes() }
func (a *numberedBy) MemoryBytes() int { return a.extremeBy.MemoryBytes() + bigarray.Bytes(a.numbers) }

func (a *extremeBy) MemoryBytes() int {
	return a.values.vector.MemoryBytes() + a.ranks.vector.MemoryBytes()
}

func (c *chains) size() int { return bigarray.Bytes(c.groups) + bigarray.Bytes(c.previous) }

func (s *sets) MemoryBytes() int {
	return s.size() + s.members.MemoryBytes() + bigarray.Bytes(s.keyEnds) + cap(s.keys)
}

func (a *distinctEstimator) MemoryBytes() int {
	size := a.sets.MemoryBytes() + bigarray.Bytes(a.sketches)
	for _, sketch := range a.sketches {
		if sketch != nil {
			size += int(unsafe.Sizeof(*sketch)) + cap(sketch.ranks)
		}
	}
	return size
}

func (a *quantiles) MemoryBytes() int {
	size := a.size() + bigarray.Bytes(a.values) + bigarray.Bytes(a.sketches)
	for _, sketch := range a.sketches {
		if sketch != nil {
			size += int(unsafe.Sizeof(*sketch)) + bigarray.Bytes(sketch.keys) + bigarray.Bytes(sketch.counts)
		}
	}
	return size
}

func (a *replayer) MemoryBytes() int {
	size := a.size()
	for _, column := range a.tuples.Columns {
		size += column.MemoryBytes()
	}
	return size
}
