package sorted

import (
	"math"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
)

// Runs stop growing at these sizes, which bounds the pause to merge them and keeps
// a column's text far below its limit of 4 GiB.
const (
	maxMergedRows  = 1 << 20
	maxMergedBytes = 256 << 20
)

// unmergedRuns runs are left as they are, since rows that last only a few batches are not worth copying.
const unmergedRuns = 4

// Buffer is a table of rows in a few sorted runs, oldest arrivals first. Small runs are merged
// as they come to rival the one before, so a row is copied a logarithmic number of times
// however it is batched or disordered. A Run stays valid when its buffer changes.
type Buffer struct {
	bounds
	*spill.Table
	layout *Layout
	tag    byte

	runs []Run // unless it has spilled
	// Once it has spilled, these are the least and the greatest time that it holds.
	earliest, latest int64
	cutShort         bool // the last call of Before left tuples for the next

	added    []Run    // since the last Flush
	appended [][]byte // in place of added, if it has spilled
	flushed  bounds   // at the last Flush
}

type bounds struct {
	// Frontier is how far the input has come. The buffer only stores it.
	Frontier eventtime.Frontier
	floor    int64 // of the last DropBefore
}

// NewBuffer returns an empty buffer whose stored parts start with the given tag.
func NewBuffer(layout *Layout, tag byte) *Buffer {
	start := bounds{Frontier: eventtime.NewFrontier(), floor: eventtime.Min}
	b := &Buffer{bounds: start, flushed: start, layout: layout, tag: tag}
	b.Table = spill.NewTable(format{Layout: layout}, b)
	return b
}

// Due implements state.Table. A batch is due at once if Before has more to give.
func (b *Buffer) Due() int64 {
	if b.cutShort || len(b.layout.Key) == 0 && b.Reached() < b.Frontier.At {
		return state.AtOnce
	}
	return 0
}

// Waiting implements state.Table.
func (b *Buffer) Waiting() bool {
	_, holds := b.First()
	return holds
}

// Reached returns the time up to which the input has come, and the buffer holds nothing.
func (b *Buffer) Reached() int64 {
	if first, holds := b.First(); holds {
		return min(first, b.Frontier.At)
	}
	return b.Frontier.At
}

// Add adds rows that arrived after all the others. In a batch, it must come before DropBefore.
func (b *Buffer) Add(run Run) {
	switch {
	case run.Len() == 0:
	case b.Resident():
		b.runs, b.added = append(b.runs, run), append(b.added, run)
	default:
		part := b.encode(eventtime.Min, run.Chunk())
		b.Append(part, run.Len())
		b.appended = append(b.appended, part)
		b.earliest, b.latest = min(b.earliest, run.Times()[0]), max(b.latest, run.Times()[run.Len()-1])
	}
}

// DropBefore gives up the tuples before a time, and tidies the rest.
func (b *Buffer) DropBefore(at int64) error {
	b.floor = at
	if b.Resident() {
		b.tidy()
		return nil
	}
	if at <= b.earliest {
		return nil
	}
	earliest, found, err := b.Earliest(at)
	b.setEarliest(earliest, found)
	return err
}

func (b *Buffer) tidy() {
	for i, run := range b.runs {
		_, b.runs[i] = run.Split(b.floor)
	}
	b.runs = slices.DeleteFunc(b.runs, func(run Run) bool { return run.Len() == 0 })
	if len(b.runs) > unmergedRuns {
		b.mergeLatest()
	}
	var live, held int
	for _, run := range b.runs {
		live, held = live+run.Len(), held+run.rows.Len
	}
	for i, run := range b.runs {
		if 2*live < held && 2*run.Len() < run.rows.Len {
			b.runs[i] = b.layout.Merge(b.runs[i : i+1])
		}
	}
}

func (b *Buffer) mergeLatest() {
	if from := b.mergeFrom(); from < len(b.runs)-1 {
		b.runs = slices.Replace(b.runs, from, len(b.runs), b.layout.Merge(b.runs[from:]))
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

// First returns the least time.
func (b *Buffer) First() (first int64, found bool) {
	if b.Resident() {
		return b.earliestInMemory(eventtime.Min)
	}
	return b.earliest, b.earliest <= b.latest
}

// Earliest returns the first time that is not before the given one.
func (b *Buffer) Earliest(from int64) (earliest int64, found bool, err error) {
	if b.Resident() {
		earliest, found = b.earliestInMemory(from)
		return earliest, found, nil
	}
	if from <= b.earliest || from > b.latest {
		return b.earliest, max(from, b.earliest) <= b.latest, nil
	}
	stored, err := b.stored()
	if err != nil {
		return 0, false, err
	}
	return stored.earliest(from)
}

func (b *Buffer) earliestInMemory(from int64) (earliest int64, found bool) {
	for _, run := range b.runs {
		if _, rest := run.Split(from); rest.Len() > 0 && (!found || rest.Times()[0] < earliest) {
			earliest, found = rest.Times()[0], true
		}
	}
	return earliest, found
}

// Latest returns the greatest time, or the least int64 if there is none.
func (b *Buffer) Latest() int64 {
	if !b.Resident() {
		return b.latest
	}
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

// MemoryBytes implements state.DiskTable. It includes room to copy the tuples: those of a join
// as they are merged, and those of an over as they are released all at once.
func (b *Buffer) MemoryBytes() (size int64) {
	for _, run := range b.runs {
		size += int64(run.memoryBytes())
	}
	copies := int64(2)
	if len(b.layout.Key) == 0 {
		copies = 4
	}
	return copies*size + b.TailBytes()
}
