package rebuild

import (
	"fmt"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/topology"
)

// readTimes notes how far in event time each table had come that is replaced.
func (r *Rebuild) readTimes() error {
	r.Times = pipeline.Replay{Watermarks: map[topology.ID]pipeline.StoredWatermark{}, Frontiers: map[topology.ID][]pipeline.StoredFrontier{}}
	for _, n := range r.all {
		if !r.replaced[n] || n.Stored == nil || n.Stored.ID.Operation == "" || !r.Edit.IsCurrent(r.tableOf(n)) {
			continue
		}
		table, err := r.Catalog.Operator(r.tableOf(n))
		if err != nil {
			return err
		}
		id := n.Stored.ID
		switch timed := table.(type) {
		case interface {
			Reached() pipeline.StoredWatermark
		}:
			r.Times.Watermarks[id] = timed.Reached()
		case interface{ Frontiers() []eventtime.Frontier }:
			kept := r.keptAfter(n, nodes{})
			if kept != nil && table.Due() == state.AtOnce {
				return fmt.Errorf("the last run stopped while %s was giving out results, and %s would miss the rest\nfirst run the topology as it was, with --drain", id, nameOf(kept))
			}
			for _, f := range timed.Frontiers() {
				r.Times.Frontiers[id] = append(r.Times.Frontiers[id], pipeline.StoredFrontier{Frontier: f, IsFixed: kept != nil})
			}
		}
	}
	return nil
}
