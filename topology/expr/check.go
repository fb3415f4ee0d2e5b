package expr

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// checker turns the parser's tree into a typed one. Its methods return nil for
// a part whose mistake has been reported, and say nothing more about it.
type checker struct {
	source string
	schema tuple.Schema
	scope  []*node // the variables in reach, innermost last
	errors []*Error

	depth, nodes, constantBytes int
}

func (c *checker) program(tree ast.Node) *Program {
	root := c.check(tree)
	if root != nil {
		c.storable(root)
	}
	return &Program{root}
}

func (c *checker) check(tree ast.Node) *node {
	c.nodes++
	if c.nodes > maxNodes {
		return nil
	}
	if c.depth > maxNesting || c.nodes == maxNodes {
		message := tooLong
		if c.depth > maxNesting {
			message = tooDeep
		}
		c.errorf(tree.Location(), "%s", message)
		c.nodes = maxNodes
		return nil
	}
	c.depth++
	n := c.checkShape(tree)
	c.depth--
	if n == nil {
		return nil
	}
	if n.at == (file.Location{}) {
		n.at = tree.Location()
	}
	if !n.typ.CanNest() {
		c.errorf(n.at, "the lists are nested too deep")
		return nil
	}
	n.inheritZone()
	return c.folded(n)
}

func (c *checker) checkAll(trees ...ast.Node) (nodes []*node, ok bool) {
	for _, tree := range trees {
		nodes = append(nodes, c.check(tree))
	}
	return nodes, !slices.Contains(nodes, nil)
}

// folded computes n now if it is constant, so that its failure is a compile error.
func (c *checker) folded(n *node) *node {
	if n == nil || n.value != nil {
		return n
	}
	err := n.fold()
	if n.value != nil {
		c.constantBytes += ownedBytes(n.value)
		if c.constantBytes > maxConstantBytes {
			err, c.nodes = errConstantsTooLarge, maxNodes
		}
	}
	if err != nil {
		c.errorf(n.at, "%v", err)
		return nil
	}
	return n
}

func (c *checker) checkShape(tree ast.Node) *node {
	switch t := tree.(type) {
	case *ast.NilNode:
		return literal(tuple.Nil, (*tuple.Vector).AppendNil)
	case *ast.BoolNode:
		return literal(tuple.Bool, func(v *tuple.Vector) { v.AppendBool(t.Value) })
	case *ast.IntegerNode:
		return intLiteral(int64(t.Value))
	case *ast.FloatNode:
		return literal(tuple.Float, func(v *tuple.Vector) { v.AppendFloat(t.Value) })
	case *ast.StringNode:
		return stringLiteral(t.Value)
	case *ast.IdentifierNode:
		return c.identifier(t.Value, t.Location())
	case *ast.PointerNode:
		return c.identifier("#"+t.Name, t.Location())
	case *ast.UnaryNode:
		return c.unary(t)
	case *ast.BinaryNode:
		return c.binary(t)
	case *ast.ConditionalNode:
		return c.conditional(t)
	case *ast.VariableDeclaratorNode:
		return c.let(t)
	case *ast.ChainNode: // ?. is the same as . where nil passes through
		return c.checkShape(t.Node)
	case *ast.MemberNode:
		return c.member(t)
	case *ast.SliceNode:
		return c.slice(t)
	case *ast.ArrayNode:
		return c.list(t)
	case *ast.MapNode:
		return c.object(t)
	case *ast.BuiltinNode:
		return c.function(t.Name, t.Location(), t.Arguments)
	case *ast.CallNode:
		return c.call(t)
	case *ast.SequenceNode:
		c.errorf(t.Nodes[1].Location(), "only let may come before a semicolon")
	default:
		c.errorf(tree.Location(), "this kind of value has no field type")
	}
	return nil
}

