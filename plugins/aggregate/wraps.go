package aggregate

import (
	"encoding/binary"
	"math"

	"tridentctl/internal/wire"
	"tridentctl/plugins/internal/varint"
)

// wraps extends 64-bit sums: a group's true total is its sum plus 2^64 times its
// entry here. Only the rare groups whose total is out of range have an entry.
type wraps map[uint32]int64

// addWraps adds x to sum, and reports whether that overflowed.
func addWraps(sum *int64, x int64) bool {
	before := *sum
	after := before + x
	*sum = after
	return (before^after)&(x^after) < 0
}

// carry records that adding x to the sum of group g overflowed.
func (w *wraps) carry(g uint32, x int64) { w.add(g, x>>63|1) }

func (w *wraps) add(g uint32, n int64) {
	switch total := (*w)[g] + n; {
	case total == 0:
		delete(*w, g)
	case *w == nil:
		*w = wraps{g: total}
	default:
		(*w)[g] = total
	}
}

func (w *wraps) merge(groups []uint32, later wraps, sources []uint32) {
	if len(later) == 0 {
		return
	}
	for i, g := range groups {
		if n := later[sources[i]]; n != 0 {
			w.add(g, n)
		}
	}
}

func (w wraps) of(g uint32) int64 {
	if len(w) == 0 {
		return 0
	}
	return w[g]
}

// wideTotal is stored in place of a sum to say that the sum and its wraps follow.
const wideTotal = math.MinInt64

// extraSize bounds the bytes that the wrapped totals take beyond their sums.
func (w wraps) extraSize() int { return 2*binary.MaxVarintLen64*len(w) + varint.Slack }

func (w wraps) appendTotal(dst []byte, g uint32, sum int64) []byte {
	if n := w.of(g); n != 0 || sum == wideTotal {
		return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(dst, wideTotal), sum), n)
	}
	return varint.Append(dst, sum)
}

func (w *wraps) readTotal(r *wire.Reader, g uint32) (sum int64) {
	sum = r.Varint()
	if sum == wideTotal {
		sum = r.Varint()
		w.add(g, r.Varint())
	}
	return sum
}
