package sorted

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
	Layout *Layout
	runs   []Run
}

// Runs returns the stretches, none of which is empty.
func (b *Buffer) Runs() []Run { return slices.Clone(b.runs) }

// Add adds tuples that arrived after all the others.
func (b *Buffer) Add(run Run) {
	if run.Len() > 0 {
		b.runs = append(b.runs, run)
	}
}

// DropBefore gives up the tuples before a time, and tidies the rest.
func (b *Buffer) DropBefore(at int64) {
	for i, run := range b.runs {
		_, b.runs[i] = run.Split(at)
	}
	b.runs = slices.DeleteFunc(b.runs, func(run Run) bool { return run.Len() == 0 })
	if from := b.mergeFrom(); from < len(b.runs)-1 {
		b.runs = slices.Replace(b.runs, from, len(b.runs), b.Layout.Merge(b.runs[from:]))
	}
	for i, run := range b.runs {
		if 2*run.Len() < run.rows.Len {
			b.runs[i] = b.Layout.Merge(b.runs[i : i+1])
		}
	}
}

// mergeFrom returns the first of the latest stretches that should become one.
func (b *Buffer) mergeFrom() int {
	from, rows, bytes := len(b.runs), 0, int64(0)
	for ; from > 0; from-- {
		run := b.runs[from-1]
		if rows > 0 && (run.Len() > 2*rows || rows+run.Len() > maxMergedRows || bytes+run.estimateBytes() > maxMergedBytes) {
			break
		}
		rows, bytes = rows+run.Len(), bytes+run.estimateBytes()
	}
	return from
}

// Earliest returns the first time that is not before the given one.
func (b *Buffer) Earliest(from int64) (earliest int64, found bool) {
	for _, run := range b.runs {
		if _, rest := run.Split(from); rest.Len() > 0 && (!found || rest.Times()[0] < earliest) {
			earliest, found = rest.Times()[0], true
		}
	}
	return earliest, found
}

// Latest returns the greatest time, or the least int64 if there is none.
func (b *Buffer) Latest() int64 {
	latest := int64(math.MinInt64)
	for _, run := range b.runs {
		latest = max(latest, run.times[run.end-1])
	}
	return latest
}

// EstimateBytes returns about the size of the tuples' stored form.
func (b *Buffer) EstimateBytes() (size int64) {
	for _, run := range b.runs {
		size += run.estimateBytes()
	}
	return size
}
