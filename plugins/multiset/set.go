// Package multiset holds ordered multisets of byte strings, and encodes values and
// rows as byte strings that sort as they do. It is what lets `min`, `top` and joins
// take a withdrawal at a cost that does not depend on how many rows they hold.
package multiset

import (
	"bytes"
	"slices"

	"tridentctl/plugins/internal/bigarray"
)

// A leaf is split above leafBytes, and a branch above branchChildren.
const (
	leafBytes      = 256
	branchChildren = 64
)

// Set is an ordered multiset. A count may be negative, so a set can also be the
// change that a batch makes to another. The zero value is empty.
//
// It is a B+ tree whose branches know the total count below each child. Most sets
// are small, and are then one leaf in one allocation.
type Set struct {
	leaf   leaf
	branch *branch // if set, the leaf is unused
}

type branch struct {
	children []child // none is empty
}

type child struct {
	Set
	from  []byte // no member is less; unused in a branch's first child
	total int64
}

// IsEmpty reports whether every count is zero.
func (s *Set) IsEmpty() bool { return s.branch == nil && len(s.leaf) == 0 }

// Total returns the sum of the counts.
func (s *Set) Total() (total int64) {
	if s.branch == nil {
		return s.leaf.total()
	}
	for i := range s.branch.children {
		total += s.branch.children[i].total
	}
	return total
}

// Count returns a member's count.
func (s *Set) Count(member []byte) int64 {
	for s.branch != nil {
		s = &s.branch.children[s.branch.find(member)].Set
	}
	_, _, count := s.leaf.find(member)
	return count
}

// Counter gives the counts of members that are asked for in rising order. It passes over a set
// that is one large leaf only once.
type Counter struct{ rest Set }

// NewCounter returns a counter that lasts until the set next changes.
func (s *Set) NewCounter() Counter { return Counter{*s} }

// Count returns a member's count.
func (c *Counter) Count(member []byte) int64 {
	if c.rest.branch != nil {
		return c.rest.Count(member)
	}
	_, end, count := c.rest.leaf.find(member)
	c.rest.leaf = c.rest.leaf[end:]
	return count
}

// Add changes a member's count by n, and returns the new count. It copies the member.
func (s *Set) Add(member []byte, n int64) int64 {
	count := s.add(member, n)
	if s.isOverfull() {
		total := s.Total()
		right := s.split()
		*s = Set{branch: &branch{[]child{{Set: *s, total: total - right.total}, right}}}
	}
	for s.branch != nil && len(s.branch.children) == 1 {
		*s = s.branch.children[0].Set
	}
	return count
}

func (s *Set) add(member []byte, n int64) int64 {
	b := s.branch
	if b == nil {
		return s.leaf.add(member, n)
	}
	i := b.find(member)
	c := &b.children[i]
	count := c.add(member, n)
	c.total += n
	switch {
	case c.IsEmpty():
		// Nodes are freed when empty and never merged, which keeps withdrawals simple.
		if b.children = slices.Delete(b.children, i, i+1); len(b.children) == 0 {
			s.branch = nil
		}
	case c.isOverfull():
		right := c.split()
		c.total -= right.total
		b.children = slices.Insert(b.children, i+1, right)
	}
	return count
}

// find returns the child in which a member belongs.
func (b *branch) find(member []byte) int {
	low, high := 1, len(b.children)
	for low < high {
		if middle := (low + high) / 2; bytes.Compare(b.children[middle].from, member) <= 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low - 1
}

func (s *Set) isOverfull() bool {
	if s.branch != nil {
		return len(s.branch.children) > branchChildren
	}
	return len(s.leaf) > leafBytes && s.leaf.hasSeveral()
}

// split moves the greater half of an overfull node to a new one.
func (s *Set) split() (right child) {
	if s.branch == nil {
		right.leaf = s.leaf.split()
		first, _, _ := right.leaf.entryAt(0)
		right.from = bytes.Clone(first)
	} else {
		children := s.branch.children
		half := len(children) / 2
		right.branch, right.from = &branch{slices.Clone(children[half:])}, children[half].from
		s.branch.children = slices.Delete(children, half, len(children))
	}
	right.total = right.Total()
	return right
}

// Merge adds every count of another set.
func (s *Set) Merge(other *Set) {
	if s.IsEmpty() {
		*s = other.clone()
		return
	}
	for member, count := range other.All {
		s.Add(member, count)
	}
}

func (s *Set) clone() Set {
	if s.branch == nil {
		return Set{leaf: bytes.Clone(s.leaf)}
	}
	children := slices.Clone(s.branch.children)
	for i := range children {
		children[i].Set = children[i].clone()
	}
	return Set{branch: &branch{children}}
}

// All yields each member whose count is not zero, in rising order. The members are
// lent until the set next changes.
func (s *Set) All(yield func(member []byte, count int64) bool) { s.walk(yield) }

func (s *Set) walk(yield func([]byte, int64) bool) bool {
	if s.branch == nil {
		for member, count := range Entries(s.leaf).All {
			if !yield(member, count) {
				return false
			}
		}
		return true
	}
	for i := range s.branch.children {
		if !s.branch.children[i].walk(yield) {
			return false
		}
	}
	return true
}

// At returns the member at a place, counting from 0 and counting repeats, or nil if
// there is none. No count may be negative. The member is lent until the set next changes.
func (s *Set) At(place int64) []byte {
	for s.branch != nil {
		children := s.branch.children
		for len(children) > 1 && place >= children[0].total {
			place, children = place-children[0].total, children[1:]
		}
		s = &children[0].Set
	}
	for member, count := range Entries(s.leaf).All {
		if place -= count; place < 0 {
			return member
		}
	}
	return nil
}

// MemoryBytes returns about the memory that the set refers to.
func (s *Set) MemoryBytes() int {
	if s.branch == nil {
		return cap(s.leaf)
	}
	size := bigarray.Bytes(s.branch.children)
	for i := range s.branch.children {
		size += s.branch.children[i].MemoryBytes() + cap(s.branch.children[i].from)
	}
	return size
}
