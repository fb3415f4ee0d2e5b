// Package updating holds the forms of the built-in aggregates that take withdrawals.
// Each is exact, so that its result depends on the current rows alone, and not on the
// rows that came and went. The last argument of each Update is the weights.
package updating

import (
	"encoding/binary"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// groups is the running values of an accumulator, with the methods that are the same for all.
type groups[T any] []T

func (g *groups[T]) Grow(n int) {
	if had := len(*g); n > had {
		*g = slices.Grow(*g, n-had)[:n]
		clear((*g)[had:])
	}
}

func (g *groups[T]) Reset() {
	clear(*g)
	*g = (*g)[:0]
}

// decode adds n groups, of at least a byte each, and has read fill each from the start of src.
func (g *groups[T]) decode(src []byte, n int, read func(*T, []byte) ([]byte, error)) (_ []byte, err error) {
	if n < 0 || n > len(src) {
		return nil, tuple.ErrMalformed
	}
	had := len(*g)
	g.Grow(had + n)
	for i := had; i < had+n && err == nil; i++ {
		src, err = read(&(*g)[i], src)
	}
	return src, err
}

func readVarint(x *int64, src []byte) ([]byte, error) {
	value, size := binary.Varint(src)
	if size <= 0 {
		return nil, tuple.ErrMalformed
	}
	*x = value
	return src[size:], nil
}

// Count returns the accumulator of count() and count(x).
func Count() plugins.Accumulator { return new(counter) }

type counter struct{ groups[int64] }

func (a *counter) Update(groups []uint32, args []*tuple.Vector) {
	weights := args[len(args)-1].Ints
	for i, g := range groups {
		if !args[0].IsNil(i) {
			a.groups[g] += weights[i]
		}
	}
}

func (a *counter) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	added := later.(*counter).groups
	for i, g := range groups {
		a.groups[g] += added[sources[i]]
	}
}

func (a *counter) Result(out *tuple.Vector, groups []uint32) {
	out.AppendRows(&tuple.Vector{Type: tuple.Int, Ints: a.groups}, groups)
}

func (a *counter) Encode(dst []byte) []byte {
	for _, count := range a.groups {
		dst = binary.AppendVarint(dst, count)
	}
	return dst
}

func (a *counter) Decode(src []byte, n int) ([]byte, error) { return a.decode(src, n, readVarint) }
