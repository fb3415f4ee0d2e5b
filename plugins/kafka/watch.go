package kafka

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"tridentctl/plugins"
)

// refreshEvery is how soon a new partition is noticed.
const refreshEvery = 5 * time.Second

// watch follows partitions and their leaders. All retriable errors end here, so an outage has one backoff.
func (s *source) watch() {
	failures, answersThen := 0, 0
	for pause(s.background, refreshEvery, s.refreshNow) {
		s.mu.Lock()
		retriable, answers := s.retriable, s.answers
		s.mu.Unlock()
		if retriable != nil {
			failures, answersThen = failures+1, answers
			s.setOutage(retriable)
			s.log.Warn(fmt.Sprintf("%s: %v; retrying in %s", s.cluster, retriable, backoff(failures)))
			if !pause(s.background, backoff(failures), nil) {
				return
			}
		} else if failures > 0 && answers > answersThen {
			failures = 0
			s.setOutage(nil)
			s.log.Info(fmt.Sprintf("%s answers again", s.cluster))
		}
		s.refresh()
	}
}

func (s *source) setOutage(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = cause
}

// Stall implements plugins.Stalling.
func (s *source) Stall() plugins.Stall {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outage == nil {
		return plugins.Stall{}
	}
	return plugins.Stall{Retrying: fmt.Errorf("%s: %w", s.cluster, s.outage)}
}

func (s *source) refresh() {
	s.mu.Lock()
	s.retriable = nil
	select {
	case <-s.refreshNow:
	default:
	}
	s.mu.Unlock()
	for _, topic := range s.topics {
		found, err := locate(s.background, s.client, topic, false)
		if err == nil {
			s.updateMetadata(found)
			continue
		}
		s.mu.Lock()
		s.report(err)
		s.mu.Unlock()
		if !isAny(err, kerr.UnknownTopicOrPartition, kerr.LeaderNotAvailable) {
			return
		}
	}
}

// report stops the run or starts a retry, as the error calls for. The lock is held.
func (s *source) report(err error) {
	defer s.env.Wake()
	switch {
	case s.background.Err() != nil:
	case isPermanent(err):
		s.failure = cmp.Or(s.failure, s.cluster.explain(err))
	default:
		s.retriable = err
		notify(s.refreshNow)
	}
}

// updateMetadata takes in what the brokers say of one topic.
func (s *source) updateMetadata(found []address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Only a topic that was created again has fewer partitions; a broker may also be out of date.
	s.partitions = slices.DeleteFunc(s.partitions, func(p *partition) bool {
		isGone := p.topic == found[0].topic && int(p.number) >= len(found) && p.topicID.contradicts(found[0].topicID)
		if isGone {
			delete(s.byID, p.id)
		}
		return isGone
	})
	for _, a := range found {
		p := s.byID[partitionID(a.topic, a.number)]
		if p == nil {
			p = s.addPartition(a)
		}
		p.address = a
		s.checkIdentity(p)
		if a.leader == noLeader {
			s.suspend(p, kerr.LeaderNotAvailable)
		} else if s.fetchers[a.leader] == nil {
			f := &fetcher{source: s, broker: a.leader, signal: make(chan struct{}, 1)}
			s.fetchers[a.leader] = f.signal
			s.running.Go(f.run)
		}
	}
	slices.SortFunc(s.partitions, func(a, b *partition) int {
		return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.number, b.number))
	})
	s.wakeFetchers()
}

func (s *source) addPartition(a address) *partition {
	p := &partition{
		id: partitionID(a.topic, a.number), name: a.String(), fetchStatus: fetchStatus{drainTo: unknownEnd},
		decoding: &decoding{input: s.input, meta: s.meta, background: s.background, log: s.log, needed: s.env.Needed, topic: a.topic, partition: a.number},
	}
	s.partitions, s.byID[p.id] = append(s.partitions, p), p
	s.env.Wake()
	return p
}

// suspend leaves a partition unfetched until its leader has been looked up again. The lock is held.
func (s *source) suspend(p *partition, cause error) {
	p.leader, p.answeredAt = noLeader, time.Time{}
	s.report(fmt.Errorf("%s: %w", p.address, cause))
}
