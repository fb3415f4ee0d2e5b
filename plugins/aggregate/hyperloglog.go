package aggregate

import (
	"bytes"
	"math"
	"math/bits"

	"tridentctl/internal/wire"
)

const (
	precision = 16 // the bits of a hash that pick its register
	registers = 1 << precision
	maxRank   = 64 - precision + 1
)

// denseHeader starts the stored form, which is that of github.com/axiomhq/hyperloglog:
// version, precision, bias, not sparse, and the number of registers.
var denseHeader = []byte{2, precision, 0, 0, 0, 1, 0, 0}

// hyperLogLog estimates the number of different hashes. It keeps a histogram of its
// registers, so that an estimate, which `over` wants for every tuple, need not read them.
type hyperLogLog struct {
	ranks     []uint8 // by register
	histogram [maxRank + 1]int32
}

func newHyperLogLog() *hyperLogLog {
	h := &hyperLogLog{ranks: make([]uint8, registers)}
	h.histogram[0] = registers
	return h
}

func (h *hyperLogLog) add(hash uint64) {
	rank := min(bits.LeadingZeros64(hash<<precision)+1, maxRank)
	h.raise(int(hash>>(64-precision)), uint8(rank))
}

func (h *hyperLogLog) raise(register int, rank uint8) {
	if old := h.ranks[register]; rank > old {
		h.ranks[register] = rank
		h.histogram[old]--
		h.histogram[rank]++
	}
}

func (h *hyperLogLog) merge(other *hyperLogLog) {
	if h.histogram[0] == registers {
		copy(h.ranks, other.ranks)
		h.histogram = other.histogram
		return
	}
	for register, rank := range other.ranks {
		h.raise(register, rank)
	}
}

// These are the coefficients of LogLog-Beta's bias correction for 2^16 registers
// (Qin, Kim and Tung, arXiv:1612.02284): one for the empty registers, and a polynomial
// in their logarithm, from the seventh power down to the first.
const emptyBias = -0.37331876643753059

var logBias = [...]float64{
	0.00155770210179105, -0.03053811369682807, 0.26064681399483092, -0.99242233534286128,
	1.56152033906584164, 0.40729184796612533, -1.41704077448122989,
}

func (h *hyperLogLog) estimate() int64 {
	const alpha = 0.7213 / (1 + 1.079/registers)
	sum, weight := 0.0, 1.0
	for _, count := range &h.histogram {
		sum += float64(count) * weight
		weight /= 2
	}
	empty := float64(h.histogram[0])
	bias, logarithm := 0.0, math.Log(empty+1)
	for _, coefficient := range &logBias {
		bias = (bias + coefficient) * logarithm
	}
	return int64(min(math.Round(alpha*registers*(registers-empty)/(sum+bias+emptyBias*empty)), 1<<62))
}

func (h *hyperLogLog) encode(dst []byte) []byte {
	return append(append(dst, denseHeader...), h.ranks...)
}

// readRanks returns the registers of a stored sketch, or nil after a failure.
func readRanks(r *wire.Reader) []uint8 {
	ranks, found := bytes.CutPrefix(r.Bytes(len(denseHeader)+registers), denseHeader)
	for _, rank := range ranks {
		found = found && rank <= maxRank
	}
	if !r.Require(found) {
		return nil
	}
	return ranks
}
