package bytime

import (
	"math"
	"slices"
)

// Stretches stop growing at these sizes, which bounds the pause to merge them and keeps
// a column's text far below its limit of 4 GiB.
const (
	maxMergedRows  = 1 << 20
	maxMergedBytes = 256 << 20
)

// Buffer is tuples in a few sorted stretches, oldest arrivals first. Small stretches are merged
// as they come to rival the one before, so a tuple is copied a logarithmic number of
// times however it is batched or disordered. Changing a buffer spoils no Stretch.
type Buffer struct {
	Shape     *Shape
	stretches []Stretch
}

// Stretches returns the stretches, none of which is empty.
func (b *Buffer) Stretches() []Stretch { return slices.Clone(b.stretches) }

// Add adds tuples that arrived after all the others.
func (b *Buffer) Add(stretch Stretch) {
	if stretch.Len() > 0 {
		b.stretches = append(b.stretches, stretch)
	}
}

// DropBefore gives up the tuples before a time, and tidies the rest.
func (b *Buffer) DropBefore(at int64) {
	for i, stretch := range b.stretches {
		_, b.stretches[i] = stretch.Cut(at)
	}
	b.stretches = slices.DeleteFunc(b.stretches, func(stretch Stretch) bool { return stretch.Len() == 0 })
	if from := b.mergeFrom(); from < len(b.stretches)-1 {
		b.stretches = slices.Replace(b.stretches, from, len(b.stretches), b.Shape.Merge(b.stretches[from:]))
	}
	for i, stretch := range b.stretches {
		if 2*stretch.Len() < stretch.rows.Len {
			b.stretches[i] = b.Shape.Merge(b.stretches[i : i+1])
		}
	}
}

// mergeFrom returns the first of the latest stretches that should become one.
func (b *Buffer) mergeFrom() int {
	from, rows, bytes := len(b.stretches), 0, int64(0)
	for ; from > 0; from-- {
		stretch := b.stretches[from-1]
		if rows > 0 && (stretch.Len() > 2*rows || rows+stretch.Len() > maxMergedRows || bytes+stretch.estimateBytes() > maxMergedBytes) {
			break
		}
		rows, bytes = rows+stretch.Len(), bytes+stretch.estimateBytes()
	}
	return from
}

// Earliest returns the first time that is not before the given one.
func (b *Buffer) Earliest(from int64) (earliest int64, found bool) {
	for _, stretch := range b.stretches {
		if _, rest := stretch.Cut(from); rest.Len() > 0 && (!found || rest.Times()[0] < earliest) {
			earliest, found = rest.Times()[0], true
		}
	}
	return earliest, found
}

// Latest returns the greatest time, or the least int64 if there is none.
func (b *Buffer) Latest() int64 {
	latest := int64(math.MinInt64)
	for _, stretch := range b.stretches {
		latest = max(latest, stretch.times[stretch.end-1])
	}
	return latest
}

// EstimateBytes returns about the size of the tuples' stored form.
func (b *Buffer) EstimateBytes() (size int64) {
	for _, stretch := range b.stretches {
		size += stretch.estimateBytes()
	}
	return size
}
