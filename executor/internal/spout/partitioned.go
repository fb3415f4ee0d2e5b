package spout

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/plugins"
)

// partitionedExecutor gives a txid the same tuples at every attempt, also after a
// kill, by logging each batch's metadata.
type partitionedExecutor struct {
	partitionReader
	spout   plugins.PartitionedSpout
	env     plugins.SpoutEnv
	log     *checkpoint.Log
	replays plugins.PartitionedSource
	batches []checkpoint.BatchMeta // of the txids that are not yet durable, in order
}

func newPartitionedExecutor(spout plugins.PartitionedSpout, env plugins.SpoutEnv, tasks int, log *checkpoint.Log) *partitionedExecutor {
	return &partitionedExecutor{partitionReader: partitionReader{tasks: tasks}, spout: spout, env: env, log: log}
}

func (p *partitionedExecutor) Open(ctx context.Context) (err error) {
	p.replays, err = p.spout.OpenPartitions(ctx, p.env)
	if err == nil {
		p.use(p.replays)
	}
	return err
}

func (p *partitionedExecutor) Emit(ctx context.Context, txid uint64, limit plugins.Limit) (Emitted, error) {
	e, err := p.replayOrRead(ctx, txid, limit)
	p.emitted(txid, e)
	return e, err
}

func (p *partitionedExecutor) replayOrRead(ctx context.Context, txid uint64, limit plugins.Limit) (Emitted, error) {
	if i := p.firstBatchFrom(txid); i >= 0 {
		if p.batches[i].Txid > txid {
			// New input here would be in that later batch too.
			return Emitted{Reserved: true, Replayed: true}, nil
		}
		e, err := p.replay(ctx, p.batches[i])
		if !errors.Is(err, plugins.ErrInputChanged) {
			return e, err
		}
		p.batches = p.batches[:i]
		p.log.AppendUnsynced(checkpoint.BatchMetaSection(p.env.Name, checkpoint.BatchMeta{Txid: txid}))
	}
	e, err := p.readNew(ctx, limit)
	if err != nil {
		return Emitted{}, err
	}
	if len(e.Updates) > 0 {
		meta := checkpoint.BatchMeta{Txid: txid, Updates: e.Updates}
		p.batches = append(p.batches, meta)
		p.log.AppendUnsynced(checkpoint.BatchMetaSection(p.env.Name, meta))
	}
	return e, nil
}

// Replays reports whether an executor has metadata for a txid or a later one, which makes
// the txid a replay.
func Replays(executor Executor, txid uint64) bool {
	p, partitioned := executor.(*partitionedExecutor)
	return partitioned && p.firstBatchFrom(txid) >= 0
}

// firstBatchFrom returns the place of the metadata of this txid or a later one, or -1.
func (p *partitionedExecutor) firstBatchFrom(txid uint64) int {
	return slices.IndexFunc(p.batches, func(meta checkpoint.BatchMeta) bool { return meta.Txid >= txid })
}

func (p *partitionedExecutor) replay(ctx context.Context, meta checkpoint.BatchMeta) (Emitted, error) {
	if slices.ContainsFunc(meta.Updates, func(u checkpoint.OffsetUpdate) bool { return !bytes.Equal(u.From, p.positions[u.Partition]) }) {
		return Emitted{}, plugins.ErrInputChanged
	}
	if !p.listed {
		if err := p.List(ctx); err != nil {
			return Emitted{}, err
		}
	}
	e := Emitted{Updates: meta.Updates, Replayed: true}
	for _, u := range meta.Updates {
		if u.Forget {
			continue
		}
		pieces, err := p.replays.Replay(ctx, u.Partition, u.From, u.To)
		if err != nil {
			e.Release()
			return Emitted{}, err
		}
		e.add(pieces, u.Task%p.tasks, u.Partition)
		e.Source.Partitions = append(e.Source.Partitions, plugins.Partition{ID: u.Partition, Progress: plugins.Ready})
	}
	p.advance(meta.Updates)
	return e, nil
}

func (p *partitionedExecutor) Succeed(txid uint64) {
	p.partitionReader.Succeed(txid)
	p.batches = slices.DeleteFunc(p.batches, func(meta checkpoint.BatchMeta) bool { return meta.Txid <= txid })
}

func (p *partitionedExecutor) Rewind(committed checkpoint.Spout) {
	p.positions, p.batches = committed.Positions, committed.Batches
}
