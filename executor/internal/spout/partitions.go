package spout

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
)

// Lister is an executor whose Lag works before its first Emit, once it has listed its partitions.
type Lister interface {
	List(context.Context) error
}

// partitionReader reads new batches from a source's partitions.
type partitionReader struct {
	opened
	partitions plugins.OpaqueSource
	tasks      int
	positions  map[string]plugins.Position // after the batches in flight
	listed     bool                        // the source has been asked for its partitions
	// rank, if set, says which partitions to read first: those with the least.
	rank func(partition string) int64

	listener    plugins.CommitListener               // the source, if it is one
	uncommitted map[uint64][]checkpoint.OffsetUpdate // by txid, for the listener
}

func (p *partitionReader) orderBy(rank func(string) int64) { p.rank = rank }

func (p *partitionReader) use(source plugins.OpaqueSource) {
	p.partitions, p.source = source, source
	p.listener, _ = source.(plugins.CommitListener)
	p.uncommitted = map[uint64][]checkpoint.OffsetUpdate{}
}

// emitted notes what a batch would commit. A retry replaces that.
func (p *partitionReader) emitted(txid uint64, e Emitted) {
	if delete(p.uncommitted, txid); p.listener != nil && len(e.Updates) > 0 {
		p.uncommitted[txid] = e.Updates
	}
}

// Succeed implements Executor.
func (p *partitionReader) Succeed(txid uint64) {
	for _, u := range p.uncommitted[txid] {
		p.listener.Committed(u.Partition, u.To)
	}
	delete(p.uncommitted, txid)
}

// List implements Lister.
func (p *partitionReader) List(ctx context.Context) error {
	_, err := p.list(ctx)
	return err
}

func (p *partitionReader) list(ctx context.Context) (plugins.Listing, error) {
	if p.listener != nil && !p.listed {
		for id, stored := range p.positions {
			p.listener.Committed(id, stored)
		}
	}
	listing, err := p.partitions.Partitions(ctx, p.positions)
	if err == nil {
		p.listed, p.endless = true, listing.Endless
	}
	return listing, err
}

// readNew reads the partitions until the batch is full; with a limit of no bytes it
// only lists them. Task i of n owns partitions i, i+n and so on of the listing.
func (p *partitionReader) readNew(ctx context.Context, limit plugins.Limit) (Emitted, error) {
	listing, err := p.list(ctx)
	if err != nil {
		return Emitted{}, err
	}
	e := Emitted{Source: pipeline.Source{Partitions: slices.Clone(listing.Partitions), Endless: listing.Endless}}
	for _, id := range listing.Forget {
		if from, known := p.positions[id]; known {
			e.Updates = append(e.Updates, checkpoint.OffsetUpdate{Partition: id, From: from, Forget: true})
		}
	}
	for _, i := range p.readingOrder(e.Source.Partitions) {
		if limit.Bytes <= 0 {
			break
		}
		partition := &e.Source.Partitions[i]
		u := checkpoint.OffsetUpdate{Partition: partition.ID, From: p.positions[partition.ID], Task: i % p.tasks}
		if listing.Places != nil {
			u.Task = listing.Places[i] % p.tasks
		}
		emission, err := p.partitions.Emit(ctx, u.Partition, u.From, limit)
		if err != nil {
			e.Release()
			return Emitted{}, err
		}
		partition.Progress, u.To = emission.Progress, emission.To
		limit.Bytes -= e.add(emission.Pieces, u.Task, u.Partition)
		if len(emission.Pieces) > 0 || !bytes.Equal(u.To, u.From) {
			e.Updates = append(e.Updates, u)
		}
	}
	p.advance(e.Updates)
	return e, nil
}

// readingOrder returns the places of the partitions that are ready.
func (p *partitionReader) readingOrder(listed []plugins.Partition) (order []int) {
	for i, partition := range listed {
		if partition.Progress == plugins.Ready {
			order = append(order, i)
		}
	}
	if p.rank != nil {
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(p.rank(listed[i].ID), p.rank(listed[j].ID)) })
	}
	return order
}

func (p *partitionReader) advance(updates []checkpoint.OffsetUpdate) {
	for _, u := range updates {
		u.ApplyTo(p.positions)
	}
}
