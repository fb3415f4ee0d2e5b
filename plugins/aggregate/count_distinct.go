package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/internal/varint"
	"tridentctl/plugins/tuple"
)

var countDistinctType = checked(plugins.AggregateType{
	Name:  "count_distinct",
	Usage: "count_distinct(x)",
	Doc:   "The exact number of different values of x. It keeps every one.",
	Bind: func(args []plugins.Argument) (plugins.Aggregate, error) {
		t := args[0].Type
		return plugins.Aggregate{Result: tuple.Int, Updating: updating.CountDistinct, New: func() plugins.Accumulator {
			return &distinctCounter{of: t}
		}}, nil
	},
}, anyValue)

type distinctCounter struct {
	sets
	of tuple.Type
}

// hasKeys reports whether the values are too large for a word.
func (a *distinctCounter) hasKeys() bool {
	return a.of.Layout() != tuple.IntLayout && a.of.Layout() != tuple.FloatLayout
}

func (a *distinctCounter) insertKey(g uint32, key []byte) {
	a.insert(g, xxh3.HashSeed(key, tableSeed), key)
}

func (a *distinctCounter) Update(groups []uint32, args []*tuple.Vector) {
	values := args[0]
	if a.hasKeys() {
		var key []byte
		for i, g := range groups {
			if !values.IsNil(i) {
				key = values.EncodeKey(key[:0], i)
				a.insertKey(g, key)
			}
		}
		return
	}
	var members [insertStride]hashtable.Pair
	isFloat := values.Type.Layout() == tuple.FloatLayout
	for start := 0; start < len(groups); start += insertStride {
		part := groups[start:min(start+insertStride, len(groups))]
		if isFloat {
			for i, g := range part {
				members[i] = memberOf(g, wordOf(values, start+i))
			}
		} else {
			for i, x := range values.Ints[start:][:len(part)] {
				members[i] = memberOf(part[i], uint64(x))
			}
		}
		n := len(part)
		if len(values.Nils) > 0 {
			n = 0
			for i, isNil := range values.Nils[start:][:len(part)] {
				members[n] = members[i]
				n += oneIf(!isNil)
			}
		}
		a.insertWords(members[:n])
	}
}

// oneIf compiles to no branch.
func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (a *distinctCounter) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*distinctCounter)
	var members [insertStride]hashtable.Pair
	b.eachEntries(sources[:len(groups)], func(entries, places []uint32) {
		if a.hasKeys() {
			for i, entry := range entries {
				a.insert(groups[places[i]], b.word(entry), b.key(entry))
			}
			return
		}
		for start := 0; start < len(entries); start += insertStride {
			part := entries[start:min(start+insertStride, len(entries))]
			for i, entry := range part {
				members[i] = memberOf(groups[places[start+i]], b.word(entry))
			}
			a.insertWords(members[:len(part)])
		}
	})
}

func (a *distinctCounter) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		out.AppendInt(int64(a.groups[g].length))
	}
}

func (a *distinctCounter) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, len(a.groups)+4*a.members.Len()+len(a.keys))
	next := 0 // the first group that has not been written
	a.eachEntries(tuple.Sequence(len(a.groups)), func(entries, _ []uint32) {
		for _, group := range a.groups[next:min(next+walkStride, len(a.groups))] {
			dst = a.appendMembers(appendCount(dst, int64(group.length)), entries[:group.length])
			entries = entries[group.length:]
		}
		next += walkStride
	})
	return dst
}

func (a *distinctCounter) appendMembers(dst []byte, entries []uint32) []byte {
	layout := a.of.Layout()
	for _, entry := range entries {
		switch word := a.word(entry); layout {
		case tuple.IntLayout:
			dst = varint.Append(append(dst, 1), int64(word))
		case tuple.FloatLayout:
			dst = binary.LittleEndian.AppendUint64(append(dst, 1), word)
		default:
			dst = append(dst, a.key(entry)...)
		}
	}
	return dst
}

func (a *distinctCounter) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	args := []*tuple.Vector{tuple.NewVector(a.of)}
	owners := make([]uint32, 0, min(len(src), tuple.ChunkRows))
	for g, end := addGroups(r, a.Grow, len(a.groups), n); g < end; g++ {
		for left := r.Length(); left > 0 && readValue(r, args[0]); left-- {
			owners = append(owners, uint32(g))
			if len(owners) == tuple.ChunkRows {
				a.Update(owners, args)
				owners = owners[:0]
				args[0].Reset()
			}
		}
	}
	if r.Err == nil {
		a.Update(owners, args)
	}
	return r.Rest, r.Err
}
