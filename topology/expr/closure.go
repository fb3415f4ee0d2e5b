package expr

import (
	"github.com/expr-lang/expr/ast"

	"tridentctl/plugins/tuple"
)

// A closure's body is compiled like any expression and runs on a frame with one
// row for each element, so nil, overflow and fields mean the same inside it.

// closureKind describes a built-in that takes a list and a body.
type closureKind struct {
	tests  bool // the body is a condition
	result func(list, body tuple.Type) tuple.Type
	finish func(c *call, each *elements)
}

func always(t tuple.Type) func(_, _ tuple.Type) tuple.Type {
	return func(_, _ tuple.Type) tuple.Type { return t }
}

func sameList(list, _ tuple.Type) tuple.Type    { return list }
func listElement(list, _ tuple.Type) tuple.Type { return list.Elem() }
func bodyType(_, body tuple.Type) tuple.Type    { return body }
func listOfBody(_, body tuple.Type) tuple.Type  { return tuple.ListOf(body) }

var closures = map[string]closureKind{
	"all":           {true, always(tuple.Bool), fromHits(func(hits, of int) int64 { return bit(hits == of) })},
	"any":           {true, always(tuple.Bool), fromHits(func(hits, _ int) int64 { return bit(hits > 0) })},
	"none":          {true, always(tuple.Bool), fromHits(func(hits, _ int) int64 { return bit(hits == 0) })},
	"one":           {true, always(tuple.Bool), fromHits(func(hits, _ int) int64 { return bit(hits == 1) })},
	"count":         {true, always(tuple.Int), fromHits(func(hits, _ int) int64 { return int64(hits) })},
	"filter":        {true, sameList, filterElements},
	"find":          {true, listElement, findElement(false)},
	"findLast":      {true, listElement, findElement(true)},
	"findIndex":     {true, always(tuple.Int), findIndex(false)},
	"findLastIndex": {true, always(tuple.Int), findIndex(true)},
	"map":           {false, listOfBody, mapElements},
	"sum":           {false, bodyType, sumElements},
	"sortBy":        {false, sameList, sortElements},
	"groupBy":       {false, always(tuple.JSON), groupElements},
	"reduce":        {},
}

func (c *checker) closure(n *node, trees []ast.Node) *node {
	list := c.check(trees[0])
	if list != nil && !convertible(list.typ, listType(list.typ)) && (n.name == "sum" || n.name == "count") {
		c.errorf(n.at, "%s here takes a list, not %s", n.name, describe(list.typ)).
			Hint = "to " + n.name + " over tuples, use an operation such as aggregate"
		return nil
	}
	if list == nil {
		return nil
	}
	list = c.expect(list, listType(list.typ), "the first argument of "+n.name)
	if list == nil {
		return nil
	}
	var tree ast.Node = &ast.PointerNode{}
	tree.SetLocation(n.at)
	if len(trees) > 1 {
		if predicate, ok := trees[1].(*ast.PredicateNode); ok {
			tree = predicate.Node
		}
	}
	n.args = []*node{list}
	n.declares = []*node{newVariable("#", list.typ.Elem()), newVariable("#index", tuple.Int)}
	rest := trees[min(2, len(trees)):]
	if n.name == "reduce" {
		return c.reduce(n, tree, rest)
	}
	body := c.closureBody(n, c.checkWith(tree, n.declares...))
	order, ok := c.checkAll(rest...)
	if body == nil || !ok || len(order) > 0 && !c.sortOrder(order[0]) {
		return nil
	}
	n.args = append(append(n.args, body), order...)
	n.typ, n.build = closures[n.name].result(list.typ, body.typ), buildClosure
	return n
}

func (c *checker) closureBody(n, body *node) *node {
	switch {
	case body == nil:
		return nil
	case closures[n.name].tests:
		return c.expect(body, tuple.Bool, "the condition of "+n.name)
	case n.name == "sum" && !body.typ.IsNumber():
		return c.expect(body, tuple.Float, "each term of "+n.name)
	case !c.storable(body):
		return nil
	}
	return body
}

func (c *checker) sortOrder(order *node) bool {
	if order.typ == tuple.String && order.constant() && (order.text() == "asc" || order.text() == "desc") {
		return true
	}
	c.errorf(order.at, "%v", errSortOrder)
	return false
}

// elements is the frame of a closure's body.
type elements struct {
	frame
	lists           *tuple.Vector
	ranges          []tuple.Span // for each list, its rows in this frame
	positions       []uint32     // for each row, its place in lists.Elems
	values, indexes *tuple.Vector
	results         *tuple.Vector
	value, index    *slot
}

func (b *builder) elements(n *node) *elements {
	return &elements{values: tuple.NewVector(n.declares[0].typ), indexes: tuple.NewVector(tuple.Int),
		value: b.declare(n.declares[0]), index: b.declare(n.declares[1])}
}

func (e *elements) reset(lists *tuple.Vector) {
	e.lists, e.ranges, e.picks, e.positions = lists, e.ranges[:0], e.picks[:0], e.positions[:0]
	e.indexes.Reset()
}

func (e *elements) add(row, index int) {
	e.picks = append(e.picks, uint32(row))
	e.positions = append(e.positions, e.lists.Spans[row].Start+uint32(index))
	e.indexes.AppendInt(int64(index))
}

func (e *elements) run(parent *frame, body kernel) {
	e.values.View(e.lists.Elems, e.positions)
	*e.value, *e.index = slot{e.values, &e.frame}, slot{e.indexes, &e.frame}
	e.results = body(e.enter(parent))
}

// Limits on a closure's frame, which can dwarf its input: rows may share one list, and
// the frames of nested closures multiply.
const (
	maxTupleElements = 4 << 20
	maxChunkElements = 256 << 10
)

// limitElements makes nil the lists that would take the closure's frame past its limit.
func (c *call) limitElements(lists *tuple.Vector) {
	limit := maxChunkElements
	if c.frame.evaluator.chunk.Len == 1 {
		limit = maxTupleElements
	}
	limit = max(limit, lists.Elems.Len())
	total := 0
	for i := range c.rows {
		total += lists.Spans[i].Len()
	}
	if total <= limit && !c.frame.evaluator.tooLarge {
		return
	}
	for i := range c.rows {
		c.exceed(i, errTooManyElements)
	}
}

func buildClosure(b *builder, n *node) kernel {
	c, each, finish := newCall(n), b.elements(n), closures[n.name].finish
	list, body := b.kernel(n.args[0]), b.kernel(n.args[1])
	return func(f *frame) *tuple.Vector {
		lists := list(f)
		if c.begin(f); f.n == 0 {
			return c.out
		}
		c.inheritNils(lists)
		c.limitElements(lists)
		each.reset(lists)
		for i, list := range lists.Spans {
			start := len(each.picks)
			for k := 0; k < list.Len() && !c.out.IsNil(i); k++ {
				each.add(i, k)
			}
			each.ranges = append(each.ranges, span(start, len(each.picks)))
		}
		each.run(f, body)
		finish(c, each)
		return c.out
	}
}
