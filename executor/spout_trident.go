package executor

import (
	"bytes"
	"context"
	"slices"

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

func (t *tridentExecutor) open(ctx context.Context) (err error) {
	if t.transactions, err = t.spout.OpenTransactions(ctx, t.env); err == nil {
		t.opened = opened{t.transactions}
	}
	return err
}

func (t *tridentExecutor) emit(ctx context.Context, txid uint64, limit plugins.Limit) (share, error) {
	begun, err := t.begin(ctx, txid, limit)
	if err != nil {
		return share{}, err
	}
	s := share{source: undivided(begun.progress)}
	if begun.txid > txid {
		return share{reserved: true, source: undivided(plugins.Ready)}, nil
	} else if bytes.Equal(begun.to, t.at) {
		return s, nil
	}
	for task := range t.tasks {
		pieces, err := t.transactions.Emit(ctx, t.at, begun.to, task, t.tasks)
		if err != nil {
			s.release()
			return share{}, err
		}
		s.add(pieces, task, "")
	}
	s.moves, t.at = []move{{partition: tridentPartition, to: begun.to}}, begun.to
	return s, nil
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

func (t *tridentExecutor) succeed(txid uint64) {
	if len(t.begun) > 0 && t.begun[0].txid == txid {
		t.begun = t.begun[1:]
		t.transactions.Success(txid)
	}
}

func (t *tridentExecutor) rewind(committed spoutAccount) {
	t.at = committed.positions[tridentPartition]
}
