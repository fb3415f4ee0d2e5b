package expr

import (
	"math"

	"github.com/expr-lang/expr/ast"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr/internal/jsontext"
)

func (c *checker) member(t *ast.MemberNode) *node {
	name, isName := t.Property.(*ast.StringNode)
	if base, ok := t.Node.(*ast.IdentifierNode); ok && base.Value == "$env" && isName {
		return c.field(name.Value, name.Location())
	}
	args, ok := c.checkAll(t.Node, t.Property)
	if !ok {
		return nil
	}
	if base := args[0]; isName && !convertible(base.typ, tuple.JSON) {
		e := c.errorf(t.Location(), "%s is %s, which has no member %q", shorten(base.String()), describe(base.typ), name.Value)
		if overloads["."+name.Value] != nil {
			e.Hint = "a method needs brackets: ." + name.Value + "()"
		}
		return nil
	}
	n := &node{form: formIndex, name: "indexing", args: args, at: t.Location()}
	return c.resolve(n, indexOverloads(args[0].typ))
}

// listType returns the list type that a value of type t is used as.
func listType(t tuple.Type) tuple.Type {
	if t.IsList() {
		return t
	}
	return tuple.List
}

func indexOverloads(base tuple.Type) []overload {
	const j, i, s = tuple.JSON, tuple.Int, tuple.String
	if base.IsList() {
		return []overload{define("", indexList, base.Elem(), base, i)}
	}
	return []overload{define("", indexJSON, j, j, s), define("", indexJSON, j, j, i), define("", indexText, s, s, i)}
}

// position resolves an index, negative from the end; ok is false outside length.
func position(index int64, length int) (at int, ok bool) {
	if index < 0 {
		index += int64(length)
	}
	return int(index), index >= 0 && index < int64(length)
}

func indexList(c *call) { c.pickElements(c.args[0], func(i int) int64 { return c.args[1].Ints[i] }) }

// pickElements gives each row one element of its list, borrowed, or nil if there is none.
func (c *call) pickElements(lists *tuple.Vector, index func(row int) int64) {
	c.picks = c.picks[:0]
	for i, list := range lists.Spans {
		at, ok := position(index(i), list.Len())
		if !ok || c.out.IsNil(i) {
			c.out.SetNil(i)
			at, list.Start = 0, 0
		}
		c.picks = append(c.picks, list.Start+uint32(at))
	}
	if len(c.picks) == 0 || lists.Elems.Len() == 0 {
		return
	}
	c.missing = append(c.missing[:0], c.out.Nils...)
	c.out.View(lists.Elems, c.picks)
	for i, isNil := range c.missing {
		if isNil {
			c.out.SetNil(i)
		}
	}
}

func indexJSON(c *call) {
	src, key := c.args[0], c.args[1]
	c.out.Borrow(src.Bytes)
	for i := range c.rows {
		var start, end int
		var found bool
		if key.Type == tuple.Int {
			start, end, found = jsontext.Element(src.Text(i), key.Ints[i])
		} else {
			start, end, found = jsontext.Member(src.Text(i), key.Text(i))
		}
		if base := int(src.Spans[i].Start); found && src.Bytes[base+start] != 'n' {
			c.out.Spans[i] = span(base+start, base+end)
		} else {
			c.out.SetNil(i)
		}
	}
}

func indexText(c *call) {
	src := c.args[0]
	c.out.Borrow(src.Bytes)
	for i := range c.rows {
		if at, ok := position(c.args[1].Ints[i], runeCount(src.Text(i))); ok {
			c.out.Spans[i] = characters(src, i, at, at+1)
		} else {
			c.out.SetNil(i)
		}
	}
}

func characters(v *tuple.Vector, i, from, to int) tuple.Span {
	text, base := v.Text(i), int(v.Spans[i].Start)
	start := skipRunes(text, from)
	return span(base+start, base+start+skipRunes(text[start:], to-from))
}

func (c *checker) slice(t *ast.SliceNode) *node {
	from, to := t.From, t.To
	if from == nil {
		from = &ast.IntegerNode{}
	}
	if to == nil {
		to = &ast.IntegerNode{Value: math.MaxInt64}
	}
	args, ok := c.checkAll(t.Node, from, to)
	if !ok {
		return nil
	}
	const i, s = tuple.Int, tuple.String
	list := listType(args[0].typ)
	return c.resolve(&node{form: formSlice, name: "slicing", args: args, at: t.Location()},
		[]overload{define("", sliceList, list, list, i, i), define("", sliceText, s, s, i, i)})
}

func (c *call) sliceBounds(i, length int) (from, to int) {
	from, _ = position(c.args[1].Ints[i], length)
	to, _ = position(c.args[2].Ints[i], length)
	to = min(max(to, 0), length)
	return min(max(from, 0), to), to
}

func sliceText(c *call) {
	src := c.args[0]
	c.out.Borrow(src.Bytes)
	for i := range c.rows {
		from, to := c.sliceBounds(i, runeCount(src.Text(i)))
		c.out.Spans[i] = characters(src, i, from, to)
	}
}

func sliceList(c *call) {
	src := c.args[0]
	if c.frame.n > 0 {
		c.out.BorrowElems(src.Elems)
	}
	for i := range c.rows {
		from, to := c.sliceBounds(i, src.Spans[i].Len())
		c.out.Spans[i] = span(int(src.Spans[i].Start)+from, int(src.Spans[i].Start)+to)
	}
}
