package expr

import (
	"slices"
	"strings"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

// Beside a decimal, an int is a decimal with no places, and a constant such as 1.2 is the
// decimal that it spells. Any other float has already lost digits, so it is refused.

// anyDecimal is the parameter of an overload that takes a decimal of any scale.
var anyDecimal = tuple.DecimalOf(decimal.MaxDigits + 1)

// exactOperations are those whose operands are all made decimals if one is.
var exactOperations = strings.Fields("+ - * / < <= > >= == != min max")

func hasDecimals(n *node) bool { return n.typ.Scalar().IsDecimal() }

// makeExact makes decimals of an operation's operands if one is a decimal, and reports
// whether it found no mistake.
func (c *checker) makeExact(n *node) bool {
	if !slices.Contains(exactOperations, n.name) || !slices.ContainsFunc(n.args, func(arg *node) bool { return arg.typ.IsDecimal() }) {
		return true
	}
	if !c.readExactly(n.args) || !c.refuseInexact(n) {
		return false
	}
	for i, arg := range n.args {
		if arg.typ == tuple.Int || arg.typ == tuple.Nil {
			n.args[i] = c.convert(arg, tuple.DecimalOf(0))
		}
	}
	return true
}

// refuseInexact reports an operand that is a float or json beside a decimal, and returns
// whether there is none.
func (c *checker) refuseInexact(n *node) bool {
	exact := slices.IndexFunc(n.args, hasDecimals)
	inexact := slices.IndexFunc(n.args, func(arg *node) bool { return arg.typ.Scalar() == tuple.Float || arg.typ.Scalar() == tuple.JSON })
	if exact < 0 || inexact < 0 {
		return true
	}
	c.errorf(n.at, "%s cannot take %s and %s", n.name, describe(n.args[exact].typ), describe(n.args[inexact].typ)).
		Hint = conversionHint(n.args[exact], n.args[inexact])
	return false
}

func conversionHint(exact, inexact *node) string {
	if inexact.typ.IsList() || exact.typ.IsList() {
		return "convert the elements first, as in map(list, decimal(#, 2))"
	}
	return "say how many places to keep, as in decimal(" + shorten(inexact.String()) + ", 2), or give up exactness with float(" + shorten(exact.String()) + ")"
}

// readExactly replaces the floats among nodes with decimals where it can, if any node has
// decimals, and reports whether it found no mistake.
func (c *checker) readExactly(nodes []*node) bool {
	if !slices.ContainsFunc(nodes, hasDecimals) {
		return true
	}
	mistakes := len(c.errors)
	for i, n := range nodes {
		if exact := c.exactly(n); exact != nil {
			nodes[i] = exact
		}
	}
	return len(c.errors) == mistakes
}

// exactly returns n with its float constants read as decimals, or nil if n is a float for
// any other reason. So in price * (vip ? 0.9 : 1) both branches are exact.
func (c *checker) exactly(n *node) *node {
	if n.typ.Scalar() != tuple.Float {
		return n
	}
	c.nodes++ // a let's value is read again at each use
	switch {
	case c.nodes >= maxNodes:
		c.errorf(n.at, "%s", tooLong)
		return nil
	case n.form == formLiteral:
		return c.decimalLiteral(n)
	case n.form == formConversion && n.args[0].typ.Scalar() != tuple.JSON:
		return c.exactly(n.args[0])
	case n.form == formVariable && n.definition != nil:
		return c.exactly(n.definition)
	case n.form != formList && n.form != formConditional && (n.form != formOperator || !slices.Contains([]string{"+", "-", "*", "??"}, n.name)):
		return nil
	}
	exact := &node{form: n.form, name: n.name, at: n.at, build: n.build}
	for _, arg := range n.args {
		arg = c.exactly(arg)
		if arg == nil {
			return nil
		}
		exact.args = append(exact.args, arg)
	}
	switch {
	case n.form == formList:
		return c.folded(c.listOf(exact.args))
	case n.build == nil:
		return c.folded(c.resolve(exact, overloads[n.name]))
	}
	alternatives := exact.args[len(exact.args)-2:]
	if !c.unify(alternatives, "the two alternatives") {
		return nil
	}
	exact.typ = alternatives[0].typ
	return c.folded(exact)
}

// decimalLiteral reads a float literal from the source, which has all its digits and its
// trailing zeros. It returns nil if a decimal cannot hold them.
func (c *checker) decimalLiteral(n *node) *node {
	written := c.source[skipRunes(c.source, n.at.From):skipRunes(c.source, n.at.To)]
	text := []byte(strings.ReplaceAll(written, "_", ""))
	scale, err := decimal.ScaleOf(text)
	if err != nil || scale > decimal.MaxDigits {
		return nil
	}
	x, err := decimal.Parse(text, scale)
	if err != nil {
		return nil
	}
	exact := literal(tuple.DecimalOf(scale), func(v *tuple.Vector) { v.AppendDecimal(x) })
	exact.at = n.at
	return exact
}

// setScale gives n a decimal type, and reports whether there is one with that scale.
func (c *checker) setScale(n *node, scale int) bool {
	if scale > decimal.MaxDigits {
		c.errorf(n.at, "the result would have %d places, and a decimal holds %d digits", scale, decimal.MaxDigits).
			Hint = "round an operand first, as in round(x, 6)"
		return false
	}
	n.typ = tuple.DecimalOf(scale)
	return true
}

// places returns n's second argument, which must be a constant from least to decimal.MaxDigits.
func (c *checker) places(n *node, least int64) (places int, ok bool) {
	arg := n.args[1]
	if !arg.constant() || arg.value.Ints[0] < least || arg.value.Ints[0] > decimal.MaxDigits {
		c.errorf(arg.at, "the places of %s must be a constant from %d to %d", n.name, least, decimal.MaxDigits)
		return 0, false
	}
	return int(arg.value.Ints[0]), true
}
