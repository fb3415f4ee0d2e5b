package rows

import (
	"encoding/binary"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// Partial holds the rows that one worker's run of a batch adds and withdraws. The zero value is empty.
type Partial struct {
	keys    hashtable.Keys
	shards  [state.Shards]partialShard
	encoder multiset.Encoder
}

type partialShard struct {
	keys []uint32 // places in Partial.keys
	// encoded has a header and then the bytes of each row. A header is twice the row's length,
	// plus 1 if it is withdrawn.
	encoded []byte
}

const headerBytes = 8

// Reset empties the partial and keeps its memory.
func (p *Partial) Reset() {
	if p.keys.Len() == 0 {
		return
	}
	p.keys.Reset()
	for i := range p.shards {
		s := &p.shards[i]
		s.keys, s.encoded = s.keys[:0], s.encoded[:0]
	}
}

// Len returns the number of rows.
func (p *Partial) Len() int { return p.keys.Len() }

// Add takes n rows, given their key's columns and the order that encodes the rest. With no
// weights, every row is added.
func (p *Partial) Add(key []*tuple.Vector, order multiset.Order, columns []*tuple.Vector, weights *tuple.Vector, n int) {
	first := p.keys.Len()
	p.keys.Append(key, n)
	p.encoder.Start(order, columns)
	for row := range n {
		s := &p.shards[p.keys.Shard(first+row)]
		start := len(s.encoded)
		encoded := p.encoder.Append(binary.LittleEndian.AppendUint64(s.encoded, 0), row)
		header := 2 * uint64(len(encoded)-start-headerBytes)
		if weights != nil {
			header += uint64(weights.Ints[row]) >> 63
		}
		binary.LittleEndian.PutUint64(encoded[start:], header)
		s.keys, s.encoded = append(s.keys, uint32(first+row)), encoded
	}
}

// Delta is the net changes of one batch. It refers to the partials that it was combined from.
type Delta struct {
	shards [state.Shards]deltaShard
}

type deltaShard struct {
	Changes
	table  hashtable.Table
	ids    []uint32 // each row's key
	sorter sorter
}

// Shard returns the changes in one shard.
func (d *Delta) Shard(shard int) *Changes { return &d.shards[shard].Changes }

// Combine makes one shard the sum of the partials, which are in input order. Its keys are in
// order of first appearance. Different shards may be combined at the same time.
func (d *Delta) Combine(shard int, partials []*Partial) {
	s := &d.shards[shard]
	s.table.Reset()
	s.Reset(s.table.Keys())
	s.ids = s.ids[:0]
	for _, p := range partials {
		keys, had := p.shards[shard].keys, len(s.ids)
		s.ids = append(s.ids, keys...)
		s.table.Intern(&p.keys, keys, s.ids[had:])
	}
	s.groupByKey(shard, partials)
	var start, kept uint32
	for key, end := range s.ends {
		net := s.sorter.consolidate(s.changes[start:end])
		if kept < start {
			copy(s.changes[kept:], net)
		}
		kept += uint32(len(net))
		start, s.ends[key] = end, kept
	}
	clear(s.changes[kept:])
	s.changes = s.changes[:kept]
}

// groupByKey is a counting sort of the shard's rows.
func (s *deltaShard) groupByKey(shard int, partials []*Partial) {
	s.ends, s.changes = state.Resized(s.ends, s.table.Len()), slices.Grow(s.changes, len(s.ids))[:len(s.ids)]
	clear(s.ends)
	for _, id := range s.ids {
		s.ends[id]++
	}
	var total uint32
	for key, count := range s.ends {
		s.ends[key], total = total, total+count
	}
	ids := s.ids
	for _, p := range partials {
		for rest := p.shards[shard].encoded; len(rest) > 0; ids = ids[1:] {
			header, place := binary.LittleEndian.Uint64(rest), &s.ends[ids[0]]
			end := headerBytes + header/2
			s.changes[*place] = Change{Row: rest[headerBytes:end], Count: 1 - 2*int64(header%2)}
			*place, rest = *place+1, rest[end:]
		}
	}
}
