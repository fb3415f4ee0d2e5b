package monitor

import (
	"fmt"
	"strings"
	"time"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
)

const (
	// replicaPatience is how long a replica may leave a request unanswered while the run counts as healthy.
	replicaPatience = 3 * time.Second
	// pagePatience is how long a group may wait before the page says so.
	pagePatience = 3 * time.Second
)

// condition is a reason why a run is not simply running.
type condition struct {
	Label  string `json:"label"`
	Detail string `json:"detail"`
	Grave  bool   `json:"grave"` // it fails /healthz
}

// Health returns an error while commits are stuck. It tells nothing of the data or the cause.
func (m *Monitor) Health() error { return m.health(m.read()) }

func (m *Monitor) health(r reading) error {
	if err := m.replicaHealth(r); err != nil {
		return err
	}
	for _, g := range r.Groups {
		if err := r.groupHealth(g, m.stuckAfter); err != nil {
			return err
		}
	}
	return nil
}

func (m *Monitor) replicaHealth(r reading) error {
	if waited := r.at.Sub(r.ReplicaWaitingSince); !r.ReplicaWaitingSince.IsZero() && waited >= min(m.stuckAfter, replicaPatience) {
		return fmt.Errorf("the replica has been out of reach for %v", waited.Round(time.Second))
	}
	return nil
}

func (r reading) groupHealth(g executor.GroupStatus, limit time.Duration) error {
	if waited := r.waited(g); waited >= limit {
		return fmt.Errorf("%s has got no batch through for %v", g.ID, waited.Round(time.Second))
	}
	return nil
}

func (r reading) waited(g executor.GroupStatus) time.Duration {
	if g.WaitingSince.IsZero() {
		return 0
	}
	return r.at.Sub(g.WaitingSince)
}

// conditions returns those that hold, the worst first.
func (m *Monitor) conditions(r reading) []condition {
	conditions := []condition{}
	if err := m.replicaHealth(r); err != nil {
		conditions = append(conditions, condition{"replica out of reach", err.Error() + ", and no batch commits without it", true})
	}
	var waiting []condition
	for _, g := range r.Groups {
		if err := r.groupHealth(g, m.stuckAfter); err != nil {
			conditions = append(conditions, condition{"stuck", err.Error() + r.sinkBacklogs(), true})
		} else if err := r.groupHealth(g, pagePatience); err != nil {
			waiting = append(waiting, condition{Label: "waiting", Detail: err.Error() + r.sinkBacklogs()})
		}
	}
	for _, outage := range r.Outages {
		detail := fmt.Sprintf("%s has been failing for %v: %s", outage.What, r.at.Sub(outage.Since).Round(time.Second), outage.Cause)
		conditions = append(conditions, condition{Label: "retrying", Detail: shortened(detail, mostIncidentBytes)})
	}
	conditions = append(conditions, waiting...)
	for _, s := range r.Spouts {
		if s.Unmatched != "" {
			conditions = append(conditions, condition{Label: "waiting for files", Detail: fmt.Sprintf("spout %q: no file matches %s", s.Name, s.Unmatched)})
		}
	}
	return conditions
}

func (r reading) sinkBacklogs() string {
	var text strings.Builder
	for _, sink := range r.Sinks {
		if sink.OwedDeliveries > 0 {
			fmt.Fprintf(&text, "; sink %q has yet to take %s", sink.Name, terminal.Count(sink.OwedDeliveries, "batch", "batches"))
		}
	}
	return text.String()
}

func (r reading) likelyCauses() string {
	causes := r.sinkBacklogs()
	if n := len(r.Errors); n > 0 {
		causes += "; the last failure was of " + r.Errors[n-1].What + ": " + r.Errors[n-1].Message
	}
	return causes
}
