package main

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

var diceSpout = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name: "dice",
		Doc:  "Throws a die for each player. A player's throws are the same in every run.",
		Options: []config.Field{
			{Name: "players", Shape: config.ListOf(config.String), Required: true, Doc: "Each is a partition."},
			{Name: "throws", Shape: config.IntBetween(0, 1e12), Required: true, Doc: "How many each player has."},
			{Name: "sides", Shape: config.IntBetween(1, 1e6), Default: "6", Doc: "The highest score."},
		},
	},
	Configure: func(def config.Value) plugins.Spout {
		players := slices.Compact(slices.Sorted(slices.Values(def.Get("players").Texts())))
		return dice{players, uint64(def.Get("throws").Int()), def.Get("sides").Int()}
	},
}

// dice is both the spout and, as it has nothing to open, its source. A partition's
// position is the number of throws made.
type dice struct {
	players []string
	throws  uint64
	sides   int64
}

func (dice) Schema() tuple.Schema {
	return tuple.Schema{{Name: "player", Type: tuple.String}, {Name: "score", Type: tuple.Int}}
}

func (d dice) OpenPartitions(context.Context, plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	return d, nil
}

func (dice) Close() error { return nil }

func (d dice) Partitions(_ context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	var listing plugins.Listing
	for _, player := range d.players {
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: player, Progress: d.progress(positions[player])})
	}
	return listing, nil
}

func (d dice) Emit(ctx context.Context, player string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	rows := max(1, limit.Bytes/(len(player)+16))
	if limit.Rows > 0 {
		rows = min(rows, limit.Rows)
	}
	to := binary.AppendUvarint(nil, min(made(from)+uint64(rows), d.throws))
	pieces, err := d.Replay(ctx, player, from, to)
	return plugins.Emission{Pieces: pieces, To: to, Progress: d.progress(to)}, err
}

func (d dice) Replay(_ context.Context, player string, from, to plugins.Position) ([]plugins.Piece, error) {
	name, chunk := []byte(player), tuple.NewChunk(d.Schema())
	for throw := made(from); throw < made(to); throw++ {
		die := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE(name)), throw))
		chunk.Columns[0].AppendText(name)
		chunk.Columns[1].AppendInt(1 + die.Int64N(d.sides))
		chunk.Len++
	}
	return []plugins.Piece{plugins.Tuples(chunk)}, nil
}

func (d dice) progress(at plugins.Position) plugins.Progress {
	if made(at) >= d.throws {
		return plugins.Finished
	}
	return plugins.Ready
}

func made(at plugins.Position) uint64 {
	throws, _ := binary.Uvarint(at) // 0 for nil, the start
	return throws
}
