// Package monitor shows how a run is doing: as a line on a terminal, in the log, as
// Prometheus metrics and as a web page.
package monitor

import (
	"context"
	"sync"
	"time"

	"tridentctl/executor"
	"tridentctl/topology"
)

// freshFor spares the engine, however many watch it.
const freshFor = 100 * time.Millisecond

// Engine is the part of a run that is watched.
type Engine interface {
	Status() executor.Status
	Select(ctx context.Context, state string, selection executor.Selection) (*executor.SelectedRows, error)
}

// Monitor watches one run. Its methods may be called from any goroutine.
type Monitor struct {
	plan       *topology.Plan
	stuckAfter time.Duration
	began      time.Time
	metrics    *metrics
	incidents  incidents

	engine Engine
	mu     sync.Mutex
	last   reading
}

// reading is the engine's status at a known time.
type reading struct {
	executor.Status
	at time.Time
}

// New returns a monitor that can take commits and logs at once, and the rest after Watch.
// A batch group counts as stuck once it has tried in vain for stuckAfter.
func New(plan *topology.Plan, stuckAfter time.Duration) *Monitor {
	m := &Monitor{plan: plan, stuckAfter: stuckAfter, began: time.Now()}
	m.metrics = newMetrics(m)
	return m
}

// Watch gives the monitor its engine.
func (m *Monitor) Watch(engine Engine) { m.engine = engine }

func (m *Monitor) read() reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.last.at) >= freshFor {
		m.last = reading{m.engine.Status(), time.Now()}
	}
	return m.last
}
