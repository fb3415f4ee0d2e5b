package layers

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Stack combines layers that are in memory. Add each layer's entries to In and call Push,
// oldest first. Then call Resolve, and read the combined keys with Gather.
type Stack struct {
	In *Entries

	shape  Shape
	layers []layer
	sorter
	effects effects

	keys   []resolved // in order of hash
	marks  []Mark     // by key, unless all are Plain
	voided []Mask     // by item, the aggregates that later ones replace; empty if marks is

	out, block                     *Entries
	found, firsts, sources, groups []uint32
	counter                        plugins.Accumulator
	counts                         tuple.Vector
	rows                           []uint32 // after Find, by entry of In, the row of its key
	hashes                         []uint64
	inputs                         []input
}

type layer struct {
	start, end uint32 // in In
	effect     Effect
}

// resolved is a key, as the range of its items.
type resolved struct{ start, end uint32 }

// NewStack returns an empty stack.
func (s Shape) NewStack() *Stack {
	return &Stack{shape: s, In: s.NewEntries(), out: s.NewEntries(), block: s.NewEntries(), counts: tuple.Vector{Type: tuple.Int}}
}

// Reset empties the stack and keeps its memory.
func (s *Stack) Reset() {
	s.In.Reset()
	s.layers, s.keys = s.layers[:0], s.keys[:0]
}

// Push adds a layer, whose entries are those of In from start on. Their keys are distinct.
func (s *Stack) Push(start int, effect Effect) {
	s.layers = append(s.layers, layer{uint32(start), uint32(s.In.Len()), effect})
}

// Effect returns that of all the layers together.
func (s *Stack) Effect() Effect {
	effect := NoEffect
	for _, l := range s.layers {
		effect = effect.Then(l.effect)
	}
	return effect
}

// Resolve combines the layers. At the bottom there is no older layer, so absent keys are left out.
func (s *Stack) Resolve(bottom bool) { s.resolveRange(0, ^uint64(0), bottom) }

// resolveRange is Resolve for the keys whose hashes are from one to another, both included.
func (s *Stack) resolveRange(from, to uint64, bottom bool) {
	items, plain := resized(s.items, s.In.Len())[:0], len(s.In.marks) == 0
	for i, l := range s.layers {
		plain = plain && l.effect.untimed == Untimed
		for entry := l.start; entry < l.end; entry++ {
			if hash := s.In.Keys.Hash(int(entry)); hash-from <= to-from {
				items = append(items, item{hash, entry, uint32(i)})
			}
		}
	}
	s.items, s.marks, s.voided = items, s.marks[:0], s.voided[:0]
	s.sort()
	s.groupByKey()
	if !plain {
		s.combineMarks(bottom)
	}
	if bottom && s.shape.DropsEmptied && len(s.keys) > 0 {
		s.dropEmptied()
	}
}

func (s *Stack) groupByKey() {
	items, keys := s.items, resized(s.keys, len(s.items))[:0]
	for start := 0; start < len(items); {
		first, end := items[start], start+1
		for next := end; next < len(items) && items[next].hash == first.hash; next++ {
			if it := items[next]; s.In.Keys.Equal(first.entry, it.entry) {
				if next > end { // another key has the same hash
					copy(items[end+1:], items[end:next])
					items[end] = it
				}
				end++
			}
		}
		keys, start = append(keys, resolved{uint32(start), uint32(end)}), end
	}
	s.keys = keys
}

// combineMarks works out each key's mark, and which of its values count.
func (s *Stack) combineMarks(bottom bool) {
	s.effects.build(s.layers)
	s.voided = resized(s.voided, len(s.items))
	keys := s.keys[:0]
	for _, key := range s.keys {
		mark := s.combine(s.items[key.start:key.end], s.voided[key.start:key.end])
		switch {
		case mark.Time == Dropped && bottom:
			continue
		case mark.Time == Dropped:
			mark = Tombstone
		case bottom || len(s.shape.Aggregates) == 0:
			mark = Mark{Time: mark.Time, Floor: NoCutoff}
		case mark.Replaces == All:
			mark.Floor, mark.DropsUntimed = NoCutoff, false
		}
		keys, s.marks = append(keys, key), append(s.marks, mark)
	}
	s.keys = keys
}

