package expr

import (
	"time"

	"tridentctl/plugins/tuple"
)

// Duration is the type of a Term that is a length of time, in nanoseconds.
const Duration = duration

// Term is a part of a checked expression, for writing it in another language.
type Term struct {
	// Operation is an operator ("+"), a function ("len"), a method (".Hour"), "?:", "[]",
	// "[:]", "[,]" for a list, "{}", "convert", "field", or "#" for a closure's variable.
	// It is empty for a constant. What let names stands in each place that uses it.
	Operation string
	Type      tuple.Type
	Arguments []*Term
	Field     int            // its position
	Value     *tuple.Vector  // one row, of a constant
	Zone      *time.Location // in which a time is read; nil is UTC
}

// Term returns the program's parts.
func (p *Program) Term() *Term { return p.root.term(map[*node]*Term{}) }

var formOperations = map[form]string{
	formField: "field", formConditional: "?:", formIndex: "[]", formSlice: "[:]",
	formList: "[,]", formObject: "{}", formConversion: "convert", formVariable: "#",
}

func (n *node) term(named map[*node]*Term) *Term {
	t := &Term{Type: n.typ, Field: n.field, Value: n.value, Zone: n.zone}
	switch {
	case n.value != nil:
		return t
	case n.form == formVariable && named[n.binding] != nil:
		return named[n.binding]
	case n.form == formLet:
		named[n.declares[0]] = n.args[0].term(named)
		return n.args[1].term(named)
	case n.form == formMethod:
		t.Operation = "." + n.name
	case n.form == formOperator, n.form == formFunction:
		t.Operation = n.name
	default:
		t.Operation = formOperations[n.form]
	}
	for _, arg := range n.args {
		t.Arguments = append(t.Arguments, arg.term(named))
	}
	return t
}
