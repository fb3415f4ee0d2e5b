package sink

import (
	"bytes"
	"context"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// A backlog is the output that brings a sink in line with a rebuilt state. It may be larger than
// memory, so it waits in a table, and its parts become deliveries one at a time.

// EachInBacklog lends visit the parts of a sink's backlog that have yet to become deliveries.
func EachInBacklog(log *checkpoint.Log, sink string, visit func(part []byte) error) error {
	backlog := log.Sink(sink).Backlog
	if !backlog.Exists {
		return nil
	}
	var seen uint64
	return log.Store().EachPart(log.StoredTable(checkpoint.BacklogTable(sink)), func(part []byte) error {
		seen++
		if seen <= backlog.Taken {
			return nil
		}
		return visit(part)
	})
}

// deliverBacklog must end before a batch has output for the sink, or that would be overwritten.
func (o *Outbox) deliverBacklog(ctx context.Context, sink *topology.Sink) error {
	backlog := o.Log.Sink(sink.Name).Backlog
	if !backlog.Exists {
		return nil
	}
	err := EachInBacklog(o.Log, sink.Name, func(part []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		backlog.Taken++
		output := pipeline.Output{Sink: sink, Parts: [][]byte{bytes.Clone(part)}}
		future := o.Append(store.Record{checkpoint.BacklogSection(sink.Name, backlog)}, []pipeline.Output{output})
		if err := future.Commit.Wait(); err != nil {
			return err
		}
		if !future.AwaitDelivery() {
			return context.Canceled // the sink has stopped the run, or been stopped
		}
		return o.Compact()
	})
	if err != nil {
		return err
	}
	table := checkpoint.BacklogTable(sink.Name)
	return o.Log.Append(store.Record{checkpoint.BacklogSection(sink.Name, checkpoint.Backlog{}), checkpoint.EmptySection(table)}).Wait()
}
