package large

// In a part, the groups have the aggregate's own form. In a block of a run, that form has the
// large groups as empty, and is followed by their trees:
//
//	uvarint  the number of trees
//	for each:
//	  uvarint  its group's place in the block
//	  uvarint  the number of its members
//	  uvarint  the length of the tree, then the tree

import (
	"bytes"
	"encoding/binary"
	"sync/atomic"

	"tridentctl/executor/internal/state/btree"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/internal/wire"
	"tridentctl/plugins"
)

// Threshold is the number of members from which a table's groups are stored as trees. It starts
// high, since writing a tree takes a sort. It may be used from any goroutine.
type Threshold struct{ isLow atomic.Bool }

// Lower is for a table that does not fit in memory. A batch loads those of its groups that are no
// trees from every run, and many of middling size could come to all of the table.
func (t *Threshold) Lower() { t.isLow.Store(true) }

func (t *Threshold) members() int {
	const high, low = 2048, 32
	if t.isLow.Load() {
		return low
	}
	return high
}

// Encode implements plugins.Accumulator. It loads any trees, and panics if a file cannot be read.
func (a *Accumulator) Encode(dst []byte) []byte {
	if !a.HasTrees() {
		return a.holder.Encode(dst)
	}
	whole, err := a.whole()
	if err != nil {
		panic(err)
	}
	return whole.Encode(dst)
}

// Decode implements plugins.Accumulator.
func (a *Accumulator) Decode(src []byte, n int) ([]byte, error) {
	a.groups += n
	return a.holder.Decode(src, n)
}

// AppendToBlock appends the groups of any accumulator, in the form that they have in a run.
func AppendToBlock(dst []byte, of plugins.Accumulator, out *sstable.Writer) ([]byte, error) {
	a, can := of.(*Accumulator)
	if !can {
		return of.Encode(dst), nil
	}
	var trees []byte
	count, small := 0, a.holder
	for group := range uint32(a.groups) {
		if !a.isLarge(group) {
			continue
		}
		tree, members, err := a.writeTree(group, out)
		if err != nil {
			return nil, err
		}
		for _, n := range []int{int(group), members, len(tree)} {
			trees = binary.AppendUvarint(trees, uint64(n))
		}
		trees, count = append(trees, tree...), count+1
	}
	if count > 0 {
		small = a.without(a.isLarge)
	}
	return append(binary.AppendUvarint(small.Encode(dst), uint64(count)), trees...), nil
}

func (a *Accumulator) isLarge(group uint32) bool {
	return a.values[group] != nil || a.Size(group) >= a.threshold.members()
}

func (a *Accumulator) writeTree(group uint32, out *sstable.Writer) (tree []byte, members int, err error) {
	w := btree.Writer{SmallRoots: true}
	w.Start(out)
	add := func(member []byte, count int64) bool {
		members++
		return w.Add(member, count)
	}
	if v := a.values[group]; v == nil {
		a.EachMember(group, add)
	} else if err := v.each(v.trees, add); err != nil {
		return nil, 0, err
	}
	tree, err = w.Finish(nil)
	return tree, members, err
}

// ReadFromBlock adds to any accumulator n groups that AppendToBlock wrote to a run.
func ReadFromBlock(in *wire.Reader, into plugins.Accumulator, n int, run *sstable.Run) {
	in.Decode(into, n)
	a, can := into.(*Accumulator)
	if !can {
		return
	}
	for range in.Length() {
		group, members, length := uint32(a.groups-n)+in.Index(n), in.Uvarint(), in.Length()
		if length == 0 { // the members cancelled out, or the reader has failed
			continue
		}
		tree, err := btree.Decode(bytes.Clone(in.Rest[:length]), run)
		if !in.Require(err == nil) {
			return
		}
		in.Rest = in.Rest[length:]
		run.KeepAttachments()
		a.valueOf(group).addValue(&value{trees: btree.Set{tree}, counted: 1, distinct: int64(members)})
	}
}
