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
	var members [insertStride]member
	isFloat := values.Type.Layout() == tuple.FloatLayout
	for start := 0; start < len(groups); start += insertStride {
		n := 0
		for i := start; i < min(start+insertStride, len(groups)); i++ {
			if isFloat {
				members[n] = member{wordOf(values, i), groups[i]}
			} else {
				members[n] = member{uint64(values.Ints[i]), groups[i]}
			}
			n += oneIf(!values.IsNil(i))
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
	entries := make([]uint32, 0, 2*walkStride)
	for start := 0; start < len(groups); start += walkStride {
		end := min(start+walkStride, len(groups))
		entries = b.entriesOfEach(entries, sources[start:end])
		a.mergeEntries(groups[start:end], b, sources[start:end], entries)
	}
}

// mergeEntries is Merge, given the entries of all the sources.
func (a *distinctCounter) mergeEntries(groups []uint32, b *distinctCounter, sources, entries []uint32) {
	var members [insertStride]member
	next, left := 0, uint32(0) // the next source, and the entries that remain of the one before it
	for entries := range slices.Chunk(entries, insertStride) {
		for i, entry := range entries {
			members[i].word = b.members[entry].word
		}
		for i := range entries {
			for ; left == 0; next++ {
				left = b.groups[sources[next]].length
			}
			members[i].group, left = groups[next-1], left-1
		}
		if !a.hasKeys() {
			a.insertWords(members[:len(entries)])
			continue
		}
		for i, entry := range entries {
			a.insert(members[i].group, members[i].word, b.key(entry))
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
		dst = a.appendMembers(appendCount(dst, int64(len(entries))), entries)
	}
	return dst
}

func (a *distinctCounter) appendMembers(dst []byte, entries []uint32) []byte {
	layout := a.of.Layout()
	for _, entry := range entries {
		switch word := a.members[entry].word; layout {
		case tuple.IntLayout:
			dst = binary.AppendVarint(append(dst, 1), int64(word))
		case tuple.FloatLayout:
			dst = binary.LittleEndian.AppendUint64(append(dst, 1), word)
		default:
			dst = append(dst, a.key(entry)...)
		}
	}
	return dst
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