func (c *checker) identifier(name string, at file.Location) *node {
	for _, variable := range slices.Backward(c.scope) {
		if variable.name == name {
			if variable.binding == nil {
				return nil // its value had a mistake
			}
			use := *variable
			return &use
		}
	}
	return c.field(name, at)
}

func (c *checker) field(name string, at file.Location) *node {
	if position := c.schema.Index(name); position >= 0 {
		n := fieldNode(c.schema, position)
		n.at = at
		return n
	}
	if len(c.errors) >= maxErrors {
		return nil
	}
	e := c.errorf(at, "unknown field %q%s", shorten(name), config.Suggest(name, c.schema.Names()))
	switch word := strings.ToLower(name); {
	case name == "$env":
		e.Message, e.Hint = "$env needs a field's name in quotes", `write $env["unit price"]`
	case word == "null" || word == "none":
		e.Hint = "a missing value is written nil"
	case word == "true" || word == "false":
		e.Hint = "write " + word + " in lower case"
	default:
		e.Hint = c.fieldsHint()
	}
	return nil
}

func (c *checker) fieldsHint() string {
	if len(c.schema) == 0 {
		return "this stream has no fields"
	}
	return "this stream has: " + strings.Join(c.schema.Names(), ", ")
}

func (c *checker) let(t *ast.VariableDeclaratorNode) *node {
	value := c.check(t.Value)
	variable := &node{name: t.Name}
	if value != nil {
		variable = newVariable(t.Name, value.typ)
		variable.value, variable.zone = value.value, value.zone
		if value.value != nil {
			variable.definition = value
		}
	}
	body := c.checkWith(t.Expr, variable)
	if value == nil || body == nil {
		return nil
	}
	return &node{form: formLet, name: t.Name, typ: body.typ, args: []*node{value, body},
		declares: []*node{variable}, at: body.at, build: buildLet}
}

func (c *checker) checkWith(tree ast.Node, variables ...*node) *node {
	outer := len(c.scope)
	c.scope = append(c.scope, variables...)
	n := c.check(tree)
	c.scope = c.scope[:outer]
	return n
}

func (c *checker) conditional(t *ast.ConditionalNode) *node {
	condition := c.expect(c.check(t.Cond), tuple.Bool, "a condition")
	branches, ok := c.checkAll(t.Exp1, t.Exp2)
	if !ok || !c.unify(branches, "the two branches") || condition == nil {
		return nil
	}
	return &node{form: formConditional, typ: branches[0].typ, args: append([]*node{condition}, branches...),
		at: condition.at, build: buildConditional}
}

// expect converts n, which plays the given role, to type want.
func (c *checker) expect(n *node, want tuple.Type, role string) *node {
	if n == nil {
		return nil
	}
	if !convertible(n.typ, want) {
		c.errorf(n.at, "%s must be %s, but %s is %s", role, describe(want), shorten(n.String()), describe(n.typ))
		return nil
	}
	return c.convert(n, want)
}

func (c *checker) convert(n *node, to tuple.Type) *node {
	if n.typ == to {
		return n
	}
	return c.folded(conversion(n, to))
}

func (c *checker) convertAll(nodes []*node, to tuple.Type) bool {
	for i, n := range nodes {
		nodes[i] = c.convert(n, to)
	}
	return !slices.Contains(nodes, nil)
}

// unify converts two alternatives to one type.
func (c *checker) unify(pair []*node, role string) bool {
	if !c.readExactly(pair) {
		return false
	}
	typ, ok := commonType(pair[0].typ, pair[1].typ)
	if !ok {
		e := c.errorf(pair[1].at, "%s must have one type, but are %s and %s", role, describe(pair[0].typ), describe(pair[1].typ))
		if exact := slices.IndexFunc(pair, hasDecimals); exact >= 0 && pair[1-exact].typ == tuple.Float {
			e.Hint = conversionHint(pair[exact], pair[1-exact])
		}
		return false
	}
	return c.convertAll(pair, typ)
}
