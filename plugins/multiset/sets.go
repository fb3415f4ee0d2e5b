package multiset

import (
	"iter"
	"math"
	"slices"

	"tridentctl/plugins/internal/bigarray"
)

const (
	// A set is packed if it is made with at most mostPacked bytes. A change writes all of a packed
	// set again, so one that has more than mostRewritten, and rewriteRatio times as many as the
	// change, then becomes a tree.
	mostPacked    = 256 << 10
	mostRewritten = 512
	rewriteRatio  = 32

	// A new block adds a part in blockShare to the memory, within these bounds.
	blockShare = 4
	leastBlock = 256
	mostBlock  = 1 << 20

	// treeGrowth is about the memory of a tree for each byte of its entries, since its leaves
	// have room to grow and its branches have a bound for each.
	treeGrowth = 2
)

// Sets holds numbered sets in which no count is negative. Most sets are small or never change. Those
// are packed into shared blocks, so they cost no allocation and the garbage collector passes over
// them. The zero value holds none.
type Sets struct {
	places []place
	blocks [][]byte
	open   int // the block that is being filled
	trees  []Set
	unused []uint32 // among trees

	blockBytes, deadBytes  int
	packedBytes, treeBytes int // of entries

	scratch, sum leaf
	builder      Builder
}

// place is a range of a block. If block is inTree, start is the number of a tree.
type place struct{ block, start, end uint32 }

const inTree = math.MaxUint32

// Len returns the number of sets.
func (s *Sets) Len() int { return len(s.places) }

// Grow adds empty sets until there are n.
func (s *Sets) Grow(n int) {
	more := n - len(s.places)
	s.places = append(bigarray.Grow(s.places, more), make([]place, more)...)
}

// IsEmpty reports whether a set has no member.
func (s *Sets) IsEmpty(id uint32) bool { return s.places[id] == place{} }

// Get returns a set for reading, until any set is changed.
func (s *Sets) Get(id uint32) Set {
	switch p := s.places[id]; {
	case p.block == inTree:
		return s.trees[p.start]
	case p.end == 0:
		return Set{}
	default:
		return Set{leaf: s.blocks[p.block][p.start:p.end:p.end]}
	}
}

// Merge adds entries, as AreEntries describes them, to a set. It returns false if a count becomes
// negative, and the sets must then not be used. If onlyAdds is set, no entry is negative.
func (s *Sets) Merge(id uint32, entries []byte, onlyAdds bool) bool {
	switch p := s.places[id]; {
	case len(entries) == 0:
		return true
	case p.block == inTree:
		return s.mergeIntoTree(id, entries)
	case p.end == 0 && len(entries) <= mostPacked:
		s.pack(id, entries)
		return onlyAdds || !Entries(entries).HasNegative()
	}
	old := s.Get(id).leaf
	sum, ok := old.appendSum(s.sum[:0], entries)
	if cap(sum) <= mostPacked/blockShare {
		s.sum = sum
	}
	switch {
	case !ok:
		return false
	case len(sum) > mostPacked || len(old) > max(mostRewritten, rewriteRatio*len(entries)):
		return s.replace(id, 0, Entries(sum).All)
	}
	s.pack(id, sum)
	s.repackIfSparse()
	return true
}

// Fill gives an empty set its members, which come in rising order. It returns what Merge does.
func (s *Sets) Fill(id uint32, members iter.Seq2[[]byte, int64]) bool {
	return s.replace(id, mostPacked, members)
}

func (s *Sets) mergeIntoTree(id uint32, entries leaf) bool {
	number := s.places[id].start
	tree := &s.trees[number]
	for member, change := range Entries(entries).All {
		count := tree.Add(member, change)
		if count < 0 {
			return false
		}
		s.treeBytes += EntryBytes(member, count) - EntryBytes(member, count-change)
	}
	if tree.IsEmpty() {
		s.places[id], s.unused = place{}, append(s.unused, number)
	}
	return true
}

