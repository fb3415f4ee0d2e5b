package monitor

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"tridentctl/topology"
)

type metrics struct {
	registry         *prometheus.Registry
	commits, replies *prometheus.HistogramVec
	failedCalls      *prometheus.CounterVec
	calls            map[string]*atomic.Int64 // for each DRPC function
}

func newMetrics(m *Monitor) *metrics {
	histogram := func(name, help, label string, least float64) *prometheus.HistogramVec {
		options := prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 2, 16)}
		return prometheus.NewHistogramVec(options, []string{label})
	}
	s := &metrics{
		registry: prometheus.NewRegistry(), calls: map[string]*atomic.Int64{},
		commits: histogram("tridentctl_commit_seconds", "Time from reading a batch to its being durable.", "group", 0.001),
		replies: histogram("tridentctl_drpc_seconds", "Time taken to answer a DRPC call.", "function", 0.000125),
		failedCalls: prometheus.NewCounterVec(
			prometheus.CounterOpts{Name: "tridentctl_drpc_errors_total", Help: "DRPC calls that failed."}, []string{"function"}),
	}
	// A series that starts at 0 lets rate() see its first event.
	for _, group := range m.plan.Groups {
		switch group.Kind {
		case topology.BatchKind:
			s.commits.WithLabelValues(group.ID)
		case topology.DRPCKind:
			function := group.Spouts[0].Name
			s.calls[function] = new(atomic.Int64)
			s.replies.WithLabelValues(function)
			s.failedCalls.WithLabelValues(function)
		}
	}
	s.registry.MustRegister(s.commits, s.replies, s.failedCalls, statusCollector{m},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return s
}

// Metrics returns the handler of /metrics.
func (m *Monitor) Metrics() http.Handler {
	return promhttp.HandlerFor(m.metrics.registry, promhttp.HandlerOpts{})
}

// Committed takes a batch's latency.
func (m *Monitor) Committed(group string, latency time.Duration) {
	m.metrics.commits.WithLabelValues(group).Observe(latency.Seconds())
}

// Answered takes the outcome of a DRPC call. Unknown names are dropped, or callers could make series without end.
func (m *Monitor) Answered(function string, latency time.Duration, err error) {
	calls := m.metrics.calls[function]
	if calls == nil {
		return
	}
	calls.Add(1)
	m.metrics.replies.WithLabelValues(function).Observe(latency.Seconds())
	if err != nil {
		m.metrics.failedCalls.WithLabelValues(function).Inc()
	}
}
