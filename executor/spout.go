package executor

import (
	"context"
	"fmt"
	"io"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// spoutExecutor wraps a kind of spout into the one contract that a batch group
// knows. The group's goroutine makes all the calls.
type spoutExecutor interface {
	open(context.Context) error
	// emit returns the spout's share of a txid. Txids come in order; one that got no
	// input from any spout is asked for again.
	emit(ctx context.Context, txid uint64, limit plugins.Limit) (share, error)
	// succeed reports that a txid in which the spout took part is durable.
	succeed(txid uint64)
	// rewind goes back to the last commit, at the start and after a failure.
	rewind(committed spoutAccount)
	// backlog returns the unread input, if the source knows it.
	backlog() (plugins.Backlog, bool)
	// close ends the spout. Input that it still holds is refused with the cause.
	close(cause error) error
}

// share is what one spout gives one batch.
type share struct {
	pieces []pipeline.Piece
	bytes  int
	moves  []move
	// lent is set if the executor keeps the pieces, and releases them itself.
	lent bool
	// reserved is set if the txid must be used up even without input, since a later one has some.
	reserved bool
	// replayed is set if source has only the partitions that were read, since none were listed.
	replayed bool
	source   pipeline.Source
}

func newSpoutExecutor(e *Engine, spout *topology.Spout, env plugins.SpoutEnv) (spoutExecutor, error) {
	switch plugin := spout.Plugin.(type) {
	case plugins.PartitionedSpout:
		if spout.Kind == topology.PartitionedSpout {
			return newPartitionedExecutor(plugin, env, spout.Parallelism, e.log), nil
		}
	case plugins.BatchSpout:
		return &batchExecutor{spout: plugin, env: env}, nil
	case plugins.TridentSpout:
		return &tridentExecutor{spout: plugin, env: env, tasks: spout.Parallelism}, nil
	case plugins.RichSpout:
		return newRichExecutor(e, plugin, env), nil
	}
	if plugin, opaque := spout.Plugin.(plugins.OpaqueSpout); opaque {
		return newOpaqueExecutor(plugin, env, spout.Parallelism), nil
	}
	return nil, fmt.Errorf("spout %q is of no kind that can be run", spout.Name)
}

func (s *share) add(pieces []plugins.Piece, task int, partition string) (bytes int) {
	for _, piece := range pieces {
		s.pieces = append(s.pieces, pipeline.Piece{Piece: piece, Task: task, Partition: partition})
		bytes += piece.Size()
	}
	s.bytes += bytes
	return bytes
}

func (s *share) release() {
	if !s.lent {
		for _, piece := range s.pieces {
			piece.Release()
		}
	}
	s.pieces = nil
}

// opened is a source from the time that it is open.
type opened struct{ source io.Closer }

func (o opened) backlog() (plugins.Backlog, bool) {
	if measured, ok := o.source.(plugins.Backlogged); ok {
		return measured.Backlog(), true
	}
	return plugins.Backlog{}, false
}

func (o opened) close(error) error {
	if o.source == nil {
		return nil
	}
	return o.source.Close()
}
