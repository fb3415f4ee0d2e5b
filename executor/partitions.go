package executor

import (
	"bytes"
	"context"
	"slices"

	"tridentctl/executor/internal/operator"
	"tridentctl/plugins"
)

// partitionReader cuts new batches from a source's partitions.
type partitionReader struct {
	opened
	partitions plugins.OpaqueSource
	tasks      int
	positions  map[string]plugins.Position // after the batches in flight
}

func (p *partitionReader) use(source plugins.OpaqueSource) {
	p.partitions, p.opened = source, opened{source}
}

// readNew reads the partitions in the order of their listing until the batch is
// full. Task i of n owns partitions i, i+n and so on of that listing.
func (p *partitionReader) readNew(ctx context.Context, limit plugins.Limit) (share, error) {
	listing, err := p.partitions.Partitions(ctx, p.positions)
	if err != nil {
		return share{}, err
	}
	s := share{source: operator.Source{Partitions: slices.Clone(listing.Partitions), Endless: listing.Endless}}
	for _, id := range listing.Forget {
		if from, known := p.positions[id]; known {
			s.moves = append(s.moves, move{partition: id, from: from, forget: true})
		}
	}
	for i := 0; i < len(s.source.Partitions) && limit.Bytes > 0; i++ {
		partition := &s.source.Partitions[i]
		if partition.Progress != plugins.Ready {
			continue
		}
		m := move{partition: partition.ID, from: p.positions[partition.ID], task: i % p.tasks}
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

func (p *partitionReader) advance(moves []move) {
	for _, m := range moves {
		m.applyTo(p.positions)
	}
}
