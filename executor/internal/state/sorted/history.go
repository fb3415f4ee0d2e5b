package sorted

import (
	"slices"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
)

// History is a table of each key's rows that are within a fixed reach of a frontier. Its
// Frames aggregate them.
//
// A stored part is the history's tag, then rows as in encoding.go. They have the key's
// fields, the time, then the aggregates' arguments, and each key's are in order.
type History struct {
	state.NoTimers
	Frames *state.Frames

	layout    Layout
	values    *state.Layout
	arguments []tuple.Schema
	frontier  *eventtime.Frontier
	tag       byte

	added   *tuple.Chunk // since the last Flush
	loading *state.Running
}

// NewHistory returns an empty history for the aggregates of a layout, whose arguments have
// the given types. No row before the frontier, which another table stores, is added to it.
func NewHistory(values *state.Layout, arguments []tuple.Schema, reach time.Duration, frontier *eventtime.Frontier, tag byte) *History {
	fields := slices.Concat(values.Key, tuple.Schema{{Type: tuple.Time}}, slices.Concat(arguments...))
	return &History{
		Frames: state.NewFrames(reach), layout: Layout{Fields: fields, Time: len(values.Key)},
		values: values, arguments: arguments, frontier: frontier, tag: tag,
	}
}

// Added takes the rows, in order of time, that a batch slides into the frames. They must
// stay as they are until Flush.
func (h *History) Added(rows *tuple.Chunk) { h.added = rows }

// Flush implements state.Table. It also frees the rows that are out of reach.
func (h *History) Flush(log *state.Changelog) {
	if log != nil && h.added != nil {
		first, _ := slices.BinarySearch(h.added.Columns[h.layout.Time].Ints, h.Frames.Oldest(h.frontier.At))
		if first < h.added.Len {
			log.Add(encodeRows([]byte{h.tag}, h.added.Window(first, h.added.Len)))
		}
	}
	h.added = nil
	h.Frames.Advance(h.frontier.At)
}

// Owns implements state.Tagged.
func (h *History) Owns(tag byte) bool { return tag == h.tag }

// Snapshot implements state.Table.
func (h *History) Snapshot() (parts [][]byte) {
	h.Frames.Scan(h.values.Key, h.frontier.At, func(rows *tuple.Chunk) { parts = append(parts, encodeRows([]byte{h.tag}, rows)) })
	return parts
}

// EstimateBytes implements state.Table.
func (h *History) EstimateBytes() (size int64) {
	h.Frames.Scan(h.values.Key, h.frontier.At, func(rows *tuple.Chunk) { size += chunkBytes(rows) })
	return size
}

// Load implements state.Table.
func (h *History) Load(part []byte) error {
	in := &state.Reader{Rest: part}
	in.Byte()
	run, err := h.layout.decodeRows(in)
	if err != nil {
		return err
	}
	if h.loading == nil {
		h.loading = state.NewRunning(h.values, h.arguments)
	}
	h.Frames.Advance(h.frontier.At)
	partition := new(state.Partition)
	partition.SetTimed(run.Chunk(), h.layout.Time)
	for shard := range state.Shards {
		h.loading.Gather(shard, []*state.Partition{partition})
		h.loading.Restore(h.Frames, shard)
	}
	return nil
}
