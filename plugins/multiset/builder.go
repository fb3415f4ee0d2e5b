package multiset

import (
	"bytes"
	"slices"
)

// Builder makes sets from members that come in rising order, several times faster than
// adding them would. The zero value is ready for use.
type Builder struct {
	leaves []child
	open   leaf
}

// Add adds a member that is greater than all before it, with a count that is not zero.
func (b *Builder) Add(member []byte, count int64) {
	if len(b.open) > 0 && len(b.open)+len(member) > leafBytes {
		b.closeLeaf()
	}
	b.open = appendEntry(b.open, member, count)
}

func (b *Builder) closeLeaf() {
	first, _, _ := b.open.entryAt(0)
	b.leaves = append(b.leaves, child{Set: Set{leaf: bytes.Clone(b.open)}, from: bytes.Clone(first), total: b.open.total()})
	b.open = b.open[:0]
}

// Set returns the set of the members so far, and starts another.
func (b *Builder) Set() (s Set) {
	if len(b.leaves) == 0 {
		s.leaf, b.open = append(s.leaf, b.open...), b.open[:0]
		return s
	}
	b.closeLeaf()
	level := b.leaves
	for len(level) > 1 {
		var parents []child
		for children := range slices.Chunk(level, branchChildren) {
			parent := Set{branch: &branch{slices.Clone(children)}}
			parents = append(parents, child{Set: parent, from: children[0].from, total: parent.Total()})
		}
		level = parents
	}
	clear(b.leaves)
	b.leaves = b.leaves[:0]
	return level[0].Set
}
