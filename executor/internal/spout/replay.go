package spout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Replay is the committed input of the spouts that a rebuild reads again.
type Replay interface {
	Committed(*topology.Spout) checkpoint.Spout
	// Gone takes a sentence about input that cannot be read again.
	Gone(s *topology.Spout, what string)
	// Check fails if the rebuild is not to go on without that input.
	Check() error
}

// replayExecutor reads a spout from its start up to its committed positions.
type replayExecutor struct {
	partitionReader
	spout     *topology.Spout
	env       plugins.SpoutEnv
	replay    Replay
	committed checkpoint.Spout
}

func newReplayExecutor(s *topology.Spout, c Config) *replayExecutor {
	return &replayExecutor{partitionReader: partitionReader{tasks: s.Parallelism}, spout: s, env: c.Env, replay: c.Replay, committed: c.Replay.Committed(s)}
}

// HasPartitions reports whether a spout names the partitions whose positions are stored.
func HasPartitions(s *topology.Spout) bool {
	return s.Kind == topology.PartitionedSpout || s.Kind == topology.OpaqueSpout
}

func (r *replayExecutor) Open(ctx context.Context) error {
	gone := func(what string) { r.replay.Gone(r.spout, what) }
	plugin, replays := r.spout.Plugin.(plugins.ReplayableSpout)
	switch c := r.committed; {
	case r.spout.Kind == topology.RichSpout && c.Txid > 0:
		gone("its input was sent to it, and is not kept")
	case !replays && len(c.Positions) > 0:
		gone("its type of spout cannot give its input again")
	case c.Forgotten > 0:
		gone(fmt.Sprintf("it no longer has the positions of %d partitions that it read, such as %s, since they have long been gone", c.Forgotten, c.LastForgotten))
	}
	if !replays || len(r.committed.Positions) == 0 {
		return nil
	}
	env := plugins.ReplayEnv{SpoutEnv: r.env, Committed: r.committed.Positions, Gone: gone}
	if !HasPartitions(r.spout) {
		env.Committed = map[string]plugins.Position{"": slices.Collect(maps.Values(env.Committed))[0]}
	}
	source, err := plugin.OpenReplay(ctx, env)
	if err == nil {
		r.use(source)
	}
	return err
}

// Emit gives a spout the end that its input had come to: none, unless a run found it used up.
func (r *replayExecutor) Emit(ctx context.Context, _ uint64, limit plugins.Limit) (e Emitted, err error) {
	e.Source = undivided(plugins.CaughtUp)
	if r.partitions != nil {
		if e, err = r.readNew(ctx, limit); err != nil {
			return e, err
		}
	}
	if err := r.replay.Check(); err != nil {
		e.Release()
		return Emitted{}, err
	}
	e.Source.Endless = !r.committed.Ended
	for i, p := range e.Source.Partitions {
		if r.committed.Ended && p.Progress == plugins.CaughtUp {
			e.Source.Partitions[i].Progress = plugins.Finished
		}
	}
	return e, nil
}

func (r *replayExecutor) Rewind(committed checkpoint.Spout) { r.positions = committed.Positions }
