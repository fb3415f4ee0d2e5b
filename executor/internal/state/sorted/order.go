package sorted

import (
	"bytes"
	"slices"

	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/tuple"
)

// orderOf returns the rows in sorted order, or nil if they are in it already.
func (l *Layout) orderOf(rows *tuple.Chunk) []uint32 {
	times := rows.Columns[l.Time].Ints
	var order []uint32
	if !slices.IsSorted(times) {
		order = spill.Order(times)
	}
	if !l.BreaksTies {
		return order
	}
	ties := rows.Columns[len(rows.Columns)-1]
	if !slices.ContainsFunc(ties.Spans, func(s tuple.Span) bool { return !bytes.Equal(ties.Bytes[s.Start:s.End], ties.Text(0)) }) {
		return order
	}
	if order == nil {
		order = slices.Clone(tuple.Sequence(rows.Len))
	}
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && times[order[end]] == times[order[start]] {
			end++
		}
		slices.SortStableFunc(order[start:end], func(a, b uint32) int { return bytes.Compare(ties.Text(int(a)), ties.Text(int(b))) })
	}
	return order
}
