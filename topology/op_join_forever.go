package topology

// JoinForever joins the current rows of two inputs, whichever batches they came in. Its
// output is as for Join.
type JoinForever struct{ Sides []JoinSide }

// reads marks every field, since a stream that is added while rows are stored may read any.
func (*JoinForever) reads(_ int, _, input []bool) { markAll(input) }

func (*JoinForever) copied(_, _ int) int { return -1 }
