package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/file"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

type types = []tuple.Type

// overload is one signature of an operator, a function or a method (".Hour").
type overload struct {
	name     string
	params   types
	optional int // how many of the last params may be left out
	result   tuple.Type
	apply    func(*call)

	// prepare stands in for apply where constant arguments are compiled once.
	// It returns nil after reporting a mistake.
	prepare func(*checker, *node) func(*call)
}

func define(name string, apply func(*call), result tuple.Type, params ...tuple.Type) overload {
	return overload{name: name, params: params, result: result, apply: apply}
}

func prepared(name string, prepare func(*checker, *node) func(*call), result tuple.Type, params ...tuple.Type) overload {
	return overload{name: name, params: params, result: result, prepare: prepare}
}

func (o overload) withOptional(count int) overload {
	o.optional = count
	return o
}

var overloads map[string][]overload

// The table is filled here because preparing an overload may resolve others.
func init() {
	overloads = byName(arithmeticOverloads(), orderOverloads(), conversionOverloads(), stringOverloads(),
		patternOverloads(), timeOverloads(), zoneOverloads(), jsonOverloads(), vmOverloads(), decimalOverloads())
}

func byName(tables ...[]overload) map[string][]overload {
	index := map[string][]overload{}
	for _, o := range slices.Concat(tables...) {
		index[o.name] = append(index[o.name], o)
	}
	return index
}

// accepts reports whether arg may be passed as a param. A quoted time, as in
// at > "2024-03-05", is read when compiling.
func accepts(param tuple.Type, arg *node) bool {
	if param == anyDecimal {
		return arg.typ.IsDecimal()
	}
	return convertible(arg.typ, param) || param == tuple.Time && arg.typ == tuple.String && arg.value != nil
}

// cost returns how far args are from the signature, or -1 if they do not fit.
func (o overload) cost(args []*node) int {
	if len(args) > len(o.params) || len(args) < len(o.params)-o.optional {
		return -1
	}
	cost := 0
	for i, arg := range args {
		switch param := o.params[i]; {
		case !accepts(param, arg):
			return -1
		case arg.typ == param || arg.typ == tuple.Nil:
		case arg.typ == tuple.JSON && param != tuple.Float:
			cost += 4 // a json number may have a fraction, so float is the better guess
		default:
			cost++
		}
	}
	return cost
}

// resolve completes n with the closest candidate; the first wins a tie.
func (c *checker) resolve(n *node, candidates []overload) *node {
	if !c.makeExact(n) {
		return nil
	}
	var best overload
	least := -1
	for _, o := range candidates {
		if cost := o.cost(n.args); cost >= 0 && (least < 0 || cost < least) {
			best, least = o, cost
		}
	}
	if least < 0 {
		c.mismatch(n, candidates)
		return nil
	}
	for i, arg := range n.args {
		if best.params[i] == anyDecimal {
			continue
		}
		n.args[i] = c.convert(arg, best.params[i])
		if n.args[i] == nil {
			return nil
		}
	}
	n.typ, n.apply = best.result, best.apply
	if best.prepare != nil {
		n.apply = best.prepare(c, n)
		if n.apply == nil {
			return nil
		}
	}
	return n
}

func (c *checker) mismatch(n *node, candidates []overload) {
	var given []string
	has, hasNumber := map[tuple.Type]bool{}, false
	for _, arg := range n.args {
		given = append(given, describe(arg.typ))
		has[arg.typ], hasNumber = true, hasNumber || arg.typ.IsNumber()
	}
	if len(given) == 0 {
		given = []string{"no arguments"}
	}
	e := c.errorf(n.at, "%s cannot take %s", n.name, shorten(strings.Join(given, " and ")))
	switch {
	case n.form != formOperator:
		e.Hint = signatures(n, candidates)
	case has[tuple.String] && hasNumber:
		e.Hint = "convert one side with int(), float() or string()"
	case (has[tuple.Time] || has[duration]) && (hasNumber || has[tuple.String]):
		e.Hint = `a length of time is written duration("90s")`
	case slices.ContainsFunc(n.args, hasDecimals) && (n.name == "**" || n.name == "%"):
		e.Hint = "convert the decimal with float() or int()"
	}
}

func signatures(n *node, candidates []overload) string {
	var all []string
	for _, o := range candidates {
		var params []string
		for i, param := range o.params {
			if name := typeName(param); i >= len(o.params)-o.optional {
				params = append(params, "["+name+"]")
			} else {
				params = append(params, name)
			}
		}
		all = append(all, fmt.Sprintf("(%s)", strings.Join(params, ", ")))
	}
	if len(all) == 0 {
		return ""
	}
	return n.name + " takes " + strings.Join(all, " or ")
}

func (c *checker) call(t *ast.CallNode) *node {
	callee := t.Callee
	if member, ok := callee.(*ast.MemberNode); ok {
		if name, ok := member.Property.(*ast.StringNode); ok {
			return c.method(name.Value, t.Location(), append([]ast.Node{member.Node}, t.Arguments...))
		}
	}
	return c.function(callee.String(), t.Location(), t.Arguments)
}

func (c *checker) method(name string, at file.Location, trees []ast.Node) *node {
	args, ok := c.checkAll(trees...)
	candidates := overloads["."+name]
	if candidates == nil {
		var methods []string
		for _, known := range slices.Sorted(maps.Keys(overloads)) {
			if known[0] == '.' && known != ".." {
				methods = append(methods, known[1:])
			}
		}
		c.errorf(at, "unknown method %q%s", name, config.Suggest(name, methods)).
			Hint = "only times and durations have methods: " + strings.Join(methods, ", ")
	}
	if !ok || candidates == nil {
		return nil
	}
	return c.resolve(&node{form: formMethod, name: name, args: args, at: at}, candidates)
}

func (c *checker) function(name string, at file.Location, trees []ast.Node) *node {
	n := &node{form: formFunction, name: name, at: at}
	if _, ok := closures[name]; ok {
		return c.closure(n, trees)
	}
	known := c.knownFunction(name, at)
	var ok bool
	n.args, ok = c.checkAll(trees...)
	if !ok || !known {
		return nil
	}
	return c.resolve(n, slices.Concat(overloads[name], genericOverloads(name, n.args)))
}

func (c *checker) knownFunction(name string, at file.Location) bool {
	if _, ok := builtin.Index[name]; ok || overloads[name] != nil {
		return true
	}
	names := slices.Clone(builtin.Names)
	for _, known := range slices.Sorted(maps.Keys(overloads)) {
		if fieldSource(known) == known {
			names = append(names, known)
		}
	}
	c.errorf(at, "unknown function %q%s", shorten(name), config.Suggest(name, names))
	return false
}