// combine returns the mark of one key's items, and fills in what is void of each.
func (s *Stack) combine(items []item, voided []Mask) Mark {
	mark := s.In.Mark(int(items[0].entry)).After(s.effects.before[items[0].layer])
	last := len(items) - 1
	for i, it := range items[1:] {
		next := s.In.Mark(int(it.entry))
		if !next.keeps(s.effects.between(items[i].layer, it.layer).Apply(mark.Time)) {
			next.Replaces = All
		}
		mark.Time, mark.Replaces, voided[i] = next.Time, mark.Replaces|next.Replaces, next.Replaces
	}
	mark.Time, voided[last] = s.effects.after[items[last].layer].Apply(mark.Time), 0
	if mark.Time == Dropped {
		voided[last] = All
	}
	for i := last - 1; i >= 0; i-- {
		voided[i] |= voided[i+1]
	}
	return mark
}

func (s *Stack) dropEmptied() {
	last := len(s.shape.Aggregates) - 1
	if s.counter == nil {
		s.counter = s.shape.Aggregates[last].New()
	}
	s.counter.Reset()
	s.counter.Grow(len(s.keys))
	s.listSources(s.keys, last)
	s.counter.Merge(s.groups, s.In.Values[last], s.sources)
	s.counts.Reset()
	s.counter.Result(&s.counts, tuple.Sequence(len(s.keys)))
	s.Keep(func(key int) bool { return s.counts.Ints[key] != 0 })
}

// Len returns the number of combined keys.
func (s *Stack) Len() int { return len(s.keys) }

// Time returns when a combined key was last written.
func (s *Stack) Time(key int) int64 {
	if len(s.marks) == 0 {
		return Untimed
	}
	return s.marks[key].Time
}

func (s *Stack) hash(key int) uint64 { return s.items[s.keys[key].start].hash }

// Keep leaves out the combined keys for which wanted is false, and numbers the rest afresh.
func (s *Stack) Keep(wanted func(key int) bool) {
	n := 0
	for key := range s.keys {
		if !wanted(key) {
			continue
		}
		s.keys[n] = s.keys[key]
		if len(s.marks) > 0 {
			s.marks[n] = s.marks[key]
		}
		n++
	}
	s.keys, s.marks = s.keys[:n], s.marks[:min(n, len(s.marks))]
}

// Gather returns the combined keys from start to end, which are valid until the next call.
func (s *Stack) Gather(start, end int) *Entries {
	keys, out := s.keys[start:end], s.out
	out.Reset()
	s.firsts = resized(s.firsts, len(keys))
	for i, key := range keys {
		s.firsts[i] = s.items[key.start].entry
	}
	out.Keys.Take(&s.In.Keys, s.firsts)
	for i, value := range out.Values {
		if i == 0 || len(s.voided) > 0 {
			s.listSources(keys, i)
		}
		value.Grow(len(keys))
		value.Merge(s.groups, s.In.Values[i], s.sources)
	}
	if len(s.marks) > 0 && slices.ContainsFunc(s.marks[start:end], func(m Mark) bool { return m != Plain }) {
		out.marks = append(out.marks, s.marks[start:end]...)
	}
	return out
}

// listSources lists the entries that count for an aggregate, and the place of each one's key.
func (s *Stack) listSources(keys []resolved, aggregate int) {
	sources, groups, voided := s.sources[:0], s.groups[:0], s.voided
	for group, key := range keys {
		for i := key.start; i < key.end; i++ {
			if len(voided) == 0 || !voided[i].Has(aggregate) {
				sources, groups = append(sources, s.items[i].entry), append(groups, uint32(group))
			}
		}
	}
	s.sources, s.groups = sources, groups
}
