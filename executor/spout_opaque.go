package executor

import (
	"context"

	"tridentctl/plugins"
)

// opaqueExecutor emits from where the last batch in flight ended, or after a failure
// from the last commit. A retry may so hold other tuples, yet none commits twice.
type opaqueExecutor struct {
	partitionReader
	spout plugins.OpaqueSpout
	env   plugins.SpoutEnv
}

func newOpaqueExecutor(spout plugins.OpaqueSpout, env plugins.SpoutEnv, tasks int) *opaqueExecutor {
	return &opaqueExecutor{partitionReader: partitionReader{tasks: tasks}, spout: spout, env: env}
}

func (o *opaqueExecutor) open(ctx context.Context) error {
	source, err := o.spout.OpenOpaque(ctx, o.env)
	if err == nil {
		o.use(source)
	}
	return err
}

func (o *opaqueExecutor) emit(ctx context.Context, _ uint64, limit plugins.Limit) (share, error) {
	return o.readNew(ctx, limit)
}

func (o *opaqueExecutor) succeed(uint64)                {}
func (o *opaqueExecutor) rewind(committed spoutAccount) { o.positions = committed.positions }
