// Package expr type-checks expressions against a stream's fields and compiles
// them to vector kernels. The syntax is expr-lang's; types, operators and nil
// are defined here.
package expr

import (
	"fmt"
	"slices"

	"tridentctl/plugins/tuple"
)

// Error is a mistake in an expression's source.
type Error struct {
	Offset, Length int // in bytes of the source
	Message, Hint  string
}

func (e *Error) Error() string { return e.Message }

// Program is a checked expression. It is safe for concurrent use.
type Program struct{ root *node }

// Call is an aggregate's name and arguments, as in sum(x) or count().
type Call struct {
	Name       string
	NameOffset int
	Arguments  []*Program
}

// Compile checks source against schema. It returns a program or every
// independent mistake, in order of position.
func Compile(source string, schema tuple.Schema) (*Program, []*Error) {
	c := &checker{source: source, schema: schema}
	var program *Program
	if tree := c.parse(source); tree != nil {
		program = c.program(tree)
	}
	if len(c.errors) > 0 {
		return nil, c.sortedErrors()
	}
	return program, nil
}

// CompileCall compiles the arguments of NAME(...), whatever the name. If only
// arguments are wrong, the Call still has its name.
func CompileCall(source string, schema tuple.Schema) (Call, []*Error) {
	c := &checker{source: source, schema: schema}
	call, arguments := c.parseCall()
	for _, argument := range arguments {
		call.Arguments = append(call.Arguments, c.program(argument))
	}
	if len(c.errors) > 0 {
		call.Arguments = nil
	}
	return call, c.sortedErrors()
}

// FieldRef returns the program that reads one field.
func FieldRef(schema tuple.Schema, position int) *Program {
	return &Program{fieldNode(schema, position)}
}

// Type returns the type of the result.
func (p *Program) Type() tuple.Type { return p.root.typ }

// Reads returns the positions of the fields that the program reads, ascending.
func (p *Program) Reads() []int {
	var fields []int
	p.root.walk(func(n *node) {
		if n.form == formField {
			fields = append(fields, n.field)
		}
	})
	slices.Sort(fields)
	return slices.Compact(fields)
}

// ReadsClock reports whether the program calls now().
func (p *Program) ReadsClock() bool {
	reads := false
	p.root.walk(func(n *node) { reads = reads || n.form == formFunction && n.name == "now" })
	return reads
}

// Size estimates the bytes of memory that the program takes.
func (p *Program) Size() int {
	const nodeBytes = 256
	size := 0
	p.root.walk(func(n *node) {
		size += nodeBytes + n.patternBytes
		if n.value != nil {
			size += ownedBytes(n.value)
		}
	})
	return size
}

// Field returns the position of the field, if the program is a bare field.
func (p *Program) Field() (int, bool) { return p.root.field, p.root.form == formField }

// Constant returns the result as one row that must not be changed, or nil if
// it depends on the input or the clock.
func (p *Program) Constant() *tuple.Vector { return p.root.value }

// String returns the canonical source, the same however the expression was
// spaced, quoted or bracketed. State folders store it, so it must stay stable.
func (p *Program) String() string { return p.root.String() }

// Convert returns a program with a result of type to. Nil converts to any type,
// an int to a float, an int or a decimal to a decimal with
// no fewer places, and json to any type, failing on rows that hold another.
func (p *Program) Convert(to tuple.Type) (*Program, error) {
	if !convertible(p.root.typ, to) {
		return nil, fmt.Errorf("%s is %s, not %s", p, describe(p.root.typ), describe(to))
	}
	converted := conversion(p.root, to)
	if err := converted.fold(); err != nil {
		return nil, err
	}
	return &Program{converted}, nil
}