// replace gives new members to a set that is not a tree. It makes one if they take more than limit bytes.
func (s *Sets) replace(id uint32, limit int, members iter.Seq2[[]byte, int64]) bool {
	s.scratch = s.scratch[:0]
	size := 0
	for member, count := range members {
		if count < 0 {
			return false
		}
		size += EntryBytes(member, count)
		if size <= limit {
			s.scratch = appendEntry(s.scratch, member, count)
			continue
		}
		for member, count := range Entries(s.scratch).All {
			s.builder.Add(member, count)
		}
		s.scratch = s.scratch[:0]
		s.builder.Add(member, count)
	}
	s.pack(id, s.scratch)
	if size > limit {
		s.places[id], s.treeBytes = place{block: inTree, start: s.addTree(s.builder.Set())}, s.treeBytes+size
	}
	s.repackIfSparse()
	return true
}

func (s *Sets) addTree(tree Set) (number uint32) {
	last := len(s.unused) - 1
	if last < 0 {
		s.trees = append(s.trees, tree)
		return uint32(len(s.trees) - 1)
	}
	number, s.unused = s.unused[last], s.unused[:last]
	s.trees[number] = tree
	return number
}

// pack makes a copy of some entries the whole of a set that is not a tree.
func (s *Sets) pack(id uint32, entries []byte) {
	p := &s.places[id]
	had := int(p.end - p.start)
	s.packedBytes, s.deadBytes = s.packedBytes+len(entries)-had, s.deadBytes+had
	switch {
	case len(entries) == 0:
		*p = place{}
	case len(entries) <= had:
		p.end, s.deadBytes = p.start+uint32(copy(s.blocks[p.block][p.start:], entries)), s.deadBytes-len(entries)
	default:
		*p = s.store(entries)
	}
}

func (s *Sets) store(entries []byte) place {
	number := s.open
	if len(s.blocks) == 0 || len(s.blocks[number])+len(entries) > cap(s.blocks[number]) {
		number = len(s.blocks)
		size := max(leastBlock, min(s.packedBytes/blockShare, mostBlock))
		if len(entries) > size/blockShare { // it gets a block of its own, so that the open one is not wasted
			size = len(entries)
		} else {
			s.open = number
		}
		s.blocks, s.blockBytes = append(s.blocks, bigarray.Make[byte](0, size)), s.blockBytes+size
	}
	start := len(s.blocks[number])
	s.blocks[number] = append(s.blocks[number], entries...)
	return place{uint32(number), uint32(start), uint32(start + len(entries))}
}

// repackIfSparse frees the space of replaced entries, once that is half of all.
func (s *Sets) repackIfSparse() {
	if s.deadBytes <= s.packedBytes+len(s.places) {
		return
	}
	old := s.blocks
	s.blocks, s.open, s.blockBytes, s.deadBytes = nil, 0, 0, 0
	for id, p := range s.places {
		if p.end > 0 {
			s.places[id] = s.store(old[p.block][p.start:p.end])
		}
	}
}

// DropEmpty removes the empty sets, and numbers the others from 0 in the same order.
func (s *Sets) DropEmpty() {
	s.places = slices.Clone(slices.DeleteFunc(s.places, func(p place) bool { return p == place{} }))
	trees := s.trees
	s.trees, s.unused = nil, nil
	for id, p := range s.places {
		if p.block == inTree {
			s.places[id].start = s.addTree(trees[p.start])
		}
	}
}

// EntryBytes returns the size of all the sets' entries.
func (s *Sets) EntryBytes() int { return s.packedBytes + s.treeBytes }

// MemoryBytes returns about the memory that the sets take.
func (s *Sets) MemoryBytes() int {
	return bigarray.Bytes(s.places) + bigarray.Bytes(s.trees) + s.blockBytes + treeGrowth*s.treeBytes + cap(s.scratch) + cap(s.sum)
}
