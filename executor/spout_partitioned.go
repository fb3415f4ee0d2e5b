package executor

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"tridentctl/executor/internal/operator"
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
	// listed is the last partitions that the source told of, or nil before it has.
	listed []plugins.Partition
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
	if i := slices.IndexFunc(p.cuts, func(c cut) bool { return c.txid >= txid }); i >= 0 {
		if p.cuts[i].txid > txid {
			// New input here would be in that later batch too.
			return share{reserved: true, replayed: true, source: p.unread(nil)}, nil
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
	p.listed = append(p.listed[:0], s.source.Partitions...)
	if len(s.moves) > 0 {
		p.cuts = append(p.cuts, cut{txid, s.moves})
		p.log.Note(cutSection(p.env.Name, cut{txid, s.moves}))
	}
	return s, nil
}

func (p *partitionedExecutor) replay(ctx context.Context, c cut) (share, error) {
	if slices.ContainsFunc(c.moves, func(m move) bool { return !bytes.Equal(m.from, p.positions[m.partition]) }) {
		return share{}, plugins.ErrInputChanged
	}
	if p.listed == nil {
		listing, err := p.partitions.Partitions(ctx, p.positions)
		if err != nil {
			return share{}, err
		}
		p.listed = append([]plugins.Partition{}, listing.Partitions...)
	}
	s := share{moves: c.moves, replayed: true, source: p.unread(c.moves)}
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
	}
	p.advance(c.moves)
	return s, nil
}

// unread is the source during a replay, when any partition may still have input.
func (p *partitionedExecutor) unread(replayed []move) operator.Source {
	source := operator.Source{Endless: true}
	seen := map[string]bool{}
	add := func(id string) {
		if !seen[id] {
			seen[id] = true
			source.Partitions = append(source.Partitions, plugins.Partition{ID: id, Progress: plugins.Ready})
		}
	}
	for _, partition := range p.listed {
		add(partition.ID)
	}
	for _, m := range replayed {
		add(m.partition)
	}
	if len(source.Partitions) == 0 {
		add("")
	}
	return source
}

func (p *partitionedExecutor) succeed(txid uint64) {
	p.cuts = slices.DeleteFunc(p.cuts, func(c cut) bool { return c.txid <= txid })
}

func (p *partitionedExecutor) rewind(committed spoutAccount) {
	p.positions, p.cuts = committed.positions, committed.cuts
}
