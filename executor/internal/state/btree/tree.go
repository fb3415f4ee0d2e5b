// Package btree stores ordered multisets of byte strings in sorted runs, as B+ trees that never
// change. Counts have signs, so a tree can be a change to older ones, and a Set is the sum of
// several. Reading or merging a set takes little memory, however large it is.
package btree

// The stored form of a tree is its height, in one byte, and then its root. The other nodes are
// attachments of the run. A leaf is entries in rising order of member:
//
//	uvarint  the length of the member, then its bytes
//	varint   its count, which is not 0
//
// A branch is one entry for each child, in order:
//
//	uvarint  the length of a bound, then its bytes: no member of the child is less, and
//	         all those of earlier children are
//	varint   the sum of the child's counts
//	uvarint  the offset and then the length of the child

import (
	"encoding/binary"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/tuple"
)

// maxHeight is beyond any real tree, since a branch has at least two children.
const maxHeight = 64

// Tree is a multiset. It can be read for as long as its run and the bytes of its root can.
type Tree struct {
	root   []byte
	height int
	run    *sstable.Run
	nodes  []byte // in place of a run, for a tree in memory
}

// Decode returns the tree whose stored form is all of src. The run may be nil if it is one leaf.
func Decode(src []byte, run *sstable.Run) (Tree, error) {
	t := Tree{run: run}
	if len(src) == 0 || src[0] > maxHeight || src[0] > 0 && run == nil {
		return t, t.malformed()
	}
	t.root, t.height = src[1:], int(src[0])
	return t, nil
}

// InRun reports whether reading the tree needs its run.
func (t Tree) InRun() bool { return t.run != nil && t.height > 0 }

// MemoryBytes returns the memory that the tree refers to.
func (t Tree) MemoryBytes() int { return cap(t.root) + cap(t.nodes) }

// StartLeaf appends the stored form of an empty tree, which AppendEntry can then add to.
func StartLeaf(dst []byte) []byte { return append(dst, 0) }

// EntriesOfLeaf returns the entries in the stored form of a tree, if that is one leaf.
func EntriesOfLeaf(src []byte) (entries []byte, isLeaf bool) {
	if len(src) == 0 || src[0] != 0 {
		return nil, false
	}
	return src[1:], true
}

// AppendEntry adds a member to a leaf. It must be greater than those before it.
func AppendEntry(leaf, member []byte, count int64) []byte {
	return binary.AppendVarint(append(binary.AppendUvarint(leaf, uint64(len(member))), member...), count)
}

func (t *Tree) malformed() error {
	if t.run == nil {
		return tuple.ErrMalformed
	}
	return t.run.Damaged(tuple.ErrMalformed)
}

// entry is a member with its count, or in a branch a child with its bound and its total.
type entry struct {
	member []byte
	count  int64
	child  sstable.Attachment
}

// read takes an entry from the front of a node, and reports whether it was well formed.
func (e *entry) read(node []byte, height int) (rest []byte, ok bool) {
	if height == 0 && len(node) > 0 { // most lengths and counts take one byte
		if end := 1 + int(node[0]); end <= 0x80 && end < len(node) && node[end] < 0x80 {
			e.member, e.count = node[1:end:end], int64(node[end]>>1)^-int64(node[end]&1)
			return node[end+1:], true
		}
	}
	length, size := binary.Uvarint(node)
	if size <= 0 || length > uint64(len(node)-size) {
		return nil, false
	}
	end := size + int(length)
	e.member = node[size:end:end]
	e.count, size = binary.Varint(node[end:])
	if size <= 0 {
		return nil, false
	}
	rest = node[end+size:]
	if height == 0 {
		return rest, true
	}
	for _, field := range [...]*int64{&e.child.Offset, &e.child.Length} {
		x, size := binary.Uvarint(rest)
		if size <= 0 {
			return nil, false
		}
		*field, rest = int64(x), rest[size:]
	}
	return rest, true
}

func (e *entry) appendToBranch(branch []byte) []byte {
	branch = AppendEntry(branch, e.member, e.count)
	return binary.AppendUvarint(binary.AppendUvarint(branch, uint64(e.child.Offset)), uint64(e.child.Length))
}

// eachInRoot visits the entries of the root until visit returns false.
func (t *Tree) eachInRoot(visit func(member []byte, count int64) bool) error {
	var e entry
	for rest := t.root; len(rest) > 0; {
		var ok bool
		rest, ok = e.read(rest, t.height)
		if !ok {
			return t.malformed()
		}
		if !visit(e.member, e.count) {
			break
		}
	}
	return nil
}
