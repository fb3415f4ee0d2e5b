package topology

import (
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

// Step is what a node does to tuples. Positions of fields refer to the node's input
// unless a comment says otherwise.
//
// Where Trident spreads an operation over several nodes, the last one carries the
// whole step and the processors before it Pass. The engine then splits the work by
// core, not by task, which gives the same tuples.
type Step interface {
	// reads marks the fields of input number side that the step needs, given which of
	// its output fields are needed.
	reads(side int, output, input []bool)
	// definition spells what decides the step's output rows, apart from its inputs and the
	// output's fields. It is empty if the step passes its input on. Digests of it are
	// stored, so its form must not change.
	definition() string
}

// namedStep is a step whose definition has the name of a spout or a state.
type namedStep interface {
	named() ID
	// definitionUnder is definition with another name in that place.
	definitionUnder(name string) string
}

// Pass hands tuples on unchanged.
type Pass struct{}

// fieldMover is a step that moves or overwrites fields. Any other step is taken to keep
// each field of its first input that has the same place, name and type in the output.
// Event times and unique keys follow the fields.
type fieldMover interface {
	// copied returns the field of input number side that an output field is a copy of, or -1.
	copied(side, field int) int
}

// copiedField is fieldMover.copied for any step.
func copiedField(step Step, firstInput, output tuple.Schema, side, field int) int {
	if mover, moves := step.(fieldMover); moves {
		return mover.copied(side, field)
	}
	if side == 0 && field < len(firstInput) && firstInput[field] == output[field] {
		return field
	}
	return -1
}

// nth returns -1 if there is no such position.
func nth(positions []int, i int) int {
	if i < 0 || i >= len(positions) {
		return -1
	}
	return positions[i]
}

// bareField returns the field that is all of an expression, or -1.
func bareField(p *expr.Program) int {
	if p != nil {
		if field, isBare := p.Field(); isBare {
			return field
		}
	}
	return -1
}

func (*Pass) reads(_ int, output, input []bool) { markKept(input, output) }

func (*Pass) definition() string { return "" }
