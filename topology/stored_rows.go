package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/logical"
)

// StoredValue is one of the values that a state or a report keeps for each key.
type StoredValue struct {
	Field tuple.Field // in a state that aggregates, it has no name
	// These are set in such a state.
	Text      string // as in "sum(cents)"
	Call      string // with its arguments' types, as in "sum(cents) int"
	Aggregate plugins.Aggregate
}

// StoredValues reads a signature under which a state or a report was stored, or would be. It fails
// unless the signature has the same key as the node that writes it now, and differs at most in its values.
func (p *Plan) StoredValues(writer *Node, signature string) ([]StoredValue, error) {
	now, hasRows := writer.Stored.Signature.(logical.Rows)
	if !hasRows {
		return nil, logical.ErrOtherRows
	}
	rows, err := now.ParseAlike(signature)
	if err != nil {
		return nil, err
	}
	var values []StoredValue
	for _, field := range rows.Values {
		values = append(values, StoredValue{Field: field})
	}
	for _, call := range rows.Calls {
		var aggregate plugins.Aggregate
		if at := slices.IndexFunc(now.Calls, func(c logical.Call) bool { return c.String() == call.String() }); at >= 0 {
			aggregate = writer.Step.(*PersistentAggregate).Calls[at].Aggregate
		} else if aggregate, err = p.bindStored(call); err != nil {
			return nil, fmt.Errorf("%s: %w", call.Text, err)
		}
		values = append(values, StoredValue{tuple.Field{Type: aggregate.Result}, call.Text, call.String(), aggregate})
	}
	return values, nil
}

// bindStored makes an aggregate that the topology no longer has, to read its stored bytes.
func (p *Plan) bindStored(call logical.Call) (plugins.Aggregate, error) {
	t, found := p.aggregates[call.Function()]
	if !found {
		return plugins.Aggregate{}, fmt.Errorf("this build has no aggregate %q", call.Function())
	}
	var arguments []plugins.Argument
	for _, field := range call.Arguments {
		argument := plugins.Argument{Type: field.Type}
		if program, errs := expr.Compile(field.Name, nil); len(errs) == 0 && program.Type() == field.Type {
			argument.Constant = program.Constant()
		}
		arguments = append(arguments, argument)
	}
	return t.Bind(arguments)
}

// ResultsOf returns, for each output field of a node, the result of n.Versions that the field is a
// copy of, counted from its first aggregate, or -1.
func (n *Node) ResultsOf() []int {
	fields := make([]int, len(n.Schema))
	for i := range fields {
		fields[i] = i
	}
	for at := n; ; at = at.Inputs[0] {
		if step, aggregates := at.Step.(*PersistentAggregate); aggregates {
			for i := range fields {
				fields[i] = max(fields[i]-len(step.Key), -1)
			}
			return fields
		}
		if len(at.Inputs) != 1 || at.Versions == nil {
			return slices.Repeat([]int{-1}, len(fields))
		}
		for i, field := range fields {
			if field >= 0 {
				fields[i] = copiedField(at.Step, at.Inputs[0].Schema, at.Schema, 0, field)
			}
		}
	}
}
