package timeline

import (
	"math"
	"slices"
)

// Runs stop growing at these sizes, which bounds the pause to merge them and keeps
// a column's text far below its limit of 4 GiB.
const (
	maxMergedRows  = 1 << 20
	maxMergedBytes = 256 << 20
)

// Timeline is tuples in a few sorted runs, oldest arrivals first. Small runs are merged
// as they come to rival the one before, so a tuple is copied a logarithmic number of
// times however it is batched or disordered. Changing a timeline spoils no Run.
type Timeline struct {
	Shape *Shape
	runs  []Run
}

// Runs returns the runs, none of which is empty.
func (t *Timeline) Runs() []Run { return slices.Clone(t.runs) }

// Add adds tuples that arrived after all the others.
func (t *Timeline) Add(run Run) {
	if run.Len() > 0 {
		t.runs = append(t.runs, run)
	}
}

// DropBefore gives up the tuples before a time, and tidies the rest.
func (t *Timeline) DropBefore(at int64) {
	for i, run := range t.runs {
		_, t.runs[i] = run.Cut(at)
	}
	t.runs = slices.DeleteFunc(t.runs, func(run Run) bool { return run.Len() == 0 })
	if from := t.mergeFrom(); from < len(t.runs)-1 {
		t.runs = slices.Replace(t.runs, from, len(t.runs), t.Shape.Merge(t.runs[from:]))
	}
	for i, run := range t.runs {
		if 2*run.Len() < run.rows.Len {
			t.runs[i] = t.Shape.Merge(t.runs[i : i+1])
		}
	}
}

// mergeFrom returns the first of the latest runs that should become one.
func (t *Timeline) mergeFrom() int {
	from, rows, bytes := len(t.runs), 0, int64(0)
	for ; from > 0; from-- {
		run := t.runs[from-1]
		if rows > 0 && (run.Len() > 2*rows || rows+run.Len() > maxMergedRows || bytes+run.estimateBytes() > maxMergedBytes) {
			break
		}
		rows, bytes = rows+run.Len(), bytes+run.estimateBytes()
	}
	return from
}

// Earliest returns the first time that is not before the given one.
func (t *Timeline) Earliest(from int64) (earliest int64, found bool) {
	for _, run := range t.runs {
		if _, rest := run.Cut(from); rest.Len() > 0 && (!found || rest.Times()[0] < earliest) {
			earliest, found = rest.Times()[0], true
		}
	}
	return earliest, found
}

// Latest returns the greatest time, or the least int64 if there is none.
func (t *Timeline) Latest() int64 {
	latest := int64(math.MinInt64)
	for _, run := range t.runs {
		latest = max(latest, run.times[run.end-1])
	}
	return latest
}

// EstimateBytes returns about the size of the tuples' stored form.
func (t *Timeline) EstimateBytes() (size int64) {
	for _, run := range t.runs {
		size += run.estimateBytes()
	}
	return size
}
