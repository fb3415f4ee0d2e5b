package aggregate

import (
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Latest returns a reducer of one argument that is like last, except that a nil
// overwrites too. Merging a group that saw no tuple changes nothing.
func Latest(t tuple.Type) plugins.Aggregate {
	return plugins.Aggregate{Result: t, Reducer: true, New: func() plugins.Accumulator {
		return &latest{kept: newCells(t)}
	}}
}

type latest struct {
	kept    cells
	written []bool
}

func (a *latest) Grow(n int) {
	a.kept.grow(n)
	a.written = grow(a.written, n)
}

func (a *latest) Reset() {
	a.kept.reset()
	a.written = a.written[:0]
}

func (a *latest) set(groups []uint32, values *tuple.Vector, rows []uint32) {
	a.kept.setEach(groups, values, rows)
	fillCells(a.written, groups, true)
}

func (a *latest) Update(groups []uint32, args []*tuple.Vector) {
	a.set(groups, args[0], tuple.Sequence(len(groups)))
}

func (a *latest) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b, start := later.(*latest), 0
	written := b.written
	for i, source := range sources[:len(groups)] {
		if !written[source] {
			a.set(groups[start:i], &b.kept.vector, sources[start:])
			start = i + 1
		}
	}
	a.set(groups[start:], &b.kept.vector, sources[start:])
}

func (a *latest) Result(out *tuple.Vector, groups []uint32) { out.AppendRows(&a.kept.vector, groups) }

func (a *latest) Encode(dst []byte) []byte {
	dst = slices.Grow(dst, a.kept.storedSize())
	if !slices.Contains(a.kept.vector.Nils, true) { // so every group is written
		return a.kept.vector.Encode(dst)
	}
	for g, written := range a.written {
		dst = a.kept.vector.EncodeValue(dst, g)
		switch {
		case !written:
			dst = append(dst, 0)
		case a.kept.vector.IsNil(g):
			dst = append(dst, 1)
		}
	}
	return dst
}

func (a *latest) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for ; n > 0 && a.kept.read(r); n-- {
		a.written = append(a.written, !a.kept.vector.IsNil(len(a.written)) || r.Flag())
	}
	return r.Rest, r.Err
}
