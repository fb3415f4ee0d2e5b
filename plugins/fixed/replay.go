package fixed

import (
	"context"
	"encoding/binary"
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/replay"
)

func (s *spout) OpenReplay(_ context.Context, env plugins.ReplayEnv) (plugins.OpaqueSource, error) {
	committed := env.Committed[""]
	end, size := binary.Uvarint(committed)
	if size != len(committed) {
		return nil, errBadPosition
	}
	if rows := uint64(s.rows.Len); !s.cycle && end > rows {
		env.Gone(fmt.Sprintf("it has given %d rows, and now has only %d", end, rows))
		end = rows
	}
	batches, replayed := &source{spout: s, drain: true, drainEnd: end}, new(replay.Source)
	left := func(from plugins.Position) plugins.Backlog {
		emitted, _ := binary.Uvarint(from)
		return plugins.Backlog{Records: int64(end - emitted)}
	}
	read := func(ctx context.Context, from plugins.Position, limit plugins.Limit) (emission plugins.Emission, err error) {
		if rows := int(left(from).Records); limit.Rows == 0 || rows < limit.Rows {
			limit.Rows = rows
		}
		if limit.Rows > 0 {
			emission, err = batches.Emit(ctx, 0, from, limit)
		}
		if reached, _ := binary.Uvarint(emission.To); reached == end {
			emission.To, emission.Progress = committed, plugins.CaughtUp
		}
		return emission, err
	}
	replayed.Add(replay.Partition{AtEnd: plugins.CaughtUp, Read: read, Left: left})
	return replayed, nil
}
