package executor

import (
	"maps"
	"slices"
	"sync"
	"time"

	"tridentctl/executor/internal/batch"
	"tridentctl/executor/internal/spout"
	"tridentctl/plugins"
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
	emitted         map[*topology.Node]int64
	errors          []RecentError
	lastSkipWarning time.Time
}

func newMetrics(plan *topology.Plan, options Options) *metrics {
	m := &metrics{
		plan: plan, options: options, groups: map[*topology.BatchGroup]*GroupStatus{},
		spouts: map[*topology.Spout]*SpoutStatus{}, emitted: map[*topology.Node]int64{},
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
func (m *metrics) countBad(rows int64) {
	if m.plan.OnError.DeadLetters != nil {
		m.summary.DeadLetters += rows
	} else {
		m.summary.Skipped += rows
	}
}

func (m *metrics) rejectedBySink(sample string) {
	m.change(func() { m.countBad(1) })
	m.warnOfSkipping(sample)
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
	status := Status{Summary: m.summary, Emitted: maps.Clone(m.emitted), Errors: slices.Clone(m.errors)}
	for _, group := range m.plan.Groups {
		if m.groups[group] == nil {
			continue
		}
		status.Groups = append(status.Groups, *m.groups[group])
		for _, s := range group.Spouts {
			read := *m.spouts[s]
			read.Rows = m.emitted[s.Node]
			status.Spouts = append(status.Spouts, read)
		}
	}
	return status
}

// groupMetrics is the batch.Metrics of one group.
type groupMetrics struct {
	*metrics
	group *topology.BatchGroup
}

func (m groupMetrics) Progress(txid uint64, inFlight int, busy bool) {
	m.change(func() {
		status := m.groups[m.group]
		status.Txid, status.InFlight = txid, inFlight
		if !busy {
			status.WaitingSince = time.Time{}
		} else if status.WaitingSince.IsZero() {
			status.WaitingSince = time.Now()
		}
	})
}

func (m groupMetrics) WaitingSince(since time.Time) {
	m.change(func() { m.groups[m.group].WaitingSince = since })
}

func (m groupMetrics) Emitted(s *topology.Spout, progress plugins.Progress, endless bool) {
	m.change(func() {
		status := m.spouts[s]
		status.Progress, status.Endless = progress, status.Endless || endless || progress == plugins.CaughtUp
	})
}

func (m groupMetrics) Measured(s *topology.Spout, lag spout.Lag) {
	m.change(func() {
		status := m.spouts[s]
		status.Backlog, status.Endless = &lag.Backlog, status.Endless || lag.Endless
	})
}

func (m groupMetrics) Retried() { m.change(func() { m.groups[m.group].Retries++ }) }

func (m groupMetrics) Committed(counts *batch.Counts, latency time.Duration) {
	if counts != nil {
		m.change(func() { m.add(counts) })
		if counts.Sample != "" {
			m.warnOfSkipping(counts.Sample)
		}
	}
	if committed := m.options.Committed; committed != nil {
		committed(m.group.ID, latency)
	}
}

// add needs the lock.
func (m groupMetrics) add(counts *batch.Counts) {
	m.groups[m.group].Batches++
	m.summary.Batches++
	m.summary.Rows += counts.Rows
	m.summary.Late += counts.Late
	m.countBad(counts.Rejected)
	for i, node := range m.group.Nodes {
		m.emitted[node] += counts.Emitted[i]
	}
	for s, bytes := range counts.Bytes {
		m.spouts[s].Bytes += int64(bytes)
	}
	for s, at := range counts.Watermarks {
		if status := m.spouts[s]; status.Watermark.IsZero() || at > status.Watermark.UnixNano() {
			status.Watermark = time.Unix(0, at)
		}
	}
}
