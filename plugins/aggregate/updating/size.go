package updating

import (
	"tridentctl/plugins/internal/bigarray"
)

// The methods in this file implement plugins.Sizer.

func (g *groups[T]) MemoryBytes() int { return bigarray.Bytes(*g) }

func (a *exactTotals) MemoryBytes() int {
	size := a.groups.MemoryBytes()
	for i := range a.groups {
		size += bigarray.Bytes(a.groups[i].digits)
	}
	return size
}

func (a *members) MemoryBytes() int {
	size := a.groups.MemoryBytes()
	for i := range a.groups {
		size += a.groups[i].MemoryBytes()
	}
	return size
}

func (a *distinctCounter) MemoryBytes() int {
	return a.members.MemoryBytes() + a.distinct.MemoryBytes()
}
