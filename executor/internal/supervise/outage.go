package supervise

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Outage is something that is being retried, and has not worked since it first failed.
type Outage struct {
	What, Cause string
	Since       time.Time
}

func (s *Supervisor) noteOutage(what string, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outages[what] = Outage{what, cause.Error(), cmp.Or(s.outages[what].Since, time.Now())}
}

// EndOutage reports that something given to ReportRetry is no longer being retried.
func (s *Supervisor) EndOutage(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.outages, what)
}

// Outages returns those that have not ended, the oldest first.
func (s *Supervisor) Outages() []Outage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.outages), func(a, b Outage) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.What, b.What))
	})
}
