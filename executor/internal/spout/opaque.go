package spout

import (
	"context"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/plugins"
)

// opaqueExecutor emits from where the last batch in flight ended, or after a failure
// from the last commit. So a retry may hold other tuples, but none commits twice.
type opaqueExecutor struct {
	partitionReader
	spout plugins.OpaqueSpout
	env   plugins.SpoutEnv
}

func newOpaqueExecutor(spout plugins.OpaqueSpout, env plugins.SpoutEnv, tasks int) *opaqueExecutor {
	return &opaqueExecutor{partitionReader: partitionReader{tasks: tasks}, spout: spout, env: env}
}

func (o *opaqueExecutor) Open(ctx context.Context) error {
	source, err := o.spout.OpenOpaque(ctx, o.env)
	if err == nil {
		o.use(source)
	}
	return err
}

func (o *opaqueExecutor) Emit(ctx context.Context, txid uint64, limit plugins.Limit) (Emitted, error) {
	e, err := o.readNew(ctx, limit)
	o.emitted(txid, e)
	return e, err
}

func (o *opaqueExecutor) Rewind(committed checkpoint.Spout) { o.positions = committed.Positions }
