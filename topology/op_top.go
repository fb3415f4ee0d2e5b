package topology

// Top keeps the first N current rows of each group. Its output is the input's fields, and
// then the rank, counted from 1, if Rank is set.
type Top struct {
	Key []int
	N   int
	// SortBy has only the fields that the user named. Nil sorts last either way, and ties
	// go by the other fields, ascending and in order.
	SortBy []SortKey
	Rank   bool
}

// SortKey is a field to sort by.
type SortKey struct {
	Field      int
	Descending bool
}

// reads marks every field, since any may break a tie.
func (*Top) reads(_ int, _, input []bool) { markAll(input) }
