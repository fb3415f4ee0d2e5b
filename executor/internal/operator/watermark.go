package operator

import (
	"encoding/binary"
	"math"
	"slices"

	"tridentctl/topology"
)

const (
	// dawn is the watermark before any tuple has come.
	dawn = math.MinInt64
	// never is a time that no watermark reaches.
	never = math.MaxInt64
)

// watermark is how far a timeline has come once a batch is in.
type watermark struct {
	at int64
	// ended is set if finite input is used up, so that all that is held must go.
	ended bool
}

// timelineState is what one batch has found out about a timeline.
type timelineState struct {
	watermark
	// awaited is the least watermark that would release something held.
	awaited int64
}

// watermarkOf returns the watermark of a timeline upstream of the caller, during Apply.
func (r *Run) watermarkOf(t *topology.Timeline) watermark { return r.timeline(t).watermark }

func (r *Run) timeline(t *topology.Timeline) *timelineState {
	if r.timelines[t] == nil {
		r.setWatermark(t, r.leastOf(t.Inputs))
	}
	return r.timelines[t]
}

// leastOf returns the watermark of a confluence. An input that has ended holds nothing back.
func (r *Run) leastOf(inputs []*topology.Timeline) watermark {
	least := watermark{at: never, ended: true}
	for _, in := range inputs {
		switch w := r.watermarkOf(in); {
		case w.ended == least.ended:
			least.at = min(least.at, w.at)
		case least.ended:
			least = w
		}
	}
	return least
}

// setWatermark gives a value to a timeline of the caller's output. No tuple that the
// node gives out in a later batch may have an earlier time.
func (r *Run) setWatermark(t *topology.Timeline, w watermark) {
	r.timelines[t] = &timelineState{w, never}
}

// await says that the caller holds something until a timeline reaches a time. Idle
// spouts then wake the group in time, and quiet partitions are reported.
func (r *Run) await(t *topology.Timeline, at int64) {
	state := r.timeline(t)
	if state.ended || at >= state.awaited {
		return
	}
	state.awaited = at
	for _, in := range t.Inputs {
		if t.Holder != nil || r.watermarkOf(in).at < at {
			r.await(in, at)
		}
	}
}

// inputEnded reports whether every spout upstream of a node has ended.
func (r *Run) inputEnded(n *node) bool {
	return !slices.ContainsFunc(n.spouts, func(s *topology.Spout) bool { return !r.batch.Sources[s].Ended })
}

// frontier is the watermark up to which a node has released what it held. The node
// keeps it in its memory, and judges a batch's tuples by it before moving it on.
type frontier struct {
	at int64
	// endedAt is where the end of finite input last left it.
	endedAt int64
}

func newFrontier() frontier { return frontier{dawn, dawn} }

// advance moves the frontier up to a watermark. If the input has ended it goes on to
// needed, the least watermark that releases all that the node holds.
func (f *frontier) advance(w watermark, needed int64) {
	f.at = max(f.at, w.at)
	if w.ended {
		f.at = max(f.at, needed)
		f.endedAt = f.at
	}
}

// encode appends the stored form: at and endedAt, as zigzag varints.
func (f *frontier) encode(dst []byte) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, f.at), f.endedAt)
}

// decode reads the stored form at the start of src, and returns the rest.
func (f *frontier) decode(src []byte) ([]byte, error) {
	in := storedReader{src: src}
	f.at, f.endedAt = in.varint(), in.varint()
	return in.src, in.err
}

// shifted returns a time moved by a duration, stopping at dawn and never, which do not move.
func shifted(at, by int64) int64 {
	switch sum := at + by; {
	case at == dawn || at == never:
		return at
	case by > 0 && sum < at:
		return never
	case by < 0 && sum > at:
		return dawn
	default:
		return sum
	}
}

// distance returns later less earlier, or never if that is out of range.
func distance(earlier, later int64) int64 {
	if later <= earlier {
		return 0
	}
	return int64(min(uint64(later-earlier), never))
}
