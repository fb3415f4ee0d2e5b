package spout

import (
	"bytes"
	"context"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// batchPartition is the id under which a batch spout's one position is stored.
const batchPartition = string(topology.BatchSpout)

// batchExecutor asks its spout for batch N, and acknowledges it after the commit.
type batchExecutor struct {
	opened
	spout   plugins.BatchSpout
	env     plugins.SpoutEnv
	batches plugins.BatchSource
	at      plugins.Position
}

func (b *batchExecutor) Open(ctx context.Context) (err error) {
	b.batches, err = b.spout.OpenBatches(ctx, b.env)
	if err == nil {
		b.source = b.batches
	}
	return err
}

func (b *batchExecutor) Emit(ctx context.Context, txid uint64, limit plugins.Limit) (Emitted, error) {
	emission, err := b.batches.Emit(ctx, txid, b.at, limit)
	if err != nil {
		return Emitted{}, err
	}
	e := emittedAfter(b.at, emission)
	b.at = emission.To
	return e, nil
}

// emittedAfter converts what a spout with one position gave from there.
func emittedAfter(from plugins.Position, emission plugins.Emission) Emitted {
	e := Emitted{Source: undivided(emission.Progress)}
	e.add(emission.Pieces, 0, "")
	if !bytes.Equal(emission.To, from) {
		e.Updates = []checkpoint.OffsetUpdate{{Partition: batchPartition, To: emission.To}}
	}
	return e
}

func (b *batchExecutor) Succeed(txid uint64) { b.batches.Ack(txid) }
func (b *batchExecutor) Rewind(committed checkpoint.Spout) {
	b.at = committed.Positions[batchPartition]
}
