package executor

import (
	"maps"
	"slices"
	"sync"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/topology"
)

const recentErrors = 20

// tally keeps the figures of Status.
type tally struct {
	plan *topology.Plan

	mu      sync.Mutex
	summary Summary
	groups  map[*topology.BatchGroup]*GroupStatus
	spouts  map[*topology.Spout]*SpoutStatus
	emitted map[*topology.Node]int64
	errors  []RecentError

	sizesMu sync.Mutex
	written []*topology.State
	sizes   []StateStatus // of those
	weighed time.Time
}

func newTally(plan *topology.Plan) *tally {
	t := &tally{
		plan: plan, groups: map[*topology.BatchGroup]*GroupStatus{},
		spouts: map[*topology.Spout]*SpoutStatus{}, emitted: map[*topology.Node]int64{},
	}
	for _, group := range plan.Groups {
		if group.Kind != topology.BatchKind {
			continue
		}
		t.groups[group] = &GroupStatus{ID: group.ID}
		for _, spout := range group.Spouts {
			t.spouts[spout] = &SpoutStatus{Name: spout.Name, Group: group.ID}
		}
	}
	for _, state := range plan.States {
		if state.Writer != nil {
			t.written, t.sizes = append(t.written, state), append(t.sizes, StateStatus{Name: state.Name})
		}
	}
	return t
}

func (t *tally) change(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// observe notes a group's state. It is called on that group's goroutine.
func (t *tally) observe(g *group) {
	t.change(func() {
		status, c := t.groups[g.plan], g.coordinator
		status.Txid, status.InFlight = c.committed, c.inFlight
		if c.inFlight == 0 && c.failures == 0 && !g.starved {
			status.WaitingSince = time.Time{}
		} else if status.WaitingSince.IsZero() {
			status.WaitingSince = time.Now()
		}
	})
}

// waitFrom restarts the clock by which a group counts as stuck.
func (t *tally) waitFrom(group *topology.BatchGroup, since time.Time) {
	t.change(func() { t.groups[group].WaitingSince = since })
}

func (t *tally) offered(b *batch) {
	t.change(func() {
		for spout, s := range b.shares {
			status := t.spouts[spout]
			status.Progress = progress(s.source)
			status.Endless = status.Endless || status.Progress == plugins.CaughtUp || s.source.Endless && !s.replayed
		}
	})
}

func (t *tally) measured(spout *topology.Spout, backlog plugins.Backlog) {
	t.change(func() { t.spouts[spout].Backlog = &backlog })
}

// figures is what a run has counted of one batch.
type figures struct {
	pipeline.Counts
	emitted    []int64 // by node
	watermarks map[*topology.Spout]int64
	sample     string // a rejected row
	hasSample  bool
}

func figuresOf(group *topology.BatchGroup, run *pipeline.Run) *figures {
	f := &figures{Counts: run.Counts(), emitted: make([]int64, len(group.Nodes)), watermarks: run.Watermarks()}
	for i := range f.emitted {
		f.emitted[i] = run.Emitted(i)
	}
	f.sample, f.hasSample = run.RejectedSample()
	return f
}

func (t *tally) committed(group *topology.BatchGroup, shares map[*topology.Spout]*share, counts *figures) {
	t.change(func() {
		t.groups[group].Batches++
		t.summary.Batches++
		t.summary.Rows += counts.Rows
		t.summary.Late += counts.Late
		t.countBad(counts.Rejected)
		for i, node := range group.Nodes {
			t.emitted[node] += counts.emitted[i]
		}
		for spout, s := range shares {
			t.spouts[spout].Bytes += int64(s.bytes)
		}
		for spout, at := range counts.watermarks {
			if status := t.spouts[spout]; status.Watermark.IsZero() || at > status.Watermark.UnixNano() {
				status.Watermark = time.Unix(0, at)
			}
		}
	})
}

func (t *tally) countBad(rows int64) {
	if t.plan.OnError.DeadLetters != nil {
		t.summary.DeadLetters += rows
	} else {
		t.summary.Skipped += rows
	}
}

func (t *tally) refused() { t.change(func() { t.countBad(1) }) }

func (t *tally) groupRetried(group *topology.BatchGroup) {
	t.change(func() { t.groups[group].Retries++ })
}

func (t *tally) retried(what string, cause error) {
	t.change(func() {
		t.summary.Retries++
		t.errors = append(t.errors[max(0, len(t.errors)+1-recentErrors):], RecentError{time.Now(), what, cause.Error()})
	})
}

func (t *tally) status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	status := Status{Summary: t.summary, Emitted: maps.Clone(t.emitted), Errors: slices.Clone(t.errors)}
	for _, group := range t.plan.Groups {
		if t.groups[group] == nil {
			continue
		}
		status.Groups = append(status.Groups, *t.groups[group])
		for _, spout := range group.Spouts {
			read := *t.spouts[spout]
			read.Rows = t.emitted[spout.Node]
			status.Spouts = append(status.Spouts, read)
		}
	}
	return status
}
