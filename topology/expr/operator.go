package expr

import (
	"cmp"
	"fmt"

	"github.com/expr-lang/expr/ast"

	"tridentctl/plugins/tuple"
)

var canonicalOperators = map[string]string{"and": "&&", "or": "||", "not": "!", "^": "**"}

func operatorNode(name string, tree ast.Node, args ...*node) *node {
	return &node{form: formOperator, name: cmp.Or(canonicalOperators[name], name), args: args, at: tree.Location()}
}

func (c *checker) unary(t *ast.UnaryNode) *node {
	operand := c.check(t.Node)
	if operand == nil {
		return nil
	}
	n := operatorNode(t.Operator, t, operand)
	return c.resolve(n, overloads[n.name])
}

func (c *checker) binary(t *ast.BinaryNode) *node {
	if bounds, ok := t.Right.(*ast.BinaryNode); ok && t.Operator == "in" && bounds.Operator == ".." {
		return c.inRange(t, bounds)
	}
	c.depth-- // a + b + c is long, not deep
	left := c.check(t.Left)
	c.depth++
	right := c.check(t.Right)
	if left == nil || right == nil {
		c.hintQuotes(left, t.Right)
		c.hintQuotes(right, t.Left)
		return nil
	}
	n := operatorNode(t.Operator, t, left, right)
	switch n.name {
	case "&&", "||":
		return c.logical(n)
	case "??":
		if !c.unify(n.args, "the two sides of ??") {
			return nil
		}
		n.typ, n.build = n.args[0].typ, buildCoalesce
		return n
	case "==", "!=":
		return c.equality(n)
	case "in":
		return c.membership(n)
	default:
		return c.resolve(n, overloads[n.name])
	}
}

// hintQuotes explains an unknown field that stands where a string would fit.
func (c *checker) hintQuotes(other *node, tree ast.Node) {
	word, ok := tree.(*ast.IdentifierNode)
	if !ok || other == nil || !other.typ.IsText() || other.value != nil || len(c.errors) >= maxErrors {
		return
	}
	offset := skipRunes(c.source, word.Location().From)
	for _, e := range c.errors {
		if e.Offset == offset && e.Hint == c.fieldsHint() {
			e.Hint = fmt.Sprintf("a string needs quotes: %q; %s", word.Value, e.Hint)
		}
	}
}

func (c *checker) logical(n *node) *node {
	for i, arg := range n.args {
		n.args[i] = c.expect(arg, tuple.Bool, "each side of "+n.name)
	}
	if n.args[0] == nil || n.args[1] == nil {
		return nil
	}
	n.typ, n.build = tuple.Bool, buildLogical
	return n
}

// inRange compiles x in a..b to two comparisons, so that the range may be any size.
func (c *checker) inRange(t, bounds *ast.BinaryNode) *node {
	args, ok := c.checkAll(t.Left, bounds.Left, t.Left, bounds.Right)
	if !ok {
		return nil
	}
	from := c.folded(c.resolve(operatorNode(">=", t, args[0], args[1]), overloads[">="]))
	if from == nil {
		return nil
	}
	to := c.folded(c.resolve(operatorNode("<=", t, args[2], args[3]), overloads["<="]))
	if to == nil {
		return nil
	}
	return c.logical(operatorNode("&&", t, from, to))
}

func (c *checker) equality(n *node) *node {
	if !c.makeExact(n) || !c.readExactly(n.args) || !c.refuseInexact(n) {
		return nil
	}
	n.typ, n.takesNil, n.apply = tuple.Bool, true, equal(n.name == "!=")
	if n.args[0].typ.IsDecimal() && n.args[1].typ.IsDecimal() {
		return n // converting to one scale could overflow
	}
	typ, ok := comparisonType(n.args[0], n.args[1])
	if !ok {
		c.mismatch(n, nil)
		return nil
	}
	if !c.convertAll(n.args, typ) {
		return nil
	}
	return n
}

// comparisonType returns the type in which a and b are compared. Json is
// compared as json, so that a value of another kind is unequal, not a failure.
func comparisonType(a, b *node) (tuple.Type, bool) {
	switch {
	case a.typ == tuple.Time && accepts(tuple.Time, b), b.typ == tuple.Time && accepts(tuple.Time, a):
		return tuple.Time, true
	case a.typ == tuple.JSON || b.typ == tuple.JSON:
		return tuple.JSON, a.typ != duration && b.typ != duration
	default:
		return commonType(a.typ, b.typ)
	}
}
