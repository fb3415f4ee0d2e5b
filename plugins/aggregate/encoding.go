package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"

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

// reader takes stored values from the front of src. After a failure it gives zeros.
type reader struct {
	src    []byte
	failed bool
}

// addGroups grows an accumulator of had groups by n, unless the input is too
// short to hold them at one byte each. It returns the range of groups to read.
func (r *reader) addGroups(grow func(int), had, n int) (start, end int) {
	if !r.require(n >= 0 && n <= len(r.src)) {
		return had, had
	}
	grow(had + n)
	return had, had + n
}

// require fails the reading unless ok holds, and reports whether all is well so far.
func (r *reader) require(ok bool) bool {
	if !ok {
		r.src, r.failed = nil, true
	}
	return !r.failed
}

func (r *reader) finish() ([]byte, error) {
	if r.failed {
		return nil, tuple.ErrMalformed
	}
	return r.src, nil
}

func (r *reader) count() int64 {
	x, size := binary.Uvarint(r.src)
	if !r.require(size > 0 && x <= math.MaxInt64) {
		return 0
	}
	r.src = r.src[size:]
	return int64(x)
}

// length reads the number of things that follow, each of at least one byte.
func (r *reader) length() int {
	n := r.count()
	if !r.require(n <= int64(len(r.src))) {
		return 0
	}
	return int(n)
}

func (r *reader) int() int64 {
	x, size := binary.Varint(r.src)
	if !r.require(size > 0) {
		return 0
	}
	r.src = r.src[size:]
	return x
}

func (r *reader) flag() bool {
	x := r.count()
	return r.require(x <= 1) && x == 1
}

func (r *reader) bytes(n int) []byte {
	if !r.require(n <= len(r.src)) {
		return nil
	}
	taken := r.src[:n]
	r.src = r.src[n:]
	return taken
}

func (r *reader) word() uint64 {
	if taken := r.bytes(8); taken != nil {
		return binary.LittleEndian.Uint64(taken)
	}
	return 0
}

func (r *reader) float() float64 { return math.Float64frombits(r.word()) }

func (r *reader) finiteFloat() float64 {
	if x := r.float(); r.require(isFinite(x)) {
		return x
	}
	return 0
}

func (r *reader) decimalSum() decimal.Sum {
	sum, size := decimal.DecodeSum(r.src)
	if r.require(size > 0) {
		r.src = r.src[size:]
	}
	return sum
}

// value adds one stored value to v, and reports whether it could.
func (r *reader) value(v *tuple.Vector) bool {
	rest, err := v.DecodeValue(r.src)
	r.src = rest
	return r.require(err == nil)
}
