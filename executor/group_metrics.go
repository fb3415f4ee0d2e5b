package executor

import (
	"cmp"
	"strings"
	"time"

	"tridentctl/executor/internal/batch"
	"tridentctl/executor/internal/spout"
	"tridentctl/plugins"
	"tridentctl/topology"
)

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
		status.Unmatched = strings.Join(lag.Stall.Unmatched, ", ")
		if cause := lag.Stall.Retrying; cause != nil {
			m.outages[s] = Outage{spout.Label(s.Name), cause.Error(), cmp.Or(m.outages[s].Since, time.Now())}
		} else {
			delete(m.outages, s)
		}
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
	m.countBad(counts.Rejected, counts.BadRows...)
	for i, node := range m.group.Nodes {
		m.emitted[node] += counts.Nodes[i].Emitted
		m.late[node] += counts.Nodes[i].Late
		if m.options.Timed {
			m.busy[node] += counts.Nodes[i].Busy
		}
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
