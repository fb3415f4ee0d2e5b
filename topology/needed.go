package topology

import (
	"slices"

	"tridentctl/topology/expr"
)

// markNeeded works backwards from each node's readers to the fields that they use.
func markNeeded(plan *Plan) {
	for _, g := range plan.Groups {
		for _, n := range g.Nodes {
			n.Needed = make([]bool, len(n.Schema))
		}
		for _, n := range slices.Backward(g.Nodes) {
			if n.Updating && len(n.Inputs) == 0 {
				markAll(n.Needed) // the spout's table stores every field
			}
			for side, in := range n.Inputs {
				if plan.Partial {
					markAll(in.Needed)
				} else {
					n.Step.reads(side, n.Needed, in.Needed)
				}
			}
		}
	}
}

// markKept marks the needed fields of an output that starts with the input's.
func markKept(input, output []bool) {
	for i := range input {
		input[i] = input[i] || output[i]
	}
}

// markPicked marks the input's position of each needed output field.
func markPicked(input, output []bool, positions []int) {
	for i, position := range positions {
		input[position] = input[position] || output[i]
	}
}

func markFields(input []bool, positions []int) {
	for _, i := range positions {
		input[i] = true
	}
}

func markReads(input []bool, programs ...*expr.Program) {
	for _, p := range programs {
		if p != nil {
			markFields(input, p.Reads())
		}
	}
}

func markAll(input []bool) {
	for i := range input {
		input[i] = true
	}
}
