package executor

import (
	"maps"
	"slices"
	"sync"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/topology"
)

const (
	recentErrors = 20
	// skipWarningInterval keeps a stream of bad rows from flooding the log.
	skipWarningInterval = 10 * time.Second
)

// metrics collects what Status reports.
type metrics struct {
	plan    *topology.Plan
	options Options

	mu              sync.Mutex
	summary         Summary
	groups          map[*topology.BatchGroup]*GroupStatus
	spouts          map[*topology.Spout]*SpoutStatus
	emitted, late   map[*topology.Node]int64
	busy            map[*topology.Node]time.Duration
	sinkBusy        map[*topology.Sink]time.Duration // in calls that have ended
	sinkCalls       map[*topology.Sink]time.Time     // when those under way began
	outages         map[*topology.Spout]Outage       // of the spouts that retry by themselves
	badRows         []BadRow
	errors          []RecentError
	lastSkipWarning time.Time
}

func newMetrics(plan *topology.Plan, options Options) *metrics {
	m := &metrics{
		plan: plan, options: options, groups: map[*topology.BatchGroup]*GroupStatus{},
		spouts: map[*topology.Spout]*SpoutStatus{}, emitted: map[*topology.Node]int64{}, late: map[*topology.Node]int64{},
		busy: map[*topology.Node]time.Duration{}, outages: map[*topology.Spout]Outage{},
		sinkBusy: map[*topology.Sink]time.Duration{}, sinkCalls: map[*topology.Sink]time.Time{},
	}
	for _, group := range plan.Groups {
		if group.Kind != topology.BatchKind {
			continue
		}
		m.groups[group] = &GroupStatus{ID: group.ID}
		for _, s := range group.Spouts {
			m.spouts[s] = &SpoutStatus{Name: s.Name, Group: group.ID}
		}
	}
	return m
}

func (m *metrics) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// countBad needs the lock.
func (m *metrics) countBad(rows int64, examples ...pipeline.BadRow) {
	for _, row := range examples {
		m.badRows = append(m.badRows[max(0, len(m.badRows)+1-pipeline.RecentBadRows):], badRowOf(row))
	}
	if m.plan.OnError.DeadLetters != nil {
		m.summary.DeadLetters += rows
	} else {
		m.summary.Skipped += rows
	}
}

func (m *metrics) rejectedBySink(row pipeline.BadRow) {
	m.change(func() { m.countBad(1, row) })
	m.warnOfSkipping(row.Where + ": " + row.Cause)
}

func (m *metrics) calling(sink *topology.Sink) (done func()) {
	began := time.Now()
	m.change(func() { m.sinkCalls[sink] = began })
	return func() {
		m.change(func() {
			m.sinkBusy[sink] += time.Since(began)
			delete(m.sinkCalls, sink)
		})
	}
}

// warnOfSkipping shows a skipped row now and then, since nothing else says why rows are skipped.
func (m *metrics) warnOfSkipping(sample string) {
	due := false
	m.change(func() {
		due = m.plan.OnError.DeadLetters == nil && time.Since(m.lastSkipWarning) >= skipWarningInterval
		if due {
			m.lastSkipWarning = time.Now()
		}
	})
	if due {
		m.options.Log.Warn("skipping bad rows, such as " + sample)
	}
}

func (m *metrics) retried(what string, cause error) {
	m.change(func() {
		m.summary.Retries++
		m.errors = append(m.errors[max(0, len(m.errors)+1-recentErrors):], RecentError{time.Now(), what, cause.Error()})
	})
}

func (m *metrics) status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := Status{
		Summary: m.summary, Emitted: maps.Clone(m.emitted), LateAt: maps.Clone(m.late), Busy: maps.Clone(m.busy),
		SinkBusy: maps.Clone(m.sinkBusy), Errors: slices.Clone(m.errors), BadRows: slices.Clone(m.badRows),
	}
	for sink, began := range m.sinkCalls {
		status.SinkBusy[sink] += time.Since(began)
	}
	for _, group := range m.plan.Groups {
		if m.groups[group] == nil {
			continue
		}
		status.Groups = append(status.Groups, *m.groups[group])
		for _, s := range group.Spouts {
			read := *m.spouts[s]
			read.Rows = m.emitted[s.Node]
			status.Spouts = append(status.Spouts, read)
			if outage, fails := m.outages[s]; fails {
				status.Outages = append(status.Outages, outage)
			}
		}
	}
	return status
}
