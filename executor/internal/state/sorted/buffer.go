package sorted

import (
	"math"
	"slices"

	"tridentctl/executor/internal/eventtime"
)

// Runs stop growing at these sizes, which bounds the pause to merge them and keeps
// a column's text far below its limit of 4 GiB.
const (
	maxMergedRows  = 1 << 20
	maxMergedBytes = 256 << 20
)

// Buffer is a table of rows in a few sorted runs, oldest arrivals first. Small runs are merged
// as they come to rival the one before, so a row is copied a logarithmic number of times
// however it is batched or disordered. A Run stays valid when its buffer changes.
type Buffer struct {
	bounds
	layout *Layout
	tag    byte
	runs   []Run

	added   []Run  // since the last Flush
	flushed bounds // at the last Flush
}

type bounds struct {
	// Frontier is how far the input has come. The buffer only stores it.
	Frontier eventtime.Frontier
	floor    int64 // of the last DropBefore
}

// NewBuffer returns an empty buffer whose stored parts start with the given tag.
func NewBuffer(layout *Layout, tag byte) *Buffer {
	start := bounds{Frontier: eventtime.NewFrontier(), floor: eventtime.Min}
	return &Buffer{bounds: start, flushed: start, layout: layout, tag: tag}
}

// Due implements state.Table.
func (*Buffer) Due() int64 { return 0 }

// Waiting implements state.Table.
func (b *Buffer) Waiting() bool { return len(b.runs) > 0 }

// Runs returns the runs, none of which is empty.
func (b *Buffer) Runs() []Run { return slices.Clone(b.runs) }

// Add adds rows that arrived after all the others. In a batch, it must come before DropBefore.
func (b *Buffer) Add(run Run) {
	if run.Len() > 0 {
		b.runs, b.added = append(b.runs, run), append(b.added, run)
	}
}

// DropBefore gives up the tuples before a time, and tidies the rest.
func (b *Buffer) DropBefore(at int64) {
	b.floor = at
	for i, run := range b.runs {
		_, b.runs[i] = run.Split(at)
	}
	b.runs = slices.DeleteFunc(b.runs, func(run Run) bool { return run.Len() == 0 })
	if from := b.mergeFrom(); from < len(b.runs)-1 {
		b.runs = slices.Replace(b.runs, from, len(b.runs), b.layout.Merge(b.runs[from:]))
	}
	for i, run := range b.runs {
		if 2*run.Len() < run.rows.Len {
			b.runs[i] = b.layout.Merge(b.runs[i : i+1])
		}
	}
}

// mergeFrom returns the first of the latest runs that should become one.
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
