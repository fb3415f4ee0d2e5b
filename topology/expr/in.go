package expr

import (
	"errors"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr/internal/jsontext"
)

var errNoMembers = errors.New("in needs a list or an object")

// membership is x in list, or key in object. It compares as == does.
func (c *checker) membership(n *node) *node {
	if !c.readExactly(n.args) || !c.refuseInexact(n) {
		return nil
	}
	x, within := n.args[0], n.args[1]
	n.typ = tuple.Bool
	if !within.typ.IsList() && convertible(within.typ, tuple.JSON) && x.typ != duration {
		n.apply = inJSON
		if !c.convertAll(n.args, tuple.JSON) {
			return nil
		}
		return n
	}
	if !within.typ.IsList() {
		c.errorf(n.at, "in needs a list, but %s is %s", shorten(within.String()), describe(within.typ)).
			Hint = `write x in ["a", "b"], or for part of a string s contains "a"`
		return nil
	}
	typ, ok := comparisonType(x, &node{typ: within.typ.Elem(), value: within.value})
	if !ok || typ == duration {
		c.mismatch(n, nil)
		return nil
	}
	n.args[0], n.args[1] = c.convert(x, typ), c.convert(within, tuple.ListOf(typ))
	if n.args[0] == nil || n.args[1] == nil {
		return nil
	}
	n.apply = inList
	within = n.args[1]
	if within.constant() && (typ == tuple.String || typ == tuple.Int) {
		n.apply = inSet(within.value)
	}
	return n
}

func inList(c *call) {
	x, lists := c.args[0], c.args[1]
	for i := range c.rows {
		found := false
		for k := lists.Spans[i].Start; k < lists.Spans[i].End && !found; k++ {
			found = sameValue(x, i, lists.Elems, int(k))
		}
		c.out.Ints[i] = bit(found)
	}
}

func inSet(list *tuple.Vector) func(*call) {
	texts, ints := map[string]int64{}, map[int64]int64{}
	for k := int(list.Spans[0].Start); k < int(list.Spans[0].End); k++ {
		switch elems := list.Elems; {
		case elems.IsNil(k):
		case elems.Type == tuple.String:
			texts[string(elems.Text(k))] = 1
		default:
			ints[elems.Ints[k]] = 1
		}
	}
	return func(c *call) {
		x := c.args[0]
		for i := range x.Spans {
			c.out.Ints[i] = texts[string(x.Text(i))]
		}
		for i, value := range x.Ints {
			c.out.Ints[i] = ints[value]
		}
	}
}

func inJSON(c *call) {
	for i := range c.rows {
		x, within, found := c.args[0].Text(i), c.args[1].Text(i), false
		switch jsontext.Kind(within) {
		case '{':
			_, _, found = jsontext.Member(within, jsontext.Unquote(x))
		case '[':
			for from, to := range jsontext.Items(within).All {
				found = found || jsontext.Equal(x, within[from:to])
			}
		default:
			c.fail(i, errNoMembers)
		}
		c.out.Ints[i] = bit(found)
	}
}
