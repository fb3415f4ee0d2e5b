package keyed

import (
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Once a partial holds this many keys, and nearly every row brought a new one,
// looking keys up costs more than it saves.
const (
	distinctSample = 1 << 14
	distinctShare  = 0.96
)

// Partial aggregates one worker's run of a batch.
type Partial struct {
	table  hashtable.Table
	values accumulators
	rows   int

	// The rows that came after keys were seen to be nearly all distinct, each as a
	// group of its own.
	looseKeys   hashtable.Keys
	looseValues accumulators

	inShard, looseInShard [Shards][]uint32

	probe hashtable.Keys
	ids   []uint32
}

// NewPartial returns an empty partial.
func NewPartial(layout *Layout) *Partial {
	return &Partial{values: layout.newAccumulators(), looseValues: layout.newAccumulators()}
}

// Reset empties the partial and keeps its memory.
func (p *Partial) Reset() {
	if p.rows == 0 {
		return
	}
	p.rows = 0
	p.table.Reset()
	p.looseKeys.Reset()
	p.values.reset()
	p.looseValues.reset()
	for shard := range Shards {
		p.inShard[shard], p.looseInShard[shard] = p.inShard[shard][:0], p.looseInShard[shard][:0]
	}
}

// Add aggregates n rows, given the key's columns and each aggregate's arguments.
func (p *Partial) Add(key []*tuple.Vector, n int, arguments [][]*tuple.Vector) {
	p.ids = sized(p.ids, n)
	if p.keysRepeat() {
		p.rows += n
		had := p.table.Len()
		p.probe.Reset()
		p.probe.Append(key, n)
		p.table.Intern(&p.probe, tuple.Sequence(n), p.ids)
		p.update(p.table.Keys(), had, p.values, &p.inShard, arguments)
		return
	}
	had := p.looseKeys.Len()
	p.looseKeys.Append(key, n)
	for i := range p.ids {
		p.ids[i] = uint32(had + i)
	}
	p.update(&p.looseKeys, had, p.looseValues, &p.looseInShard, arguments)
}

// AddEmpty makes sure that each of the n keys has a group. It must come before any Add.
func (p *Partial) AddEmpty(key []*tuple.Vector, n int) {
	p.Add(key, n, nil)
}

func (p *Partial) keysRepeat() bool {
	return p.table.Len() < distinctSample || float64(p.table.Len()) < distinctShare*float64(p.rows)
}

func (p *Partial) update(keys *hashtable.Keys, had int, values accumulators, inShard *[Shards][]uint32, arguments [][]*tuple.Vector) {
	for id := had; id < keys.Len(); id++ {
		shard := keys.Shard(id)
		inShard[shard] = append(inShard[shard], uint32(id))
	}
	for i, value := range values {
		value.Grow(keys.Len())
		if arguments != nil {
			value.Update(p.ids, arguments[i])
		}
	}
}

// Groups returns the number of groups held, which may repeat a key.
func (p *Partial) Groups() int { return p.table.Len() + p.looseKeys.Len() }
