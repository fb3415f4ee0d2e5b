package spout

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// shelf is a partitioned source of numbers. A position is how many have been read.
type shelf struct {
	partitions map[string][]int64
	listings   int
	changed    bool // replays give ErrInputChanged
}

func newShelf(partitions map[string][]int64) *shelf { return &shelf{partitions: partitions} }

func upTo(from, to int64) (numbers []int64) {
	for n := from; n <= to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func offsetOf(p plugins.Position) int {
	n, _ := strconv.Atoi(string(p))
	return n
}

func (s *shelf) add(partition string, numbers ...int64) {
	s.partitions[partition] = append(s.partitions[partition], numbers...)
}

func (*shelf) Schema() tuple.Schema { return tuple.Schema{{Name: "n", Type: tuple.Int}} }
func (*shelf) Close() error         { return nil }

func (s *shelf) OpenPartitions(context.Context, plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	return s, nil
}

func (s *shelf) progressAt(id string, offset int) plugins.Progress {
	if offset < len(s.partitions[id]) {
		return plugins.Ready
	}
	return plugins.Finished
}

func (s *shelf) Partitions(_ context.Context, positions map[string]plugins.Position) (listing plugins.Listing, _ error) {
	s.listings++
	for _, id := range slices.Sorted(maps.Keys(s.partitions)) {
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: id, Progress: s.progressAt(id, offsetOf(positions[id]))})
	}
	for id := range positions {
		if s.partitions[id] == nil {
			listing.Forget = append(listing.Forget, id)
		}
	}
	return listing, nil
}

func (s *shelf) Emit(_ context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	end := min(len(s.partitions[id]), offsetOf(from)+limit.Rows)
	return plugins.Emission{Pieces: s.pieces(id, offsetOf(from), end), To: plugins.Position(strconv.Itoa(end)), Progress: s.progressAt(id, end)}, nil
}

func (s *shelf) Replay(_ context.Context, id string, from, to plugins.Position) ([]plugins.Piece, error) {
	if s.changed {
		return nil, plugins.ErrInputChanged
	}
	return s.pieces(id, offsetOf(from), offsetOf(to)), nil
}

func (s *shelf) pieces(id string, start, end int) []plugins.Piece {
	chunk := tuple.NewChunk(s.Schema())
	for _, n := range s.partitions[id][start:end] {
		chunk.Columns[0].AppendInt(n)
		chunk.Len++
	}
	return []plugins.Piece{plugins.Tuples(chunk)}
}
