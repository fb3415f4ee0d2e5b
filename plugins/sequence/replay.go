package sequence

import (
	"context"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/replay"
)

func (s *spout) OpenReplay(_ context.Context, env plugins.ReplayEnv) (plugins.OpaqueSource, error) {
	numbers, committed := &source{spout: *s, atEnd: plugins.CaughtUp}, env.Committed[""]
	end, err := numbers.next(committed)
	if err != nil {
		return nil, err
	}
	numbers.end = min(end, s.end)
	read := func(ctx context.Context, from plugins.Position, limit plugins.Limit) (emission plugins.Emission, err error) {
		emission.To, emission.Progress, err = numbers.Begin(ctx, 0, from, limit)
		if err != nil {
			return emission, err
		}
		emission.Pieces, err = numbers.Emit(ctx, from, emission.To, 0, 1)
		if emission.Progress != plugins.Ready {
			emission.To = committed
		}
		return emission, err
	}
	left := func(from plugins.Position) plugins.Backlog {
		next, _ := numbers.next(from) // it is one of its own
		return plugins.Backlog{Records: max(numbers.end-next, 0)}
	}
	replayed := new(replay.Source)
	replayed.Add(replay.Partition{AtEnd: plugins.CaughtUp, Read: read, Left: left})
	return replayed, nil
}
