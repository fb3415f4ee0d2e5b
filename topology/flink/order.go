package flink

import (
	"math/bits"
	"slices"
)

// spreadBy notes that several tasks have shared out the input by a key. Tuples then keep
// their order only among those that agree in it.
func (o *operation) spreadBy(key []int) {
	if o.parallelism == 1 {
		return
	}
	o.in.columns = slices.Clone(o.in.columns)
	for _, field := range key {
		bit := uint64(1) << bits.Len64(o.in.spread) // 0 once all are taken
		o.in.columns[field].spread |= bit
		o.in.spread, o.in.shuffled = o.in.spread|bit, o.in.shuffled || bit == 0
	}
}

// keepsOrder reports whether the tuples that agree in a key come in their partition's input order.
func (r relation) keepsOrder(key []int) bool {
	missing := r.spread
	for _, c := range pick(r.columns, key) {
		missing &^= c.spread
	}
	return !r.shuffled && missing == 0
}
