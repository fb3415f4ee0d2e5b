package executor

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"tridentctl/plugins"
)

// partitionedExecutor gives a txid the same tuples at every attempt, also after a
// kill, by recording how it was cut.
type partitionedExecutor struct {
	partitionReader
	spout   plugins.PartitionedSpout
	env     plugins.SpoutEnv
	log     *journal
	replays plugins.PartitionedSource
	cuts    []cut // of the txids that are not yet durable, in order
	listed  bool  // the source has been asked for its partitions
}

func newPartitionedExecutor(spout plugins.PartitionedSpout, env plugins.SpoutEnv, tasks int, log *journal) *partitionedExecutor {
	return &partitionedExecutor{partitionReader: partitionReader{tasks: tasks}, spout: spout, env: env, log: log}
}

func (p *partitionedExecutor) open(ctx context.Context) (err error) {
	if p.replays, err = p.spout.OpenPartitions(ctx, p.env); err == nil {
		p.use(p.replays)
	}
	return err
}

func (p *partitionedExecutor) emit(ctx context.Context, txid uint64, limit plugins.Limit) (share, error) {
	if i := p.firstCutFrom(txid); i >= 0 {
		if p.cuts[i].txid > txid {
			// New input here would be in that later batch too.
			return share{reserved: true, replayed: true}, nil
		}
		s, err := p.replay(ctx, p.cuts[i])
		if !errors.Is(err, plugins.ErrInputChanged) {
			return s, err
		}
		p.cuts = p.cuts[:i]
		p.log.Note(cutSection(p.env.Name, cut{txid: txid}))
	}
	s, err := p.readNew(ctx, limit)
	if err != nil {
		return share{}, err
	}
	p.listed = true
	if len(s.moves) > 0 {
		p.cuts = append(p.cuts, cut{txid, s.moves})
		p.log.Note(cutSection(p.env.Name, cut{txid, s.moves}))
	}
	return s, nil
}

// firstCutFrom returns the place of the first cut of this txid or a later one, or -1.
func (p *partitionedExecutor) firstCutFrom(txid uint64) int {
	return slices.IndexFunc(p.cuts, func(c cut) bool { return c.txid >= txid })
}

func (p *partitionedExecutor) replay(ctx context.Context, c cut) (share, error) {
	if slices.ContainsFunc(c.moves, func(m move) bool { return !bytes.Equal(m.from, p.positions[m.partition]) }) {
		return share{}, plugins.ErrInputChanged
	}
	if !p.listed {
		if _, err := p.partitions.Partitions(ctx, p.positions); err != nil {
			return share{}, err
		}
		p.listed = true
	}
	s := share{moves: c.moves, replayed: true}
	for _, m := range c.moves {
		if m.forget {
			continue
		}
		pieces, err := p.replays.Replay(ctx, m.partition, m.from, m.to)
		if err != nil {
			s.release()
			return share{}, err
		}
		s.add(pieces, m.task%p.tasks, m.partition)
		s.source.Partitions = append(s.source.Partitions, plugins.Partition{ID: m.partition, Progress: plugins.Ready})
	}
	p.advance(c.moves)
	return s, nil
}

func (p *partitionedExecutor) succeed(txid uint64) {
	p.cuts = slices.DeleteFunc(p.cuts, func(c cut) bool { return c.txid <= txid })
}

func (p *partitionedExecutor) rewind(committed spoutAccount) {
	p.positions, p.cuts = committed.positions, committed.cuts
}
