package expr

import (
	"slices"

	"tridentctl/plugins/tuple"
)

// branch is a node that runs only on the rows picked for it.
type branch struct {
	frame
	kernel kernel
}

func (b *builder) branch(n *node) *branch { return &branch{kernel: b.kernel(n)} }

// pick selects the rows on which "test is value, and not nil" is as wanted.
func (b *branch) pick(test *tuple.Vector, value int64, wanted bool) {
	picks, count := slices.Grow(b.picks[:0], len(test.Ints))[:len(test.Ints)], int64(0)
	nils, flip := test.Nils, bit(!wanted)
	for i, x := range test.Ints {
		is := bit(x == value)
		if i < len(nils) {
			is &^= bit(nils[i])
		}
		picks[count] = uint32(i)
		count += is ^ flip
	}
	b.picks = picks[:count]
}

func (b *branch) pickNils(values *tuple.Vector) {
	b.picks = b.picks[:0]
	for i, isNil := range values.Nils {
		if isNil {
			b.picks = append(b.picks, uint32(i))
		}
	}
}

func (b *branch) run(parent *frame) *tuple.Vector {
	if len(b.picks) == parent.n {
		return b.kernel(parent)
	}
	return b.kernel(b.enter(parent))
}

// merge runs two branches that share the frame's rows between them.
func (c *call) merge(f *frame, a, b *branch) *tuple.Vector {
	switch f.n {
	case len(a.picks):
		return a.kernel(f)
	case len(b.picks):
		return b.kernel(f)
	}
	c.begin(f)
	c.scatter(a.picks, a.run(f))
	c.scatter(b.picks, b.run(f))
	return c.out
}

func (c *call) scatter(rows []uint32, src *tuple.Vector) {
	ints, floats := c.out.Ints, c.out.Floats
	for j, x := range src.Ints {
		ints[rows[j]] = x
	}
	for j, x := range src.Floats {
		floats[rows[j]] = x
	}
	for j, x := range src.Decimals {
		c.out.Decimals[rows[j]] = x
	}
	if !c.scatterText(rows, src) {
		for j := range src.Spans {
			c.copyRow(int(rows[j]), src, j)
		}
	}
	for j, isNil := range src.Nils {
		if isNil {
			c.out.SetNil(int(rows[j]))
		}
	}
}

// buildConditional sends a nil condition to the second branch, as SQL's CASE does.
func buildConditional(b *builder, n *node) kernel {
	c, condition, yes, no := newCall(n), b.kernel(n.args[0]), b.branch(n.args[1]), b.branch(n.args[2])
	if hasIntsAtHand(n.args[1]) && hasIntsAtHand(n.args[2]) {
		return func(f *frame) *tuple.Vector {
			test := condition(f)
			c.begin(f)
			blend(c.out, test, yes.kernel(f), no.kernel(f))
			return c.out
		}
	}
	return func(f *frame) *tuple.Vector {
		test := condition(f)
		yes.pick(test, 1, true)
		no.pick(test, 1, false)
		return c.merge(f, yes, no)
	}
}

// hasIntsAtHand reports whether a node has an int for every row with no work, and so cannot fail.
func hasIntsAtHand(n *node) bool {
	if n.value != nil {
		return len(n.value.Ints) > 0
	}
	return n.form == formField && n.typ.Layout() == tuple.IntLayout
}

// blend gives each row of out the int of yes or of no, with no branch on the test.
func blend(out, test, yes, no *tuple.Vector) {
	n := len(out.Ints)
	picks, ints := out.Ints, no.Ints[:n]
	for i, x := range test.Ints[:n] {
		picks[i] = bit(x == 1)
	}
	for i, isNil := range test.Nils {
		picks[i] &^= bit(isNil)
	}
	if len(yes.Nils)+len(no.Nils) > 0 {
		out.Nils = append(out.Nils, make([]bool, n)...)
		nils := out.Nils
		for i, isNil := range yes.Nils {
			nils[i] = bit(isNil)&picks[i] != 0
		}
		for i, isNil := range no.Nils {
			nils[i] = bit(nils[i])|bit(isNil)&^picks[i] != 0
		}
		if !slices.Contains(nils, true) {
			out.Nils = nils[:0]
		}
	}
	for i, x := range yes.Ints[:n] {
		picks[i] = ints[i] ^ (x^ints[i])&-picks[i]
	}
}

func buildCoalesce(b *builder, n *node) kernel {
	c, first, second := newCall(n), b.kernel(n.args[0]), b.branch(n.args[1])
	return func(f *frame) *tuple.Vector {
		values := first(f)
		second.pickNils(values)
		if len(second.picks) == 0 {
			return values
		}
		c.begin(f)
		copy(c.out.Ints, values.Ints)
		copy(c.out.Floats, values.Floats)
		copy(c.out.Decimals, values.Decimals)
		for i := range values.Spans {
			if !values.Nils[i] {
				c.copyRow(i, values, i)
			}
		}
		c.scatter(second.picks, second.run(f))
		return c.out
	}
}

// buildLogical is three-valued: one decisive side settles the result even if the other is nil.
func buildLogical(b *builder, n *node) kernel {
	c, first, second := newCall(n), b.kernel(n.args[0]), b.branch(n.args[1])
	decisive := bit(n.name == "||")
	return func(f *frame) *tuple.Vector {
		left := first(f)
		second.pick(left, decisive, false)
		if len(second.picks) == 0 {
			return left
		}
		right := second.run(f)
		c.begin(f)
		copy(c.out.Ints, left.Ints)
		c.scatter(second.picks, right)
		if len(left.Nils) > 0 {
			for j, i := range second.picks {
				if left.Nils[i] && right.Ints[j] != decisive {
					c.out.SetNil(int(i))
				}
			}
		}
		return c.out
	}
}

// scatterText copies all of a vector of text, unless that would pass the limit. It reports whether it did.
func (c *call) scatterText(rows []uint32, src *tuple.Vector) bool {
	if src.Type.Layout() != tuple.TextLayout {
		return false
	}
	size := len(c.out.Bytes)
	for _, s := range src.Spans {
		size += s.Len()
	}
	if size > maxVectorBytes {
		return false
	}
	out := c.out.Bytes
	for j, s := range src.Spans {
		c.out.Spans[rows[j]] = span(len(out), len(out)+s.Len())
		out = append(out, src.Bytes[s.Start:s.End]...)
	}
	c.out.Bytes = out
	return true
}
