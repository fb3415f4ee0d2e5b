package monitor

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Snapshot is what the status page shows, as its script wants it.
type Snapshot struct {
	Name        string     `json:"name"`
	Seconds     float64    `json:"seconds"` // since the start
	Problem     string     `json:"problem"`
	Ended       bool       `json:"ended"`
	Retries     int64      `json:"retries"`
	Late        int64      `json:"late"`
	Skipped     int64      `json:"skipped"`
	DeadLetters int64      `json:"dead_letters"`
	Groups      []group    `json:"groups"`
	Spouts      []spout    `json:"spouts"`
	States      []state    `json:"states"`
	Sinks       []sink     `json:"sinks"`
	Errors      []incident `json:"errors"`
	Functions   []string   `json:"functions"`
}

type group struct {
	ID      string             `json:"id"`
	Kind    topology.GroupKind `json:"kind"`
	Txid    uint64             `json:"txid"`
	Batches int64              `json:"batches"`
	Steps   []step             `json:"steps"`
}

type spout struct {
	Name       string    `json:"name"`
	Rows       int64     `json:"rows"`
	LagBytes   *int64    `json:"lag_bytes"` // nil if the spout cannot tell
	LagRecords *int64    `json:"lag_records"`
	Watermark  time.Time `json:"watermark,omitzero"`
}

type state struct {
	Name string `json:"name"`
	Keys int    `json:"keys"` // 0 for a table
}

type sink struct {
	Name      string `json:"name"`
	OwedBytes int64  `json:"owed_bytes"`
}

// Snapshot returns the run as it is now.
func (m *Monitor) Snapshot() Snapshot {
	r := m.read()
	s := Snapshot{
		Name: m.plan.Name, Seconds: r.at.Sub(m.began).Seconds(), Ended: r.hasEnded(),
		Retries: r.Retries, Late: r.Late, Skipped: r.Skipped, DeadLetters: r.DeadLetters,
		Groups: m.groups(r), Spouts: []spout{}, States: m.states(r), Sinks: []sink{}, Errors: m.incidents.list(),
		Functions: append([]string{}, slices.Sorted(maps.Keys(m.metrics.calls))...),
	}
	if err := m.health(r); err != nil {
		s.Problem = err.Error() + r.likelyCauses()
	}
	for _, read := range r.Spouts {
		shown := spout{Name: read.Name, Rows: read.Rows, Watermark: read.Watermark.UTC()}
		if read.Backlog != nil {
			shown.LagBytes, shown.LagRecords = &read.Backlog.Bytes, &read.Backlog.Records
		}
		s.Spouts = append(s.Spouts, shown)
	}
	for _, pending := range r.Sinks {
		s.Sinks = append(s.Sinks, sink{pending.Name, pending.OwedBytes})
	}
	return s
}

func (r reading) likelyCauses() (causes string) {
	for _, sink := range r.Sinks {
		if sink.OwedDeliveries > 0 {
			causes += fmt.Sprintf("; sink %q has yet to take %s", sink.Name, terminal.Count(sink.OwedDeliveries, "batch", "batches"))
		}
	}
	if n := len(r.Errors); n > 0 {
		causes += "; the last failure was of " + r.Errors[n-1].What + ": " + r.Errors[n-1].Message
	}
	return causes
}

func (r reading) hasEnded() bool {
	return len(r.Spouts) > 0 && !slices.ContainsFunc(r.Spouts, func(s executor.SpoutStatus) bool { return s.Progress != plugins.Finished })
}

func (m *Monitor) groups(r reading) []group {
	groups := []group{}
	for _, planned := range m.plan.Groups {
		g := group{ID: planned.ID, Kind: planned.Kind, Steps: stepsOf(planned)}
		if i := slices.IndexFunc(r.Groups, func(s executor.GroupStatus) bool { return s.ID == g.ID }); i >= 0 {
			g.Txid, g.Batches = r.Groups[i].Txid, r.Groups[i].Batches
		}
		for i, s := range g.Steps {
			if g.Kind == topology.BatchKind {
				g.Steps[i].Rows = new(r.Emitted[s.node])
			} else if read, isSpout := s.node.Step.(*topology.Read); isSpout {
				g.Steps[i].Rows = new(m.metrics.calls[read.Spout.Name].Load())
			}
		}
		if len(g.Steps) > 0 { // a static group has none
			groups = append(groups, g)
		}
	}
	return groups
}

// states lists those that can be paged through.
func (m *Monitor) states(r reading) []state {
	states := []state{}
	for _, written := range r.States {
		states = append(states, state{written.Name, written.Keys})
	}
	for _, planned := range m.plan.States {
		if _, isTable := planned.Plugin.(plugins.Table); isTable {
			states = append(states, state{Name: planned.Name})
		}
	}
	return states
}
