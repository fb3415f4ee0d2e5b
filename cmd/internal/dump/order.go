package dump

import (
	"cmp"
	"slices"

	"tridentctl/plugins/tuple"
)

// Order says which rows to print, and in what order.
type Order struct {
	Column     int // or -1 for the order that the rows are in
	Descending bool
	Limit      int
}

// Select returns the numbers of the rows to print. Rows that tie in the column keep their order.
func (o Order) Select(rows *tuple.Chunk) []uint32 {
	limit := min(o.Limit, rows.Len)
	if o.Column >= 0 && limit > 0 {
		return least(rows.Len, limit, o.comparison(rows.Columns[o.Column]))
	}
	selected := make([]uint32, limit)
	for i := range selected {
		selected[i] = uint32(i)
		if o.Descending {
			selected[i] = uint32(rows.Len - 1 - i)
		}
	}
	return selected
}

func (o Order) comparison(column *tuple.Vector) func(i, j uint32) int {
	sign := 1
	if o.Descending {
		sign = -1
	}
	return func(i, j uint32) int {
		if order := tuple.Compare(column, int(i), column, int(j)); order != 0 {
			return sign * order
		}
		return cmp.Compare(i, j)
	}
}

// least returns the first limit of n rows, without sorting those that cannot be among them.
func least(n, limit int, compare func(i, j uint32) int) []uint32 {
	kept := make([]uint32, 0, min(n, 2*limit))
	trimmed := false
	for row := range uint32(n) {
		if trimmed && compare(row, kept[limit-1]) > 0 {
			continue
		}
		if len(kept) == cap(kept) {
			slices.SortFunc(kept, compare)
			kept, trimmed = kept[:limit], true
		}
		kept = append(kept, row)
	}
	slices.SortFunc(kept, compare)
	return kept[:limit]
}
