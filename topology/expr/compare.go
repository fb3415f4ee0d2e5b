package expr

import (
	"bytes"
	"encoding/binary"
	"errors"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr/internal/jsontext"
)

var errNoOrder = errors.New("only two numbers or two strings have an order")

// outcomes is a comparison operator: its result, 0 or 1, for less, equal and greater.
type outcomes [3]int64

func orderOverloads() []overload {
	var all []overload
	for name, want := range map[string]outcomes{"<": {1, 0, 0}, "<=": {1, 1, 0}, ">": {0, 0, 1}, ">=": {0, 1, 1}} {
		for _, t := range (types{tuple.Int, tuple.Float, tuple.String, tuple.Time, duration, anyDecimal}) {
			all = append(all, define(name, want.compare, tuple.Bool, t, t))
		}
		all = append(all, define(name, want.compare, tuple.Bool, tuple.Bytes, tuple.Bytes))
		// These keep every digit of a 64-bit number, which a float would not.
		for _, pair := range []types{{tuple.JSON, tuple.JSON}, {tuple.JSON, tuple.Int}, {tuple.Int, tuple.JSON}} {
			all = append(all, prepared(name, want.prepareJSON, tuple.Bool, pair...))
		}
	}
	return all
}

func (want outcomes) compare(c *call) {
	a, b := c.args[0], c.args[1]
	switch constant := c.node.args[1].value != nil; a.Type.Layout() {
	case tuple.DecimalLayout:
		want.compareDecimals(c)
	case tuple.TextLayout:
		for i := range c.out.Ints {
			c.out.Ints[i] = want[1+bytes.Compare(a.Text(i), b.Text(i))]
		}
	case tuple.FloatLayout:
		compareNumbers(want, c.out.Ints, a.Floats, b.Floats, constant)
	default:
		compareNumbers(want, c.out.Ints, a.Ints, b.Ints, constant)
	}
}

func compareNumbers[T int64 | float64](want outcomes, out []int64, a, b []T, constant bool) {
	out, b = out[:len(a)], b[:len(a)]
	if constant && len(b) > 0 {
		y := b[0]
		for i, x := range a {
			out[i] = want[bit(x >= y)+bit(x > y)]
		}
		return
	}
	for i, x := range a {
		out[i] = want[bit(x >= b[i])+bit(x > b[i])]
	}
}

func (want outcomes) prepareJSON(ch *checker, n *node) func(*call) {
	if !ch.convertAll(n.args, tuple.JSON) {
		return nil
	}
	return func(c *call) {
		for i := range c.rows {
			if order, ok := jsontext.Order(c.args[0].Text(i), c.args[1].Text(i)); ok {
				c.out.Ints[i] = want[1+order]
			} else {
				c.fail(i, errNoOrder)
			}
		}
	}
}

// equal is == or !=, under which nil equals nil and nothing else.
//
//go:noinline
func equal(negate bool) func(*call) {
	return func(c *call) {
		a, b, out := c.args[0], c.args[1], c.out.Ints
		switch left, right := c.node.args[0], c.node.args[1]; {
		case a.Type == tuple.String && right.constant():
			equalsText(out, a, right.value.Text(0))
		case a.Type == tuple.String && left.constant():
			equalsText(out, b, left.value.Text(0))
		case len(a.Spans) > 0:
			for i := range out {
				out[i] = bit(sameValue(a, i, b, i))
			}
		default:
			outcomes{0, 1, 0}.compare(c)
		}
		if len(a.Nils)+len(b.Nils) > 0 {
			for i := range out {
				aNil, bNil := bit(a.IsNil(i)), bit(b.IsNil(i))
				out[i] = out[i]&^(aNil|bNil) | aNil&bNil
			}
		}
		if negate {
			for i := range out {
				out[i] ^= 1
			}
		}
	}
}

// equalsText compares the length and first eight bytes without a branch, which
// the processor could not predict.
func equalsText(out []int64, v *tuple.Vector, text []byte) {
	var padded [8]byte
	mask := uint64(1)<<(8*copy(padded[:], text)) - 1
	head, size, data := binary.LittleEndian.Uint64(padded[:]), uint32(len(text)), v.Bytes
	out = out[:len(v.Spans)]
	for i, s := range v.Spans {
		if start := int(s.Start); start+8 <= len(data) {
			difference := (binary.LittleEndian.Uint64(data[start:start+8])^head)&mask | uint64((s.End-s.Start)^size)
			out[i] = bit(difference == 0)
		} else {
			out[i] = bit(bytes.Equal(v.Text(i), text))
		}
	}
	if len(text) > 8 {
		for i, candidate := range out {
			out[i] = bit(candidate != 0 && bytes.Equal(v.Text(i), text))
		}
	}
}

// sameValue is == for two values of one type.
func sameValue(a *tuple.Vector, i int, b *tuple.Vector, j int) bool {
	switch {
	case a.IsNil(i) || b.IsNil(j):
		return a.IsNil(i) && b.IsNil(j)
	case a.Type == tuple.JSON:
		return jsontext.Equal(a.Text(i), b.Text(j))
	case !a.Type.IsList():
		return tuple.Compare(a, i, b, j) == 0
	}
	x, y := a.Spans[i], b.Spans[j]
	same := x.Len() == y.Len()
	for k := 0; same && k < x.Len(); k++ {
		same = sameValue(a.Elems, int(x.Start)+k, b.Elems, int(y.Start)+k)
	}
	return same
}

// extreme is min or max of its arguments.
func extreme(sign int) func(*call) {
	return func(c *call) {
		for i := range c.rows {
			best := c.args[0]
			for _, arg := range c.args[1:] {
				if tuple.Compare(arg, i, best, i) == sign {
					best = arg
				}
			}
			c.copyRow(i, best, i)
		}
	}
}
