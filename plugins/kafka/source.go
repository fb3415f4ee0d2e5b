package kafka

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins"
)

// source is an open spout. A goroutine for each broker fills the partitions' queues
// (fetcher.go), another follows the cluster (watch.go), and the engine only takes from them.
type source struct {
	*spout
	env    plugins.SpoutEnv
	log    *slog.Logger
	client *kgo.Client

	background context.Context
	cancel     context.CancelFunc
	running    sync.WaitGroup
	troubled   chan struct{}

	mu         sync.Mutex
	partitions []*partition // by topic, then number
	byID       map[string]*partition
	fetchers   map[int32]chan struct{} // by broker; a signal says that there may be more to ask for
	trouble    error                   // the latest that may pass, not yet logged
	failure    error
	answers    int  // how many fetches have succeeded
	hasListed  bool // Partitions has succeeded
	isOwing    bool // the last batch was full before some partitions had their turn
}

func (s *spout) open(ctx context.Context, env plugins.SpoutEnv) (*source, error) {
	client, err := s.cluster.newClient()
	if err != nil {
		return nil, err
	}
	src := &source{
		spout: s, env: env, log: cmp.Or(env.Log, slog.New(slog.DiscardHandler)), client: client,
		troubled: make(chan struct{}, 1), byID: map[string]*partition{}, fetchers: map[int32]chan struct{}{},
	}
	src.background, src.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, topic := range s.topics {
		found, err := locateAtStart(ctx, s.cluster, client, topic, false)
		if err != nil {
			_ = src.Close()
			return nil, s.cluster.explain(err)
		}
		src.adopt(found)
	}
	src.running.Go(src.watch)
	return src, nil
}

func (s *source) Close() error {
	s.cancel()
	s.client.Close()
	s.running.Wait()
	return nil
}

func partitionID(topic string, number int32) string { return fmt.Sprintf("%s/%d", topic, number) }

func (s *source) Partitions(ctx context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	if s.latest && !s.hasListed {
		if err := s.startAtEnds(ctx, positions); err != nil {
			return plugins.Listing{}, s.cluster.explain(err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return plugins.Listing{}, s.failure
	}
	listing := plugins.Listing{Endless: true, Forget: s.vanished(positions)}
	s.hasListed = true
	s.isOwing = slices.ContainsFunc(s.partitions, func(p *partition) bool { return p.isDue && len(p.queue) > 0 })
	for _, p := range s.partitions {
		if err := s.seek(p, positions[p.id]); err != nil {
			return plugins.Listing{}, err
		}
		if p.failure != nil && len(p.queue) == 0 {
			return plugins.Listing{}, p.failure
		}
		p.isDue = len(p.queue) > 0 && (p.isDue || !s.isOwing)
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: p.id, Name: p.name, Progress: p.progress(s.env.Drain)})
	}
	return listing, nil
}

// startAtEnds passes over the topics that no run has read. A partition that is added
// to a topic later is read from its start, since all that it holds is new.
func (s *source) startAtEnds(ctx context.Context, positions map[string]plugins.Position) error {
	var unread []address
	s.mu.Lock()
	isRead := map[string]bool{}
	for _, p := range s.partitions {
		isRead[p.topic] = isRead[p.topic] || positions[p.id] != nil
	}
	for _, p := range s.partitions {
		if !isRead[p.topic] {
			unread = append(unread, p.address)
		}
	}
	s.mu.Unlock()
	if len(unread) == 0 {
		return nil
	}
	ends, err := listOffsets(ctx, s.client, stableEnd, unread...)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, a := range unread {
		if p := s.byID[partitionID(a.topic, a.number)]; p != nil {
			p.origin = &cursor{topicID: a.topicID, offset: ends[i], epoch: noEpoch}
		}
	}
	return nil
}

func (s *source) seek(p *partition, to plugins.Position) error {
	wasPlaced, was := p.isPlaced, p.fetched
	if err := p.seek(to); err != nil {
		return err
	}
	if !wasPlaced || was != p.fetched {
		s.checkIdentity(p)
		notify(s.fetchers[p.leader])
	}
	return nil
}

func (s *source) Emit(_ context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	emission, p := plugins.Emission{To: from}, s.byID[id]
	if p == nil {
		return emission, nil
	}
	if err := s.seek(p, from); err != nil {
		return emission, err
	}
	switch {
	case p.isAdrift():
		return emission, nil
	case from == nil:
		// A start goes alone. It then fills no batch, so all those of `start: latest` commit together.
	case s.isOwing && !p.isDue:
		s.env.Wake()
		return emission, nil
	default:
		batches, err := p.take(limit)
		if err != nil {
			return emission, fmt.Errorf("%s: %w", p.decoding.where(p.at.offset), err)
		}
		emission.Pieces, p.isDue = p.decoding.pieces(batches), false
		s.wakeFetchers()
	}
	p.emitted = p.at.encode()
	emission.To, emission.Progress = p.emitted, p.progress(s.env.Drain)
	return emission, nil
}

func (s *source) wakeFetchers() {
	for _, signal := range s.fetchers {
		notify(signal)
	}
}

// Backlog counts offsets, so markers and compacted records too.
func (s *source) Backlog() plugins.Backlog {
	s.mu.Lock()
	defer s.mu.Unlock()
	var backlog plugins.Backlog
	for _, p := range s.partitions {
		backlog.Records += max(p.stable-p.at.offset, 0)
	}
	return backlog
}
