package executor

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
)

// partitionReader cuts new batches from a source's partitions.
type partitionReader struct {
	opened
	partitions plugins.OpaqueSource
	tasks      int
	positions  map[string]plugins.Position // after the batches in flight
	// rank, if set, says which partitions to read first: those with the least.
	rank func(partition string) int64
}

func (p *partitionReader) orderBy(rank func(string) int64) { p.rank = rank }

func (p *partitionReader) use(source plugins.OpaqueSource) {
	p.partitions, p.opened = source, opened{source}
}

// readNew reads the partitions until the batch is full; with a limit of no bytes it
// only lists them. Task i of n owns partitions i, i+n and so on of the listing.
func (p *partitionReader) readNew(ctx context.Context, limit plugins.Limit) (share, error) {
	listing, err := p.partitions.Partitions(ctx, p.positions)
	if err != nil {
		return share{}, err
	}
	s := share{source: pipeline.Source{Partitions: slices.Clone(listing.Partitions), Endless: listing.Endless}}
	for _, id := range listing.Forget {
		if from, known := p.positions[id]; known {
			s.moves = append(s.moves, move{partition: id, from: from, forget: true})
		}
	}
	for _, i := range p.readingOrder(s.source.Partitions) {
		if limit.Bytes <= 0 {
			break
		}
		partition := &s.source.Partitions[i]
		m := move{partition: partition.ID, from: p.positions[partition.ID], task: i % p.tasks}
		if listing.Places != nil {
			m.task = listing.Places[i] % p.tasks
		}
		emission, err := p.partitions.Emit(ctx, m.partition, m.from, limit)
		if err != nil {
			s.release()
			return share{}, err
		}
		partition.Progress, m.to = emission.Progress, emission.To
		limit.Bytes -= s.add(emission.Pieces, m.task, m.partition)
		if len(emission.Pieces) > 0 || !bytes.Equal(m.to, m.from) {
			s.moves = append(s.moves, m)
		}
	}
	p.advance(s.moves)
	return s, nil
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

func (p *partitionReader) advance(moves []move) {
	for _, m := range moves {
		m.applyTo(p.positions)
	}
}
