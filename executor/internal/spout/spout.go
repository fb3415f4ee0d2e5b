// Package spout runs the spouts of a batch group. As in Trident, each kind of spout has an
// executor, which gives it the one contract that the coordinator knows. The package also
// aligns the watermarks of a group's spouts.
package spout

import (
	"context"
	"fmt"
	"io"
	"time"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Executor runs one spout. The batch group's goroutine makes all the calls.
type Executor interface {
	Open(context.Context) error
	// Emit returns the spout's input for a txid. Txids come in order; one that got no
	// input from any spout is asked for again.
	Emit(ctx context.Context, txid uint64, limit plugins.Limit) (Emitted, error)
	// Succeed reports that a txid in which the spout took part is durable.
	Succeed(txid uint64)
	// Rewind goes back to the last commit, at the start and after a failure.
	Rewind(committed checkpoint.Spout)
	// Lag measures the unread input, if the source can.
	Lag() (Lag, bool)
	// Close ends the spout. Input that it still holds is refused with the cause.
	Close(cause error) error
}

// Lag is a spout's unread input.
type Lag struct {
	plugins.Backlog
	Stall   plugins.Stall
	Endless bool // its last listing said that partitions may be added
}

// Emitted is what one spout gives one batch.
type Emitted struct {
	Pieces  []pipeline.Piece
	Bytes   int
	Updates []checkpoint.OffsetUpdate
	Source  pipeline.Source
	// Reserved is set if the txid must be used up even without input, since a later one has some.
	Reserved bool
	// Replayed is set if Source has only the partitions that were read, since none were listed.
	Replayed bool
	// Took is how long Emit did. Its caller sets it.
	Took time.Duration

	lent bool // the executor keeps the pieces, and releases them itself
}

// Config is what an executor needs of the run.
type Config struct {
	Env        plugins.SpoutEnv
	Log        *checkpoint.Log
	Supervisor *supervise.Supervisor
	Sharing    *Sharing // the same for all spouts of a batch group
	MaxBytes   int      // of a batch
	Replay     Replay   // nil except in a rebuild
}

// New returns the executor for a spout's kind. It opens the source of a rich spout at
// once, since that may be a handler to be served, and no other.
func New(spout *topology.Spout, c Config) (Executor, error) {
	if c.Replay != nil {
		return newReplayExecutor(spout, c), nil
	}
	switch plugin := spout.Plugin.(type) {
	case plugins.PartitionedSpout:
		if spout.Kind == topology.PartitionedSpout {
			return newPartitionedExecutor(plugin, c.Env, spout.Parallelism, c.Log), nil
		}
	case plugins.BatchSpout:
		return &batchExecutor{spout: plugin, env: c.Env}, nil
	case plugins.SharedSpout:
		return c.Sharing.add(spout, plugin.Source(), c), nil
	case plugins.TridentSpout:
		return &tridentExecutor{spout: plugin, env: c.Env, tasks: spout.Parallelism}, nil
	case plugins.RichSpout:
		return newRichExecutor(plugin, c)
	}
	if plugin, opaque := spout.Plugin.(plugins.OpaqueSpout); opaque {
		return newOpaqueExecutor(plugin, c.Env, spout.Parallelism), nil
	}
	return nil, fmt.Errorf("%s is of no kind that can be run", Label(spout.Name))
}

// Label names a spout in messages.
func Label(name string) string { return fmt.Sprintf("spout %q", name) }

func (e *Emitted) add(pieces []plugins.Piece, task int, partition string) (bytes int) {
	for _, piece := range pieces {
		e.Pieces = append(e.Pieces, pipeline.Piece{Piece: piece, Task: task, Partition: partition})
		bytes += piece.Size()
	}
	e.Bytes += bytes
	return bytes
}

// Release gives the pieces back to their source.
func (e *Emitted) Release() {
	if !e.lent {
		for _, piece := range e.Pieces {
			piece.Release()
		}
	}
	e.Pieces = nil
}

// opened gives an executor Lag and Close. Its source is nil until it is open.
type opened struct {
	source  io.Closer
	endless bool
}

func (o *opened) Lag() (Lag, bool) {
	measured, ok := o.source.(plugins.Backlogged)
	if !ok {
		return Lag{}, false
	}
	lag := Lag{Backlog: measured.Backlog(), Endless: o.endless}
	if stalling, ok := measured.(plugins.Stalling); ok {
		lag.Stall = stalling.Stall()
	}
	return lag, true
}

func (o *opened) Close(error) error {
	if o.source == nil {
		return nil
	}
	return o.source.Close()
}
