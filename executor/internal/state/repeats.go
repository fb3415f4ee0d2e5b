package state

import "tridentctl/plugins/tuple"

// longValue is the length from which a result is worth comparing with the one before.
const longValue = 128

// repeats makes a key's equal results share their memory. An aggregate such as first or max
// can give one long text to every tuple of a batch. The zero value is ready for use.
type repeats struct {
	latest map[uint32]int // by key, the row of its last long result
	live   int            // the length of the long results that are kept
	dead   int            // and of those that now refer to another
}

// share looks at a column's rows from start on, which are the results of the given keys.
func (r *repeats) share(column *tuple.Vector, start int, keys []uint32) {
	if len(column.Spans) != start+len(keys) { // fixed in size, or deferred
		return
	}
	for i, key := range keys {
		row := start + i
		size := column.Spans[row].Len()
		if size < longValue {
			continue
		}
		if earlier, seen := r.latest[key]; seen && tuple.Compare(column, earlier, column, row) == 0 {
			column.Spans[row] = column.Spans[earlier]
			r.dead += size
			continue
		}
		if r.latest == nil {
			r.latest = map[uint32]int{}
		}
		r.latest[key] = row
		r.live += size
	}
	if r.dead > r.live+longValue*column.Len() {
		column.Compact()
		r.dead = 0
	}
}
