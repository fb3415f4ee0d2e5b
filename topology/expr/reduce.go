package expr

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"tridentctl/plugins/tuple"
)

// reduce settles the type of #acc by checking the body again with the type it gave.
func (c *checker) reduce(n *node, tree ast.Node, rest []ast.Node) *node {
	initial, ok := c.checkAll(rest...)
	if !ok {
		return nil
	}
	typ := n.declares[0].typ
	if len(initial) > 0 {
		typ = initial[0].typ
	}
	for range 3 {
		variables := append(slices.Clip(n.declares), newVariable("#acc", typ))
		body := c.checkWith(tree, variables...)
		if body == nil {
			return nil
		}
		if body.typ == typ {
			if !c.convertAll(initial, typ) {
				return nil
			}
			n.typ, n.declares, n.build = typ, variables, buildReduce
			n.args = append(append(n.args, body), initial...)
			return n
		}
		if !convertible(typ, body.typ) {
			break
		}
		typ = body.typ
	}
	c.errorf(n.at, "each step of reduce must give the type of #acc, which is %s", describe(typ))
	return nil
}

// buildReduce takes one step at a time, on every row whose list is that long.
func buildReduce(b *builder, n *node) kernel {
	c, each, total := newCall(n), b.elements(n), b.declare(n.declares[2])
	list, body, totals := b.kernel(n.args[0]), b.kernel(n.args[1]), tuple.NewVector(n.typ)
	var initial kernel
	if len(n.args) > 2 {
		initial = b.kernel(n.args[2])
	}
	current := tuple.NewVector(n.typ)
	return func(f *frame) *tuple.Vector {
		lists := list(f)
		c.begin(f)
		c.inheritNils(lists)
		c.picks = c.picks[:0]
		for i := range c.rows {
			c.picks = append(c.picks, uint32(i))
		}
		step := 0
		if initial != nil {
			current.View(initial(f), c.picks)
		} else {
			c.firstElements(current, lists)
			step = 1
		}
		for ; len(c.picks) > 0; step++ {
			each.reset(lists)
			totals.Reset()
			for j, i := range c.picks {
				switch {
				case lists.Spans[i].Len() <= step:
					c.copyRow(int(i), current, j)
				case ownedBytes(totals) > maxVectorBytes:
					c.exceed(int(i), errVectorTooLarge)
				default:
					each.add(int(i), step)
					totals.AppendFrom(current, j)
				}
			}
			*total = slot{totals, &each.frame}
			each.run(f, body)
			current.Reset() // the results may be totals itself, which the next step empties
			current.AppendRows(each.results, tuple.Sequence(each.n))
			c.picks = append(c.picks[:0], each.picks...)
		}
		return c.out
	}
}

func (c *call) firstElements(dst, lists *tuple.Vector) {
	dst.Reset()
	for _, i := range c.picks {
		if list := lists.Spans[i]; list.Len() == 0 {
			dst.AppendNil()
		} else if err := convertValue(dst, addRow(dst), lists.Elems, int(list.Start)); err != nil {
			c.fail(int(i), err)
		}
	}
}
