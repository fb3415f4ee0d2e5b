package monitor

import (
	"maps"
	"slices"
	"time"

	"tridentctl/executor"
	"tridentctl/plugins"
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

	Started        time.Time   `json:"started"` // tells one run from the next
	Conditions     []condition `json:"conditions"`
	Replicated     bool        `json:"replicated"`
	BadRows        []badRow    `json:"bad_rows"`
	DeadLetterSink *step       `json:"dead_letter_sink"` // or nil
}

type spout struct {
	Name       string    `json:"name"`
	Rows       int64     `json:"rows"`
	LagBytes   *int64    `json:"lag_bytes"` // nil if the spout cannot tell
	LagRecords *int64    `json:"lag_records"`
	Watermark  time.Time `json:"watermark,omitzero"`
}

type sink struct {
	Name      string `json:"name"`
	OwedBytes int64  `json:"owed_bytes"`
}

type badRow struct {
	Time   time.Time `json:"at"`
	Where  string    `json:"where"`
	Cause  string    `json:"cause"`
	Record string    `json:"record"`
}

// Snapshot returns the run as it is now.
func (m *Monitor) Snapshot() Snapshot {
	r := m.read()
	s := Snapshot{
		Name: m.plan.Name, Seconds: r.at.Sub(m.began).Seconds(), Ended: r.hasEnded(),
		Retries: r.Retries, Late: r.Late, Skipped: r.Skipped, DeadLetters: r.DeadLetters,
		Spouts: []spout{}, States: m.states(r), Sinks: []sink{}, Errors: m.incidents.list(),
		Functions: append([]string{}, slices.Sorted(maps.Keys(m.metrics.calls))...),
		Started:   m.began, Conditions: m.conditions(r), Replicated: r.Replicated, BadRows: []badRow{},
	}
	s.Groups, s.DeadLetterSink = m.groups(r)
	for _, row := range r.BadRows {
		s.BadRows = append(s.BadRows, badRow(row))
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

func (r reading) hasEnded() bool {
	return len(r.Spouts) > 0 && !slices.ContainsFunc(r.Spouts, func(s executor.SpoutStatus) bool { return s.Progress != plugins.Finished })
}
