package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"

	"tridentctl/internal/wire"
	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

func uvarintSize(x uint64) int { return (bits.Len64(x|1) + 6) / 7 }
func varintSize(x int64) int   { return uvarintSize(uint64(x<<1) ^ uint64(x>>63)) }

func appendCount(dst []byte, n int64) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendFloat(dst []byte, x float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// addGroups grows an accumulator of had groups by n, unless the input is too
// short to hold them at one byte each. It returns the range of groups to read.
func addGroups(r *wire.Reader, grow func(int), had, n int) (start, end int) {
	if !r.Require(n >= 0 && n <= len(r.Rest)) {
		return had, had
	}
	grow(had + n)
	return had, had + n
}

func readFiniteFloat(r *wire.Reader) float64 {
	if x := r.Float(); r.Require(isFinite(x)) {
		return x
	}
	return 0
}

func readDecimalSum(r *wire.Reader) decimal.Sum {
	sum, size := decimal.DecodeSum(r.Rest)
	if r.Require(size > 0) {
		r.Rest = r.Rest[size:]
	}
	return sum
}

// readValue adds one stored value to v, and reports whether it could.
func readValue(r *wire.Reader, v *tuple.Vector) bool {
	r.Decode(v, 1)
	return r.Err == nil
}
