package sorted

import (
	"slices"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/tuple"
)

// History is a table of each key's rows that are within a fixed reach of a frontier. It
// aggregates them for each new row.
//
// A stored part is the history's tag, then rows as in encoding.go. They have the key's
// fields, the time, then the aggregates' arguments, and each key's are in order.
type History struct {
	state.NoTimers
	*spill.Table
	frames *state.Frames

	layout    Layout // of the rows in memory, which need no index
	format    format
	values    *state.Layout
	arguments []tuple.Schema
	reached   func() int64
	tag       byte

	added   *tuple.Chunk // since the last Flush
	loading *state.Running

	// A history that has spilled fetches the rows that each batch can reach.
	stored *storedRows
	wanted [state.Shards][]uint64 // prefixes
}

// NewHistory returns an empty history for the aggregates of a layout, whose arguments have
// the given types. No row before the time that reached returns is added to it.
func NewHistory(values *state.Layout, arguments []tuple.Schema, reach time.Duration, reached func() int64, tag byte) *History {
	fields := slices.Concat(values.Key, tuple.Schema{{Type: tuple.Time}}, slices.Concat(arguments...))
	h := &History{
		frames: state.NewFrames(reach), layout: Layout{Fields: fields, Time: len(values.Key)},
		values: values, arguments: arguments, reached: reached, tag: tag,
	}
	keyed := &Layout{Fields: fields, Time: len(values.Key), Width: int64(reach)}
	for field := range values.Key {
		keyed.Key = append(keyed.Key, field)
	}
	h.format = format{Layout: keyed, isHistory: true}
	h.Table = spill.NewTable(h.format, h)
	return h
}

// Begin takes the rows, in order of time, that a batch slides into the frames. They must
// stay as they are until Flush.
func (h *History) Begin(rows *tuple.Chunk) error {
	h.added = rows
	if h.Resident() || rows.Len == 0 {
		return nil
	}
	view, err := h.View()
	if err != nil {
		return err
	}
	h.stored, err = h.format.read(view)
	if err != nil {
		return err
	}
	keys := h.format.keysOf(rows)
	for row, at := range rows.Columns[h.layout.Time].Ints {
		wanted := &h.wanted[keys.Shard(row)]
		*wanted = h.stored.appendPrefixes(*wanted, keys.Hash(row), h.frames.Oldest(at), at)
	}
	return nil
}

// Slide gives one shard of those rows their results. See state.Running.Slide.
func (h *History) Slide(r *state.Running, shard int, inclusive bool) error {
	if h.Resident() {
		return r.Slide(h.frames, shard, inclusive)
	}
	defer h.frames.Drop(shard)
	if len(h.wanted[shard]) > 0 {
		earlier := h.layout.newCollector(nil)
		oldest := h.frames.Oldest(h.added.Columns[h.layout.Time].Ints[0])
		if err := h.stored.find(spill.Distinct(h.wanted[shard]), oldest, eventtime.Max, earlier); err != nil {
			return err
		}
		r.Replace(h.frames, shard, earlier.take().Chunk())
	}
	return r.Slide(h.frames, shard, inclusive)
}

// Flush implements state.Table. It also frees the rows that are out of reach.
func (h *History) Flush(log *state.Changelog) {
	reached := h.reached()
	if log != nil && h.added != nil {
		first, _ := slices.BinarySearch(h.added.Columns[h.layout.Time].Ints, h.frames.Oldest(reached))
		if first < h.added.Len {
			part := encodeRows([]byte{h.tag}, h.added.Window(first, h.added.Len))
			log.Add(part)
			if !h.Resident() {
				h.Append(part, h.added.Len-first)
			}
		}
	}
	h.added, h.stored = nil, nil
	clear(h.wanted[:])
	h.frames.Advance(reached)
}

// MemoryBytes implements state.DiskTable.
func (h *History) MemoryBytes() int64 { return h.frames.MemoryBytes()*3/2 + h.TailBytes() }

// Unload implements spill.Owner.
func (h *History) Unload(*spill.View) error {
	for shard := range state.Shards {
		h.frames.Drop(shard)
	}
	return nil
}

// Reload implements spill.Owner.
func (h *History) Reload(view *spill.View) error {
	stored, err := h.format.read(view)
	if err != nil {
		return err
	}
	running := state.NewRunning(h.values, h.arguments)
	for shard := range state.Shards {
		rows := h.layout.newCollector(nil)
		if err := stored.scanShard(shard, rows); err != nil {
			return err
		}
		running.Replace(h.frames, shard, rows.take().Chunk())
	}
	return nil
}

// Owns implements state.Tagged.
func (h *History) Owns(tag byte) bool { return tag == h.tag }

// Snapshot implements state.Table.
func (h *History) Snapshot() (parts [][]byte) {
	h.frames.Scan(h.values.Key, h.reached(), func(rows *tuple.Chunk) { parts = append(parts, encodeRows([]byte{h.tag}, rows)) })
	return parts
}

// EstimateBytes implements state.Table.
func (h *History) EstimateBytes() (size int64) {
	h.frames.Scan(h.values.Key, h.reached(), func(rows *tuple.Chunk) { size += chunkBytes(rows) })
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
	h.frames.Advance(h.reached())
	partition := new(state.Partition)
	partition.SetTimed(run.Chunk(), h.layout.Time)
	for shard := range state.Shards {
		h.loading.Gather(shard, []*state.Partition{partition})
		h.loading.Restore(h.frames, shard)
	}
	return nil
}
