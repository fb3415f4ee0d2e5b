package executor

import (
	"bytes"
	"context"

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

func (b *batchExecutor) open(ctx context.Context) (err error) {
	if b.batches, err = b.spout.OpenBatches(ctx, b.env); err == nil {
		b.opened = opened{b.batches}
	}
	return err
}

func (b *batchExecutor) emit(ctx context.Context, txid uint64, limit plugins.Limit) (share, error) {
	emission, err := b.batches.Emit(ctx, txid, b.at, limit)
	if err != nil {
		return share{}, err
	}
	s := share{source: undivided(emission.Progress)}
	s.add(emission.Pieces, 0, "")
	if !bytes.Equal(emission.To, b.at) {
		s.moves, b.at = []move{{partition: batchPartition, to: emission.To}}, emission.To
	}
	return s, nil
}

func (b *batchExecutor) succeed(txid uint64)           { b.batches.Ack(txid) }
func (b *batchExecutor) rewind(committed spoutAccount) { b.at = committed.positions[batchPartition] }
