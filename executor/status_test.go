package executor

import (
	"context"
	"sync/atomic"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

// remoteShelf is a shelf that, like a broker out of reach, can be ready and yet give nothing.
type remoteShelf struct {
	*shelf
	down  atomic.Bool
	asked atomic.Int64
}

func (s *remoteShelf) OpenPartitions(ctx context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	_, err := s.shelf.OpenPartitions(ctx, env)
	return s, err
}

func (s *remoteShelf) Partitions(ctx context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	listing, err := s.shelf.Partitions(ctx, positions)
	if s.asked.Add(1); s.down.Load() {
		listing.Partitions[0].Progress = plugins.Ready
	}
	return listing, err
}

func (s *remoteShelf) Emit(ctx context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	if s.down.Load() {
		return plugins.Emission{To: from, Progress: plugins.Ready}, nil
	}
	return s.shelf.Emit(ctx, id, from, limit)
}

func TestASourceOutOfReachCountsAsStuckUntilItAnswers(t *testing.T) {
	r, source := newRig(t), &remoteShelf{shelf: endlessShelf(map[string][]int64{"a": {}})}
	source.down.Store(true)
	r.spout("shelf", source)
	r.tray("tray")
	e, _ := r.start(totalling("{type: shelf}"))
	r.eventually("a first look", func() bool { return source.asked.Load() >= 2 })
	since := e.Status().Groups[0].WaitingSince
	r.eventually("more looks", func() bool { return source.asked.Load() >= 5 })
	if status := e.Status(); since.IsZero() || status.Groups[0].WaitingSince != since || status.Groups[0].Txid != 0 {
		t.Errorf("waiting since %v, and then %+v", since, status.Groups)
	}
	source.down.Store(false)
	r.eventually("health", func() bool { return e.Status().Groups[0].WaitingSince.IsZero() })
}

type unreachableTray struct{ *tray }

func (unreachableTray) Open(context.Context, plugins.SinkEnv) (plugins.SinkWriter, error) {
	return nil, errOutage
}

func TestASinkThatCannotBeOpenedCountsAsStuck(t *testing.T) {
	r := newRig(t)
	r.plugins = append(r.plugins, plugins.SinkType{
		Declaration: plugins.Declaration{Name: "tray"}, Configure: func(config.Value) plugins.Sink { return unreachableTray{new(tray)} },
	})
	e, stop := r.start(totalling("{type: sequence}"))
	r.eventually("a retry", func() bool { return e.Summary().Retries > 0 })
	// The group has a goroutine of its own, which may start after the sink's first failure.
	r.eventually("the group to count as waiting", func() bool { return !e.Status().Groups[0].WaitingSince.IsZero() })
	r.must(stop())
}

// measuredShelf is a shelf that knows its lag.
type measuredShelf struct {
	*shelf
	read int
}

func (s *measuredShelf) OpenPartitions(ctx context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	_, err := s.shelf.OpenPartitions(ctx, env)
	return s, err
}

func (s *measuredShelf) Emit(ctx context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	emission, err := s.shelf.Emit(ctx, id, from, limit)
	s.read = offsetOf(emission.To)
	return emission, err
}

func (s *measuredShelf) Backlog() plugins.Backlog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return plugins.Backlog{Records: int64(len(s.partitions["a"]) - s.read)}
}

func TestLagRisesWhileASinkIsBlocked(t *testing.T) {
	blocked := &tray{before: func(*tray, []string) error { return errOutage }}
	for sink, taken := range map[plugins.Sink]int64{blocked: 2, unreachableTray{new(tray)}: 0} {
		r, source := newRig(t), &measuredShelf{shelf: endlessShelf(map[string][]int64{"a": upTo(1, 5)})}
		r.spout("shelf", source)
		r.plugins = append(r.plugins, plugins.SinkType{
			Declaration: plugins.Declaration{Name: "tray"}, Configure: func(config.Value) plugins.Sink { return sink },
		})
		e, stop := r.start("batch: {pending: 2}" + totalling("{type: shelf, batch_size: 1}"))
		for _, written := range []int64{5, 10, 15} {
			r.eventually("the lag", func() bool {
				status := e.Status().Spouts[0]
				return status.Endless && status.Backlog != nil && status.Backlog.Records == written-taken
			})
			source.add("a", upTo(1, 5)...)
		}
		r.must(stop())
	}
}
