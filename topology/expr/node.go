package expr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/file"

	"tridentctl/plugins/tuple"
)

// duration is the type of time minus time, in nanoseconds. It exists only inside
// an expression, and takes the one scalar number that tuple leaves unused.
const duration = tuple.JSON + 1

// form is the shape of a node, which says what its name and args mean.
type form uint8

const (
	formLiteral     form = iota
	formField            // name, at position field
	formVariable         // name, given its value by binding
	formLet              // let name = args[0]; args[1]
	formConditional      // args[0] ? args[1] : args[2]
	formOperator         // name args[0], or args[0] name args[1]
	formFunction         // name(args...)
	formMethod           // args[0].name(args[1:]...)
	formIndex            // args[0][args[1]]
	formSlice            // args[0][args[1]:args[2]]
	formList             // [args...]
	formObject           // {args[0]: args[1], ...}
	formConversion       // args[0] as typ, which the source leaves unsaid
)

// node is a vertex of the typed tree.
type node struct {
	form       form
	name       string
	typ        tuple.Type
	args       []*node
	field      int
	binding    *node   // of a variable: its declaration, which is its own binding
	definition *node   // of a variable that let gives a constant
	declares   []*node // the variables of a let or a closure
	at         file.Location

	// value holds one row if the node is constant; the node keeps its form and args.
	value *tuple.Vector

	zone         *time.Location // of a time; nil is UTC
	patternBytes int            // what its compiled pattern takes

	// An inner node has apply if it needs all its args on all rows, else build.
	apply    func(*call)
	takesNil bool // apply deals with nil itself; otherwise nil in is nil out
	build    func(*builder, *node) kernel
}

func fieldNode(schema tuple.Schema, position int) *node {
	return &node{form: formField, name: schema[position].Name, typ: schema[position].Type, field: position}
}

func newVariable(name string, typ tuple.Type) *node {
	n := &node{form: formVariable, name: name, typ: typ}
	n.binding = n
	return n
}

func literal(typ tuple.Type, fill func(*tuple.Vector)) *node {
	n := &node{typ: typ, value: tuple.NewVector(typ)}
	fill(n.value)
	return n
}

func intLiteral(x int64) *node {
	return literal(tuple.Int, func(v *tuple.Vector) { v.AppendInt(x) })
}

func stringLiteral(s string) *node {
	return literal(tuple.String, func(v *tuple.Vector) { v.AppendText([]byte(s)) })
}

// constant reports whether n has the same value, not nil, on every row.
func (n *node) constant() bool { return n.value != nil && !n.value.IsNil(0) }

func (n *node) text() string { return string(n.value.Text(0)) }

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, arg := range n.args {
		arg.walk(visit)
	}
}

func (n *node) String() string {
	var out strings.Builder
	n.print(&out)
	return out.String()
}

func (n *node) print(out *strings.Builder) {
	switch n.form {
	case formLiteral:
		out.WriteString(literalSource(n.value))
	case formField:
		out.WriteString(fieldSource(n.name))
	case formVariable:
		out.WriteString(n.name)
	case formConversion:
		n.args[0].print(out)
	case formLet:
		printOperands(out, n.args, "let "+n.name+" = ", "; ", "")
	case formConditional:
		printOperands(out, n.args, "", " ? ", " : ", "")
	case formOperator:
		if len(n.args) == 1 {
			printOperands(out, n.args, n.name, "")
		} else {
			printOperands(out, n.args, "", " "+n.name+" ", "")
		}
	case formIndex:
		printOperands(out, n.args, "", "[", "]")
	case formSlice:
		printOperands(out, n.args, "", "[", ":", "]")
	case formMethod:
		printOperands(out, n.args[:1], "", "."+n.name)
		printList(out, "(", n.args[1:], ")")
	case formFunction:
		printList(out, n.name+"(", n.args, ")")
	case formList:
		printList(out, "[", n.args, "]")
	case formObject:
		printObject(out, n.args)
	}
}

// printOperands brackets every compound operand, so that no precedence is needed.
func printOperands(out *strings.Builder, args []*node, around ...string) {
	for i, arg := range args {
		out.WriteString(around[i])
		for arg.form == formConversion {
			arg = arg.args[0]
		}
		if arg.form == formOperator || arg.form == formConditional || arg.form == formLet {
			printList(out, "(", []*node{arg}, ")")
		} else {
			arg.print(out)
		}
	}
	out.WriteString(around[len(args)])
}

func printList(out *strings.Builder, opening string, args []*node, closing string) {
	out.WriteString(opening)
	for i, arg := range args {
		if i > 0 {
			out.WriteString(", ")
		}
		arg.print(out)
	}
	out.WriteString(closing)
}

func printObject(out *strings.Builder, args []*node) {
	out.WriteString("{")
	for i := 0; i < len(args); i += 2 {
		if i > 0 {
			out.WriteString(", ")
		}
		printList(out, "(", args[i:i+1], "): ")
		args[i+1].print(out)
	}
	out.WriteString("}")
}

func literalSource(v *tuple.Vector) string {
	if v.IsNil(0) {
		return "nil"
	}
	source := string(v.FormatJSON(nil, 0))
	if v.Type.IsDecimal() {
		return `decimal("` + source + `")`
	}
	if v.Type == tuple.Float && !strings.ContainsAny(source, ".e") {
		source += ".0"
	}
	return source
}

var (
	identifier = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)
	keywords   = strings.Fields("and or not in matches contains startsWith endsWith let if else true false nil")
)

func fieldSource(name string) string {
	if identifier.MatchString(name) && !slices.Contains(keywords, name) {
		return name
	}
	return "$env[" + strconv.Quote(name) + "]"
}

func typeName(t tuple.Type) string {
	switch t {
	case duration:
		return "duration"
	case anyDecimal:
		return "decimal"
	default:
		return t.String()
	}
}

func describe(t tuple.Type) string {
	switch t {
	case tuple.Nil, tuple.JSON, tuple.Bytes:
		return t.String()
	case tuple.Int:
		return "an int"
	default:
		return "a " + typeName(t)
	}
}
