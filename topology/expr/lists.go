package expr

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr/internal/jsontext"
)

var (
	errNoLength = errors.New("only a string, a list or an object has a length")
	errNilKey   = errors.New("a key is nil")
)

// genericOverloads returns the signatures of name that depend on its arguments' types.
func genericOverloads(name string, args []*node) []overload {
	if len(args) == 0 {
		return nil
	}
	first := args[0].typ
	list := listType(first)
	switch name {
	case "string":
		return []overload{define(name, toString, tuple.String, first)}
	case "toJSON":
		if first == duration {
			return nil
		}
		return []overload{define(name, toJSON, tuple.String, first)}
	case "type":
		if first.IsDecimal() || first == tuple.Bytes {
			return []overload{define(name, nameType, tuple.String, first)}
		}
	case "len":
		if first == tuple.Bytes {
			return []overload{define(name, listLength, tuple.Int, first)}
		}
		return []overload{define(name, listLength, tuple.Int, list), define(name, jsonLength, tuple.Int, tuple.JSON)}
	case "first":
		return []overload{define(name, elementAt(0), list.Elem(), list)}
	case "last":
		return []overload{define(name, elementAt(-1), list.Elem(), list)}
	case "get":
		return indexOverloads(first)
	case "join":
		return []overload{define(name, join, tuple.String, list, tuple.String).withOptional(1)}
	case "min", "max":
		if len(args) > 1 {
			return extremeOverloads(name, len(args))
		}
	}
	if list.Elem().IsDecimal() && (name == "min" || name == "max" || name == "sort") {
		return decimalListOverloads(name, list)
	}
	return vmListOverloads(name, args)
}

func extremeOverloads(name string, count int) (all []overload) {
	apply := extreme(1)
	if name == "min" {
		apply = extreme(-1)
	}
	for _, t := range (types{tuple.Int, tuple.Float, tuple.String, tuple.Time, duration}) {
		all = append(all, define(name, apply, t, slices.Repeat(types{t}, count)...))
	}
	toOneScale := func(ch *checker, n *node) func(*call) {
		n.typ = slices.MaxFunc(n.args, func(a, b *node) int { return a.typ.Scale() - b.typ.Scale() }).typ
		if !ch.convertAll(n.args, n.typ) {
			return nil
		}
		return apply
	}
	return append(all, prepared(name, toOneScale, anyDecimal, slices.Repeat(types{anyDecimal}, count)...))
}

func nameType(c *call) {
	name, _, _ := strings.Cut(c.args[0].Type.String(), "(")
	for i := range c.rows {
		c.setText(i, append(c.out.Bytes, name...))
	}
}

func elementAt(index int64) func(*call) {
	return func(c *call) { c.pickElements(c.args[0], func(int) int64 { return index }) }
}

func listLength(c *call) {
	for i, list := range c.args[0].Spans {
		c.out.Ints[i] = int64(list.Len())
	}
}

func jsonLength(c *call) {
	for i := range c.rows {
		switch value := c.args[0].Text(i); jsontext.Kind(value) {
		case '"':
			c.out.Ints[i] = int64(runeCount(jsontext.Unquote(value)))
		case '[', '{':
			c.out.Ints[i] = int64(jsontext.Items(value).Len())
		default:
			c.fail(i, errNoLength)
		}
	}
}

// join leaves out nil elements.
func join(c *call) {
	lists := c.args[0]
	for i := range c.rows {
		var separator []byte
		out := c.out.Bytes
		for k := int(lists.Spans[i].Start); k < int(lists.Spans[i].End) && len(out)-len(c.out.Bytes) <= maxValueBytes; k++ {
			if !lists.Elems.IsNil(k) {
				out = appendPlain(append(out, separator...), lists.Elems, k)
				if len(c.args) > 1 {
					separator = c.args[1].Text(i)
				}
			}
		}
		c.setText(i, out)
	}
}

func intRange(c *call) {
	for i := range c.rows {
		from, to := c.args[0].Ints[i], c.args[1].Ints[i]
		count := int(min(uint64(to-from), maxValueBytes)) + 1
		if start := c.out.Elems.Len(); from <= to && c.fits(i, count*elementBytes) {
			for k := range count {
				c.out.Elems.AppendInt(from + int64(k))
			}
			c.endList(i, start)
		}
	}
}

func (c *checker) list(t *ast.ArrayNode) *node {
	args, ok := c.checkAll(t.Nodes...)
	if !ok || !c.storable(args...) || !c.readExactly(args) {
		return nil
	}
	return c.listOf(args)
}

// listOf gives elements of mixed types the type json.
func (c *checker) listOf(args []*node) *node {
	elem := tuple.Nil
	for _, arg := range args {
		common, ok := commonType(elem, arg.typ)
		if !ok || elem == tuple.JSON || arg.typ == tuple.JSON {
			common = tuple.JSON
		}
		elem = common
	}
	if !c.convertAll(args, elem) {
		return nil
	}
	return &node{form: formList, typ: tuple.ListOf(elem), args: args, takesNil: true, apply: makeList}
}

func (c *checker) storable(values ...*node) bool {
	for _, value := range values {
		if value.typ == duration {
			c.errorf(value.at, "a duration cannot be stored").Hint = "choose a unit: (" + shorten(value.String()) + ").Seconds()"
			return false
		}
	}
	return true
}

func makeList(c *call) {
	for i := range c.rows {
		if start := c.out.Elems.Len(); c.fitsArguments(i) {
			for _, arg := range c.args {
				c.out.Elems.AppendFrom(arg, i)
			}
			c.endList(i, start)
		}
	}
}

func (c *checker) object(t *ast.MapNode) *node {
	var args []*node
	for _, item := range t.Pairs {
		if pair, ok := item.(*ast.PairNode); ok {
			args = append(args, c.expect(c.check(pair.Key), tuple.String, "a key"), c.check(pair.Value))
		}
	}
	if slices.Contains(args, nil) || !c.storable(args...) {
		return nil
	}
	return &node{form: formObject, typ: tuple.JSON, args: args, takesNil: true, apply: makeObject}
}

func makeObject(c *call) {
	for i := range c.rows {
		out := c.out.Bytes
		out = append(out, '{')
		for k := 0; k < len(c.args) && len(out)-len(c.out.Bytes) <= maxValueBytes; k += 2 {
			if k > 0 {
				out = append(out, ',')
			}
			if c.args[k].IsNil(i) {
				c.fail(i, errNilKey)
			}
			out = c.args[k+1].FormatJSON(append(c.args[k].FormatJSON(out, i), ':'), i)
		}
		c.setText(i, append(out, '}'))
	}
}
