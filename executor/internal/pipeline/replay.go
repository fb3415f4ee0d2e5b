package pipeline

import (
	"tridentctl/executor/internal/eventtime"
	"tridentctl/topology"
)

// Replay says how far in event time the tables were that a rebuild works out again. Batches have
// other bounds the second time, and no clock time passes, so the input alone does not tell.
type Replay struct {
	Watermarks map[topology.ID]StoredWatermark
	Frontiers  map[topology.ID][]StoredFrontier // for each input of a node
}

// StoredWatermark is a watermark, and the greatest event time that had been seen.
type StoredWatermark struct{ At, Greatest int64 }

// StoredFrontier is the frontier that one input of a node had reached.
type StoredFrontier struct {
	eventtime.Frontier
	// IsFixed is set if the node must end up just there, since something that is not rebuilt has had
	// what it released before, and waits for the rest.
	IsFixed bool
}

// IsReplay reports whether the batch is one of a rebuild.
func (r *Run) IsReplay() bool { return r.Batch.Replay != nil }

// ReplayEnded reports, during Apply, whether the caller has now had all the tuples of a rebuild.
func (r *Run) ReplayEnded() bool { return r.Batch.EndsReplay && !r.endPostponed }

// InputWatermark returns the watermark up to which a node moves the frontier of one input, during Apply.
// When a rebuild ends, it also gives the frontier back its EndedAt.
func (r *Run) InputWatermark(n *Node, side int, t *topology.Timeline, f *eventtime.Frontier) eventtime.Watermark {
	w := r.WatermarkOf(t)
	if !r.IsReplay() || r.Batch.Replay.Frontiers[n.Stored.ID] == nil {
		return w
	}
	stored := r.Batch.Replay.Frontiers[n.Stored.ID][side]
	switch {
	case stored.IsFixed && r.ReplayEnded():
		w.At, f.EndedAt = stored.At, stored.EndedAt
	case stored.IsFixed:
		w.At = min(w.At, stored.At)
	case r.ReplayEnded() && !w.Ended:
		w.At, f.EndedAt = max(w.At, stored.EndedAt), stored.EndedAt
	}
	return w
}
