package topology

// Changes gives the changes to a state's rows: each write withdraws the key's old row and
// adds the new one. Its one input is the state's writer, whose tuples it ignores. Its
// output is the state's key, then its values.
type Changes struct{ State *State }

func (*Changes) reads(int, []bool, []bool) {}

func (*Changes) copied(_, _ int) int { return -1 }
