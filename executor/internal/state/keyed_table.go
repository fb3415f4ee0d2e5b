package state

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// NewKeyedTable returns an empty state that logs its own changes, for an operator. A delta
// that is merged into it must stay as it is until Flush.
func NewKeyedTable(layout *Layout) *Keyed {
	s := NewKeyed(layout)
	s.unflushed = new([Shards][][]byte)
	return s
}

func (s *Keyed) record(shard int, part []byte) {
	if s.unflushed != nil {
		s.unflushed[shard] = append(s.unflushed[shard], part)
	}
}

// Flush implements Table.
func (s *Keyed) Flush(log *Changelog) {
	for shard, parts := range s.unflushed {
		if log != nil {
			for _, part := range parts {
				log.Copy(part)
			}
		}
		clear(parts)
		s.unflushed[shard] = parts[:0]
	}
}

// Owns implements Tagged. An operator logs no totals.
func (*Keyed) Owns(tag byte) bool { return tag&^timedFlag < Shards }

// Load implements Table. To load shards in parallel, use a Loader for each worker.
func (s *Keyed) Load(part []byte) error {
	if s.loader == nil {
		s.loader = s.NewLoader()
	}
	return s.loader.Load(part)
}

// Snapshot implements Table.
func (s *Keyed) Snapshot() (parts [][]byte) {
	for shard := range Shards {
		if part := s.Encode(shard); part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// Encode returns the stored form of a whole resident shard, for Loader.Load, or nil if it
// is empty. It changes nothing, and does not depend on the clock.
func (s *Keyed) Encode(shard int) []byte {
	g := &s.shards[shard]
	if g.live() == 0 {
		return nil
	}
	if g.dead() > 0 {
		g = new(g.compacted(s.layout))
	}
	var t *timing
	if g.ages != nil {
		ages := g.ages.pick(tuple.Sequence(g.table.Len()))
		t = &timing{cutoff: noCutoff, timeOf: ages.tickOf}
		for _, tick := range ages.ticks {
			t.times = append(t.times, tick.at)
		}
	}
	return g.encode(nil, shard, len(g.values), partHead{timing: t})
}

// sampledBytes is the stored form of the shards from which that of the rest is estimated.
const sampledBytes = 256 << 10

// EstimateBytes returns about the size of all shards' stored form.
func (s *Keyed) EstimateBytes() int64 {
	// Many keys spread evenly. A few may differ widely in size, so they are weighed by their memory.
	isMany := s.Len() > 1<<16
	var size, sampled, total int
	for shard := range s.shards {
		g := &s.shards[shard]
		weight := g.live()
		for _, value := range g.values {
			if sizer, tells := value.(plugins.Sizer); tells && !isMany {
				weight += sizer.MemoryBytes()
			}
		}
		if total += weight; size < sampledBytes {
			size, sampled = size+len(s.Encode(shard)), total
		}
	}
	return int64(float64(size) * (float64(total) / float64(max(sampled, 1))))
}
