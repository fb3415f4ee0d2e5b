// Package large lets the value of one key be larger than memory. It is for the aggregates that keep
// their members, such as count_distinct. In a run, a value with many members is a tree of package
// btree. Reading the key gives only the trees' roots, and a change adds a tree in memory to those.
package large

import (
	"tridentctl/plugins"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

type holder interface {
	plugins.Accumulator
	plugins.Sizer
	multiset.Holder
}

// Accumulator is one whose groups may be trees. Update must not be given such a group.
type Accumulator struct {
	holder    // has the other groups
	newHolder func() holder
	threshold *Threshold
	groups    int
	// values has the groups that are trees. Whatever the holder has for those is void.
	values map[uint32]*value
}

// Allow returns an aggregate with accumulators of this package, and whether it can have them.
func Allow(aggregate plugins.Aggregate, threshold *Threshold) (_ plugins.Aggregate, keepsMembers bool) {
	create := aggregate.New
	_, keepsMembers = create().(holder)
	newHolder := func() holder { return create().(holder) }
	aggregate.New = func() plugins.Accumulator {
		return &Accumulator{holder: newHolder(), newHolder: newHolder, threshold: threshold}
	}
	return aggregate, keepsMembers
}

// Grow implements plugins.Accumulator.
func (a *Accumulator) Grow(n int) {
	a.holder.Grow(n)
	a.groups = max(a.groups, n)
}

// Reset implements plugins.Accumulator.
func (a *Accumulator) Reset() {
	a.holder.Reset()
	a.groups, a.values = 0, nil
}

// MemoryBytes implements plugins.Sizer.
func (a *Accumulator) MemoryBytes() int {
	size := a.holder.MemoryBytes()
	for _, v := range a.values {
		size += v.memoryBytes()
	}
	return size
}

// HasTrees reports whether any group is a tree, and so may keep files open.
func (a *Accumulator) HasTrees() bool { return len(a.values) > 0 }

// Merge implements plugins.Accumulator. It reads no file.
func (a *Accumulator) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b, start := later.(*Accumulator), 0
	for i := 0; i < len(groups) && (a.HasTrees() || b.HasTrees()); i++ {
		added := b.values[sources[i]]
		if added == nil && a.values[groups[i]] == nil {
			continue
		}
		a.holder.Merge(groups[start:i], b.holder, sources[start:i])
		start = i + 1
		if v := a.valueOf(groups[i]); added != nil {
			v.addValue(added)
		} else {
			v.addGroup(b.holder, sources[i])
		}
	}
	a.holder.Merge(groups[start:], b.holder, sources[start:])
}

// valueOf makes a group a tree, unless it is one.
func (a *Accumulator) valueOf(group uint32) *value {
	if a.values == nil {
		a.values = map[uint32]*value{}
	}
	if a.values[group] == nil {
		a.values[group] = &value{summary: a.Summary()}
		a.values[group].addGroup(a.holder, group)
	}
	return a.values[group]
}

// Result implements plugins.Accumulator. It panics if a file cannot be read, so prefer the function Result.
func (a *Accumulator) Result(out *tuple.Vector, groups []uint32) {
	if err := Result(a, out, groups); err != nil {
		panic(err)
	}
}

// Result is that of any accumulator, and reports a failure to read a file.
func Result(of plugins.Accumulator, out *tuple.Vector, groups []uint32) error {
	a, can := of.(*Accumulator)
	if !can {
		of.Result(out, groups)
		return nil
	}
	start := 0
	for i := 0; i < len(groups) && a.HasTrees(); i++ {
		if v := a.values[groups[i]]; v != nil {
			a.holder.Result(out, groups[start:i])
			start = i + 1
			if err := v.result(out, a.newHolder); err != nil {
				return err
			}
		}
	}
	a.holder.Result(out, groups[start:])
	return nil
}

// Load reads the trees of any accumulator into memory.
func Load(of plugins.Accumulator) (err error) {
	a, can := of.(*Accumulator)
	if !can || !a.HasTrees() {
		return nil
	}
	whole, err := a.whole()
	if err == nil {
		a.holder, a.values = whole, nil
	}
	return err
}

// whole returns a holder that has the members of every group.
func (a *Accumulator) whole() (holder, error) {
	whole := a.without(func(group uint32) bool { return a.values[group] != nil })
	for group, v := range a.values {
		if err := v.load(whole, group); err != nil {
			return nil, err
		}
	}
	return whole, nil
}

// without returns a copy of the holder in which some groups are empty.
func (a *Accumulator) without(isLeftOut func(group uint32) bool) holder {
	var kept []uint32
	for group := range uint32(a.groups) {
		if !isLeftOut(group) {
			kept = append(kept, group)
		}
	}
	h := a.newHolder()
	h.Grow(a.groups)
	h.Merge(kept, a.holder, kept)
	return h
}
