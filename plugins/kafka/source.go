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
// (fetcher.go), another follows the cluster (watch.go), a third measures the lag (lag.go),
// and the engine only takes from the queues.
type source struct {
	*spout
	env    plugins.SpoutEnv
	log    *slog.Logger
	client *kgo.Client

	background context.Context
	cancel     context.CancelFunc
	running    sync.WaitGroup
	refreshNow chan struct{}
	offsets    groupOffsets

	mu          sync.Mutex
	partitions  []*partition // by topic, then number
	byID        map[string]*partition
	fetchers    map[int32]chan struct{} // by broker; a signal says that there may be more to ask for
	retriable   error                   // the latest error that a retry may get past, not yet logged
	outage      error                   // the last of those that was logged, until the cluster answers again
	failure     error                   // ends the run
	answers     int                     // how many fetches have succeeded
	hasListed   bool                    // Partitions has succeeded
	hasUnserved bool                    // the last batch was full before some partitions had their turn
}

func (s *spout) open(ctx context.Context, env plugins.SpoutEnv) (*source, error) {
	client, err := s.cluster.newClient()
	if err != nil {
		return nil, err
	}
	src := &source{
		spout: s, env: env, log: cmp.Or(env.Log, slog.New(slog.DiscardHandler)), client: client,
		refreshNow: make(chan struct{}, 1), byID: map[string]*partition{}, fetchers: map[int32]chan struct{}{},
	}
	src.offsets.committed = map[string]int64{}
	src.background, src.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, topic := range s.topics {
		found, err := locateAtStart(ctx, s.cluster, client, topic, false)
		if err != nil {
			_ = src.Close()
			return nil, s.cluster.explain(err)
		}
		src.updateMetadata(found)
	}
	src.running.Go(src.watch)
	src.running.Go(src.measureLag)
	if s.group != "" {
		src.running.Go(src.publishOffsets)
	}
	return src, nil
}

func (s *source) Close() error {
	s.cancel()
	s.publish(context.WithoutCancel(s.background))
	s.client.Close()
	s.running.Wait()
	return nil
}

func partitionID(topic string, number int32) string { return fmt.Sprintf("%s/%d", topic, number) }

func (s *source) Partitions(ctx context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	if s.start.mode != startEarliest && !s.hasListed {
		if err := s.findStarts(ctx, positions); err != nil {
			return plugins.Listing{}, s.cluster.explain(err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return plugins.Listing{}, s.failure
	}
	listing := plugins.Listing{Endless: true, Forget: s.deletedPartitions(positions)}
	s.hasUnserved = slices.ContainsFunc(s.partitions, func(p *partition) bool { return p.isUnserved && len(p.queue) > 0 })
	for _, p := range s.partitions {
		if err := s.seek(p, positions[p.id]); err != nil {
			return plugins.Listing{}, err
		}
	}
	if err := s.checkStarts(); err != nil {
		return plugins.Listing{}, err
	}
	s.hasListed = true
	for _, p := range s.partitions {
		if p.isRestarting {
			listing.Forget = append(listing.Forget, p.id)
			s.env.Wake()
		} else if p.failure != nil && len(p.queue) == 0 {
			return plugins.Listing{}, p.failure
		}
		p.isUnserved = len(p.queue) > 0 && (p.isUnserved || !s.hasUnserved)
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: p.id, Name: p.name, Progress: p.progress(s.env.Drain)})
	}
	return listing, nil
}

func (s *source) seek(p *partition, to plugins.Position) error {
	wasPositioned, was := p.isPositioned, p.fetched
	if err := p.seek(to, s.start); err != nil {
		return err
	}
	if !wasPositioned || was != p.fetched {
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
	case p.isFindingStart() || p.isRestarting:
		return emission, nil
	case from == nil:
		// The first emission holds only the start offset. It fills no batch, so the start
		// offsets of all partitions commit together, as `start: latest` needs.
	case s.hasUnserved && !p.isUnserved:
		s.env.Wake()
		return emission, nil
	default:
		batches, err := p.take(limit)
		if err != nil {
			return emission, fmt.Errorf("%s: %w", p.decoding.where(p.at.offset), err)
		}
		emission.Pieces, p.isUnserved = p.decoding.pieces(batches), false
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
