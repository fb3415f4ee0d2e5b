package operation

import (
	"fmt"
	"math/bits"
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

func (o *operation) dedupe(step *topology.Dedupe) relation.Relation {
	taken := o.taken()
	arrival, before := taken.Fresh("arrival"), taken.Fresh("before")
	stamped := o.withArrival(o.in.View, arrival)
	window := sql.Partitioned(o.in.Keys(step.Key), arrival)
	o.spreadBy(step.Key)
	if step.TTL == 0 {
		// With mini-batches, Flink would take the first row by ROW_NUMBER for one that can be withdrawn.
		return o.view(o.in.Columns, fmt.Sprintf("(SELECT *, COUNT(*) OVER (%s ROWS UNBOUNDED PRECEDING) AS %s FROM %s)\nWHERE %[2]s = 1", window, before, stamped))
	}
	// Flink's own expiry would hold for the whole job, and a dropped tuple would not prolong it.
	report.Note(o.args.Get("ttl"), "", "on Flink a key passes again after ttl, but the state that it takes is never freed")
	seen := taken.Fresh("seen")
	stamped = o.helper([]string{"*", sql.As(sql.Cast(arrival, sql.Types[tuple.Time]), seen)}, stamped)
	return o.view(o.in.Columns, fmt.Sprintf("(SELECT *, LAG(%s) OVER (%s) AS %s FROM %s)\nWHERE %[3]s IS NULL OR %[3]s <= %[5]s",
		seen, window, before, stamped, sql.Shifted(seen, -step.TTL)))
}

// spreadBy notes that several tasks have shared out the input by a key. Tuples then keep
// their order only among those that agree in it.
func (o *operation) spreadBy(key []int) {
	if o.Parallelism == 1 {
		return
	}
	o.in.Columns = slices.Clone(o.in.Columns)
	for _, field := range key {
		bit := uint64(1) << bits.Len64(o.in.Spread) // 0 once all are taken
		o.in.Columns[field].Spread |= bit
		o.in.Spread, o.in.Shuffled = o.in.Spread|bit, o.in.Shuffled || bit == 0
	}
}
