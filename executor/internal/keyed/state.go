package keyed

import (
	"tridentctl/plugins/tuple"
)

// State holds the merged deltas of every batch so far.
type State struct {
	layout *Layout
	shards [Shards]groups
}

// NewState returns an empty state.
func NewState(layout *Layout) *State { return &State{layout: layout} }

// Layout returns what the state holds for each key.
func (s *State) Layout() *Layout { return s.layout }

// Len returns the number of keys.
func (s *State) Len() int {
	n := 0
	for shard := range s.shards {
		n += s.shards[shard].live()
	}
	return n
}

// Merge adds one shard of a delta. After an error the state must not be used.
func (s *State) Merge(d *Delta, shard int) error {
	from, g := &d.shards[shard], &s.shards[shard]
	if from.table.Len() == 0 {
		return nil
	}
	from.ids = sized(from.ids, from.table.Len())
	g.absorb(s.layout, from.table.Keys(), from.values, from.rows(), from.ids)
	err := g.checkRange(s.layout, from.ids)
	s.remove(shard, from.ids, from.removals)
	return err
}

// remove drops the groups ids[place], for each place. This may renumber the rest.
func (s *State) remove(shard int, ids, places []uint32) {
	g := &s.shards[shard]
	for _, place := range places {
		g.table.Remove(ids[place])
	}
	if g.table.Removed() > g.live() {
		s.shards[shard] = s.withoutRemoved(shard)
	}
}

func (s *State) withoutRemoved(shard int) groups {
	var kept groups
	g := &s.shards[shard]
	ids := g.liveIDs()
	kept.absorb(s.layout, g.table.Keys(), g.values, ids, make([]uint32, len(ids)))
	return kept
}

func (g *groups) liveIDs() []uint32 {
	ids := make([]uint32, 0, g.live())
	for id := range uint32(g.table.Len()) {
		if !g.table.IsRemoved(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// AppendMerged adds to out the state's rows for keys start to end of a shard of
// the delta that was merged last. That delta must have removed nothing.
func (s *State) AppendMerged(out *tuple.Chunk, d *Delta, shard, start, end int) error {
	return s.shards[shard].appendRows(s.layout, out, d.shards[shard].ids[start:end])
}

// Scan calls visit with every row, a chunk at a time.
func (s *State) Scan(visit func(*tuple.Chunk) error) error {
	rows := tuple.NewChunk(s.layout.Schema())
	for shard := range s.shards {
		g := &s.shards[shard]
		for ids := g.liveIDs(); len(ids) > 0; {
			n := min(len(ids), tuple.ChunkRows)
			rows.Reset()
			if err := g.appendRows(s.layout, rows, ids[:n]); err != nil {
				return err
			}
			if err := visit(rows); err != nil {
				return err
			}
			ids = ids[n:]
		}
	}
	return nil
}

// Encode returns the stored form of a whole shard, for Loader.Load, or nil if it
// is empty. It changes nothing.
func (s *State) Encode(shard int) []byte {
	g := &s.shards[shard]
	if g.live() == 0 {
		return nil
	}
	if g.table.Removed() > 0 {
		kept := s.withoutRemoved(shard)
		g = &kept
	}
	return g.encode(nil, shard, len(g.values), nil)
}

// EstimateBytes returns about the size of all shards' stored form.
func (s *State) EstimateBytes() int64 {
	// Keys spread evenly, so a few shards stand for all once there are many keys.
	step := 1
	if s.Len() > 1<<16 {
		step = 16
	}
	var size int64
	for shard := 0; shard < Shards; shard += step {
		size += int64(len(s.Encode(shard)) * step)
	}
	return size
}
