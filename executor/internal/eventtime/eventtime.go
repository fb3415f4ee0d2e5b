// Package eventtime has watermarks, and arithmetic on times in Unix nanoseconds that does not overflow.
package eventtime

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"tridentctl/internal/wire"
)

const (
	// Min is the watermark before any tuple has come.
	Min = math.MinInt64
	// Max is a time that no watermark reaches.
	Max = math.MaxInt64
)

// PollInterval spaces the batches that a watermark needs to follow the clock, when the
// node that waits for it lags by an unknown amount.
const PollInterval = int64(time.Second)

// Watermark is how far a timeline has come once a batch is in.
type Watermark struct {
	At int64
	// Ended is set if finite input is used up, so that all that is held must go.
	Ended bool
}

// Frontier is the watermark up to which a node has released what it held. The node
// stores it, and judges a batch's tuples by it before moving it on.
type Frontier struct {
	At int64
	// EndedAt is where the end of finite input last left it.
	EndedAt int64
}

// NewFrontier returns the frontier of a node that has had no input.
func NewFrontier() Frontier { return Frontier{Min, Min} }

// ReadFrontier reads what Frontier.Encode wrote.
func ReadFrontier(in *wire.Reader) Frontier { return Frontier{At: in.Varint(), EndedAt: in.Varint()} }

// Advance moves the frontier up to a watermark. If the input has ended it goes on to
// needed, the least watermark that releases all that the node holds.
func (f *Frontier) Advance(w Watermark, needed int64) {
	f.At = max(f.At, w.At)
	if w.Ended {
		f.At = max(f.At, needed)
		f.EndedAt = f.At
	}
}

// Encode appends the stored form: at and endedAt, as zigzag varints.
func (f *Frontier) Encode(dst []byte) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, f.At), f.EndedAt)
}

// Add returns a time moved by a duration, stopping at Min and Max, which do not move.
func Add(at, by int64) int64 {
	switch sum := at + by; {
	case at == Min || at == Max:
		return at
	case by > 0 && sum < at:
		return Max
	case by < 0 && sum > at:
		return Min
	default:
		return sum
	}
}

// Distance returns later less earlier, or Max if that is out of range.
func Distance(earlier, later int64) int64 {
	if later <= earlier {
		return 0
	}
	return int64(min(uint64(later-earlier), Max))
}

// FormatDuration writes a duration as a topology would, without units that are zero.
func FormatDuration(d time.Duration) string {
	const day = 24 * time.Hour
	if d >= day && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}
