package aggregate

import (
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var collectType = checked(plugins.AggregateType{
	Name:  "collect",
	Usage: "collect(x)",
	Doc:   "A list of every x that is not nil, in a partition's input order.",
	Bind: func(args []plugins.Argument) (plugins.Aggregate, error) {
		t := args[0].Type
		return plugins.Aggregate{Result: tuple.ListOf(t), Reducer: true, New: func() plugins.Accumulator {
			return &collector{values: emptyVector(t)}
		}}, nil
	},
}, anyValue)

type collector struct {
	chains
	values   tuple.Vector // one for each entry
	rows     []uint32     // scratch for Update and Merge
	deferred []deferredList
}

func (a *collector) Reset() {
	a.reset()
	a.values.Reset()
}

func (a *collector) Update(groups []uint32, args []*tuple.Vector) {
	a.rows = a.rows[:0]
	for i, g := range groups {
		if !args[0].IsNil(i) {
			a.link(g)
			a.rows = append(a.rows, uint32(i))
		}
	}
	a.values.AppendRows(args[0], a.rows)
}

func (a *collector) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	for i, g := range groups {
		a.appendGroup(g, later.(*collector), sources[i])
	}
}

func (a *collector) appendGroup(g uint32, from *collector, source uint32) {
	a.rows = from.entries(a.rows, source)
	a.values.AppendRows(&from.values, a.rows)
	for range a.rows {
		a.link(g)
	}
}

func (a *collector) Result(out *tuple.Vector, groups []uint32) {
	var entries []uint32
	for _, g := range groups {
		entries = a.entries(entries, g)
		start := out.Elems.Len()
		out.Elems.AppendRows(&a.values, entries)
		out.AppendList(start)
	}
}

func (a *collector) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, len(a.groups)+2*len(a.previous)+len(a.values.Bytes))
	var entries []uint32
	for g := range a.groups {
		entries = a.entries(entries, uint32(g))
		dst = appendCount(dst, int64(len(entries)))
		for _, entry := range entries {
			dst = a.values.EncodeValue(dst, int(entry))
		}
	}
	return dst
}

func (a *collector) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.groups), n); g < end; g++ {
		for left := r.Length(); left > 0 && readValue(r, &a.values); left-- {
			a.link(uint32(g))
		}
	}
	return r.Rest, r.Err
}
