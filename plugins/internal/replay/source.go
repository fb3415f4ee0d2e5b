// Package replay has the source that each built-in plugins.ReplayableSpout opens.
package replay

import (
	"bytes"
	"context"

	"tridentctl/plugins"
)

// Partition is one that is replayed.
type Partition struct {
	ID, Name string
	// AtEnd is its progress once it has reached its committed position.
	AtEnd plugins.Progress
	// Read gives the input after a position, and a progress other than Ready with the last of it.
	// It is nil if the partition has none.
	Read func(ctx context.Context, from plugins.Position, limit plugins.Limit) (plugins.Emission, error)
	// Left measures the input after a position that is not the last. It is nil if Read is.
	Left func(from plugins.Position) plugins.Backlog

	end  plugins.Position // nil until it has been reached
	left plugins.Backlog
}

// Source is a plugins.OpaqueSource of partitions that are known from the start.
type Source struct {
	OnClose func() // or nil
	// InTurn keeps a partition waiting until those before it have ended, as files of changes need.
	InTurn bool

	partitions []*Partition
	byID       map[string]*Partition
	isBehind   bool // under InTurn, a partition has more than this batch takes
}

// Add adds a partition, which is read after those added before.
func (s *Source) Add(p Partition) {
	if s.byID == nil {
		s.byID = map[string]*Partition{}
	}
	if p.Read != nil {
		p.left = p.Left(nil)
	}
	s.partitions, s.byID[p.ID] = append(s.partitions, &p), &p
}

// Partitions implements plugins.OpaqueSource.
func (s *Source) Partitions(_ context.Context, positions map[string]plugins.Position) (listing plugins.Listing, err error) {
	s.isBehind = false
	for place, p := range s.partitions {
		progress := plugins.Ready
		if p.Read == nil || p.end != nil && bytes.Equal(p.end, positions[p.ID]) {
			progress = p.AtEnd
		}
		if progress != plugins.Finished {
			listing.Partitions = append(listing.Partitions, plugins.Partition{ID: p.ID, Name: p.Name, Progress: progress})
			listing.Places = append(listing.Places, place)
		}
	}
	return listing, nil
}

// Emit implements plugins.OpaqueSource.
func (s *Source) Emit(ctx context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	if s.isBehind {
		return plugins.Emission{To: from, Progress: plugins.Ready}, nil
	}
	p := s.byID[id]
	emission, err := p.Read(ctx, from, limit)
	switch {
	case err != nil:
	case emission.Progress == plugins.Ready:
		p.left, s.isBehind = p.Left(emission.To), s.InTurn
	default:
		p.end, p.left, emission.Progress = emission.To, plugins.Backlog{}, p.AtEnd
	}
	return emission, err
}

// Backlog implements plugins.Backlogged.
func (s *Source) Backlog() (left plugins.Backlog) {
	for _, p := range s.partitions {
		left.Bytes, left.Records = left.Bytes+p.left.Bytes, left.Records+p.left.Records
	}
	return left
}

// Close implements plugins.OpaqueSource.
func (s *Source) Close() error {
	if s.OnClose != nil {
		s.OnClose()
	}
	return nil
}
