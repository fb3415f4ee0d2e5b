package monitor

import (
	"slices"

	"tridentctl/executor"
	"tridentctl/topology"
)

// group is a batch group's drawing, with its figures.
type group struct {
	ID      string             `json:"id"`
	Kind    topology.GroupKind `json:"kind"`
	Txid    uint64             `json:"txid"`
	Batches int64              `json:"batches"`
	Steps   []step             `json:"steps"`
}

// groups returns the plan's groups, and the box of the sink for dead letters if there is one.
func (m *Monitor) groups(r reading) (groups []group, deadLetters *step) {
	groups = []group{}
	for _, planned := range m.plan.Groups {
		g := group{ID: planned.ID, Kind: planned.Kind, Steps: stepsOf(planned)}
		if i := slices.IndexFunc(r.Groups, func(s executor.GroupStatus) bool { return s.ID == g.ID }); i >= 0 {
			g.Txid, g.Batches = r.Groups[i].Txid, r.Groups[i].Batches
		}
		for i := range g.Steps {
			m.count(&g.Steps[i], g.Kind, r)
		}
		if len(g.Steps) > 0 { // a static group has none
			groups = append(groups, g)
		}
	}
	if write := m.plan.OnError.DeadLetters; write != nil {
		deadLetters = &step{Title: "dead letters", Detail: "sink " + write.Sink.Name, Where: "on_error", Role: sideRole, Rows: &r.DeadLetters, sink: write.Sink}
	}
	shareSinkTimes(groups, deadLetters, r)
	return groups, deadLetters
}

func (m *Monitor) count(s *step, kind topology.GroupKind, r reading) {
	read, isSpout := s.node.Step.(*topology.Read)
	switch {
	case s.Role == sideRole:
		s.Rows = new(r.LateAt[s.node])
	case kind == topology.BatchKind:
		s.Rows, s.Seconds = new(r.Emitted[s.node]), r.Busy[s.node].Seconds()
	case isSpout:
		s.Rows = new(m.metrics.calls[read.Spout.Name].Load())
	}
}

// shareSinkTimes divides the time of each destination evenly among the boxes that write to it.
func shareSinkTimes(groups []group, deadLetters *step, r reading) {
	writers := map[*topology.Sink][]*step{}
	for _, g := range groups {
		for i, s := range g.Steps {
			writers[s.sink] = append(writers[s.sink], &g.Steps[i])
		}
	}
	if deadLetters != nil {
		writers[deadLetters.sink] = append(writers[deadLetters.sink], deadLetters)
	}
	for sink, busy := range r.SinkBusy {
		for _, s := range writers[sink] {
			s.Seconds += busy.Seconds() / float64(len(writers[sink]))
		}
	}
}
