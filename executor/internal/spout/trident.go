package spout

import (
	"bytes"
	"context"
	"slices"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// tridentPartition is the id under which a trident spout's one position is stored.
const tridentPartition = string(topology.TridentSpout)

// tridentExecutor runs a spout that is its own coordinator and emitter.
type tridentExecutor struct {
	opened
	spout        plugins.TridentSpout
	env          plugins.SpoutEnv
	tasks        int
	transactions plugins.TridentSource
	at           plugins.Position
	begun        []transaction // not yet durable, in order
}

// transaction is where the spout decided that a txid ends.
type transaction struct {
	txid     uint64
	to       plugins.Position
	progress plugins.Progress
}

func (t *tridentExecutor) Open(ctx context.Context) (err error) {
	t.transactions, err = t.spout.OpenTransactions(ctx, t.env)
	if err == nil {
		t.source = t.transactions
	}
	return err
}

func (t *tridentExecutor) Emit(ctx context.Context, txid uint64, limit plugins.Limit) (Emitted, error) {
	begun, err := t.begin(ctx, txid, limit)
	if err != nil {
		return Emitted{}, err
	}
	e := Emitted{Source: undivided(begun.progress)}
	if begun.txid > txid {
		return Emitted{Reserved: true, Source: undivided(plugins.Ready)}, nil
	} else if bytes.Equal(begun.to, t.at) {
		return e, nil
	}
	for task := range t.tasks {
		pieces, err := t.transactions.Emit(ctx, t.at, begun.to, task, t.tasks)
		if err != nil {
			e.Release()
			return Emitted{}, err
		}
		e.add(pieces, task, "")
	}
	e.Updates, t.at = []checkpoint.OffsetUpdate{{Partition: tridentPartition, To: begun.to}}, begun.to
	return e, nil
}

// begin returns the first transaction from txid on, asking the spout only if there is none.
func (t *tridentExecutor) begin(ctx context.Context, txid uint64, limit plugins.Limit) (transaction, error) {
	if i := slices.IndexFunc(t.begun, func(b transaction) bool { return b.txid >= txid }); i >= 0 {
		return t.begun[i], nil
	}
	to, progress, err := t.transactions.Begin(ctx, txid, t.at, limit)
	begun := transaction{txid, to, progress}
	if err == nil && !bytes.Equal(to, t.at) {
		t.begun = append(t.begun, begun)
	}
	return begun, err
}

func (t *tridentExecutor) Succeed(txid uint64) {
	if len(t.begun) > 0 && t.begun[0].txid == txid {
		t.begun = t.begun[1:]
		t.transactions.Success(txid)
	}
}

func (t *tridentExecutor) Rewind(committed checkpoint.Spout) {
	t.at = committed.Positions[tridentPartition]
}
