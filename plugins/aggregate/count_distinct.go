package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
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
	var key []byte
	values, hasKeys := args[0], a.hasKeys()
	for i, g := range groups {
		switch {
		case values.IsNil(i):
		case hasKeys:
			key = values.EncodeKey(key[:0], i)
			a.insertKey(g, key)
		default:
			a.insert(g, wordOf(values, i), nil)
		}
	}
}

func (a *distinctCounter) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*distinctCounter)
	var entries []uint32
	for i, g := range groups {
		entries = b.entries(entries, sources[i])
		for _, entry := range entries {
			a.insert(g, b.members[entry].word, b.key(entry))
		}
	}
}

func (a *distinctCounter) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		out.AppendInt(int64(a.groups[g].length))
	}
}

func (a *distinctCounter) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, len(a.groups)+2*len(a.members)+len(a.keys))
	var entries []uint32
	for g := range a.groups {
		entries = a.entries(entries, uint32(g))
		dst = appendCount(dst, int64(len(entries)))
		for _, entry := range entries {
			dst = a.appendMember(dst, entry)
		}
	}
	return dst
}

func (a *distinctCounter) appendMember(dst []byte, entry uint32) []byte {
	switch word := a.members[entry].word; {
	case a.hasKeys():
		return append(dst, a.key(entry)...)
	case a.of.Layout() == tuple.FloatLayout:
		return binary.LittleEndian.AppendUint64(append(dst, 1), word)
	default:
		return binary.AppendVarint(append(dst, 1), int64(word))
	}
}

func (a *distinctCounter) Decode(src []byte, n int) ([]byte, error) {
	r := reader{src: src}
	args := []*tuple.Vector{tuple.NewVector(a.of)}
	owners := make([]uint32, 0, min(len(src), tuple.ChunkRows))
	for g, end := r.addGroups(a.Grow, len(a.groups), n); g < end; g++ {
		for left := r.length(); left > 0 && r.value(args[0]); left-- {
			owners = append(owners, uint32(g))
			if len(owners) == tuple.ChunkRows {
				a.Update(owners, args)
				owners = owners[:0]
				args[0].Reset()
			}
		}
	}
	if !r.failed {
		a.Update(owners, args)
	}
	return r.finish()
}
