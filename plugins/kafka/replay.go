package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins"
)

// replayer is the source of `kind: partitioned`.
type replayer struct {
	*source
	// A client of its own keeps a replay from queueing behind a long poll.
	replays *kgo.Client
}

func (r replayer) Close() error {
	r.replays.Close()
	return r.source.Close()
}

func (r replayer) Replay(ctx context.Context, id string, from, to plugins.Position) ([]plugins.Piece, error) {
	if from == nil {
		return nil, nil // a first emission holds only the start offset
	}
	start, err := decodePosition(from)
	if err != nil {
		return nil, err
	}
	end, err := decodePosition(to)
	if err != nil || end.records == start.records {
		return nil, err
	}
	r.mu.Lock()
	p := r.byID[id]
	r.mu.Unlock()
	if p == nil {
		return nil, plugins.ErrInputChanged
	}
	batches, err := r.refetch(ctx, p.decoding, start, end)
	switch {
	case isAny(err, plugins.ErrInputChanged, kerr.OffsetOutOfRange, errDiverged):
		return nil, plugins.ErrInputChanged
	case err != nil:
		return nil, r.cluster.explain(fmt.Errorf("%s: %w", p.decoding.where(start.offset), err))
	}
	return p.decoding.pieces(batches), nil
}

func (r replayer) refetch(ctx context.Context, d *decoding, start, end position) ([]batch, error) {
	found, err := locate(ctx, r.replays, d.topic, false)
	if err != nil {
		return nil, err
	}
	if int(d.partition) >= len(found) || start.topicID.contradicts(found[0].topicID) {
		return nil, plugins.ErrInputChanged
	}
	var batches []batch
	for at := start; at.records != end.records; {
		a, err := fetchOne(ctx, r.replays, readCommitted, want{found[d.partition], at.cursor})
		if err != nil {
			return nil, err
		}
		fetched, next, err := committedBatches(a, at.cursor)
		if err != nil {
			return nil, err
		}
		for _, b := range fetched {
			if b, err = b.within(at.offset, end.offset); err != nil {
				return nil, err
			} else if b.records > 0 {
				batches, at.records = append(batches, b), at.records+int64(b.records)
			}
		}
		// Compaction took some of the records, or a later leader wrote others in their place.
		isShort := at.records != end.records && (next.offset >= end.offset || next == at.cursor)
		if isShort || len(batches) > 0 && batches[len(batches)-1].to.epoch > end.epoch {
			return nil, plugins.ErrInputChanged
		}
		at.cursor = next
	}
	return batches, nil
}
