package kafka

import (
	"context"
	"sync"
	"time"

	"tridentctl/plugins"
)

const measureLagEvery = time.Second

// offsetRange is from a partition's earliest offset to its last stable one.
type offsetRange struct{ start, stable int64 }

// Backlog counts offsets, so also control records and records that compaction has removed.
func (s *source) Backlog() plugins.Backlog {
	s.mu.Lock()
	defer s.mu.Unlock()
	var backlog plugins.Backlog
	for _, p := range s.partitions {
		backlog.Records += max(max(p.stable, p.listed.stable)-max(p.at.offset, p.listed.start), 0)
	}
	return backlog
}

// measureLag keeps asking the leaders for their offsets. Fetches tell them too, but
// stop once the queues are full, as they are while a sink is blocked.
func (s *source) measureLag() {
	for pause(s.background, measureLagEvery, nil) {
		// Each leader is asked apart, so that one that is down does not hide the lag of the others.
		byLeader := map[int32]request{}
		s.mu.Lock()
		for _, p := range s.partitions {
			r := byLeader[p.leader]
			r.add(p, want{address: p.address})
			byLeader[p.leader] = r
		}
		s.mu.Unlock()
		var asking sync.WaitGroup
		for _, r := range byLeader {
			asking.Go(func() { s.listRanges(r) })
		}
		asking.Wait()
	}
}

// listRanges leaves the last measurement in place after an error. Fetches and metadata requests report outages.
func (s *source) listRanges(r request) {
	ctx, cancel := context.WithTimeout(s.background, refreshEvery)
	defer cancel()
	starts, err := listOffsets(ctx, s.client, logStart, r.addresses()...)
	if err != nil {
		return
	}
	ends, err := listOffsets(ctx, s.client, stableEnd, r.addresses()...)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, p := range r.partitions {
		p.listed = offsetRange{starts[i], ends[i]}
	}
}
