package state

import (
	"slices"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Once a partial holds this many keys, and nearly every row brought a new one,
// looking keys up costs more than it saves.
const (
	distinctSample = 1 << 14
	distinctShare  = 0.94
)

// Partial aggregates one worker's run of a batch.
type Partial struct {
	layout *Layout
	table  hashtable.Table
	values accumulators
	rows   int

	inShard [Shards][]uint32
	loose   loose // the rows that came after keys were seen to be nearly all distinct

	probe      hashtable.Keys
	ids        []uint32
	dictionary dictionaryIDs

	meter meter
	bytes int // as Growth last found
}

// NewPartial returns an empty partial.
func NewPartial(layout *Layout) *Partial {
	return &Partial{layout: layout, values: layout.newAccumulators()}
}

// Reset empties the partial and keeps its memory.
func (p *Partial) Reset() {
	if p.rows == 0 {
		return
	}
	p.rows, p.meter, p.bytes = 0, meter{}, 0
	p.table.Reset()
	p.dictionary.reset()
	p.values.reset()
	p.loose.reset()
	for shard := range Shards {
		p.inShard[shard] = p.inShard[shard][:0]
	}
}

// Add aggregates n rows, given the key's columns and each aggregate's arguments.
func (p *Partial) Add(key []*tuple.Vector, n int, arguments [][]*tuple.Vector) {
	p.ids = Resized(p.ids, n)
	p.probe.Reset()
	if !p.keysRepeat() {
		p.probe.Append(key, n)
		p.loose.add(p.layout, &p.probe, p.ids, arguments)
		return
	}
	p.rows += n
	had := p.table.Len()
	if p.dictionary.suits(key, n) {
		p.dictionary.intern(&p.table, &p.probe, key[0], p.ids)
	} else {
		p.probe.Append(key, n)
		p.table.Intern(&p.probe, tuple.Sequence(n), p.ids)
	}
	for id := had; id < p.table.Len(); id++ {
		shard := p.table.Keys().Shard(id)
		p.inShard[shard] = append(p.inShard[shard], uint32(id))
	}
	p.values.addRows(p.table.Len(), p.ids, arguments)
}

// AddEmpty makes sure that each of the n keys has a group. It must come before any Add.
func (p *Partial) AddEmpty(key []*tuple.Vector, n int) {
	p.Add(key, n, nil)
}

func (p *Partial) keysRepeat() bool {
	return p.table.Len() < distinctSample || float64(p.table.Len()) < distinctShare*float64(p.rows)
}

// Growth returns about how much more memory the partial holds than at the last call, or than
// none after Reset, given how many rows have been added since.
func (p *Partial) Growth(rows int) int {
	before := p.bytes
	p.meter.noteWrite(rows)
	keyBytes, values := p.table.MemoryBytes()+p.dictionary.memoryBytes(), slices.Clip(p.values)
	for _, s := range p.loose.segments {
		keyBytes, values = keyBytes+s.keys.MemoryBytes(), append(values, s.values...)
	}
	p.bytes = keyBytes + p.meter.measure(values, p.Groups())
	return p.bytes - before
}

// Groups returns the number of groups held, which may repeat a key.
func (p *Partial) Groups() int { return p.table.Len() + p.loose.rows }

// CostOf returns about how many keys it would take as long to merge as the partials. Where values
// keep their members, that goes by the rows.
func CostOf(partials []*Partial) (keys int) {
	for _, p := range partials {
		if p.layout.keepsMembers {
			keys += p.rows + p.loose.rows
		} else {
			keys += p.Groups()
		}
	}
	return keys
}
