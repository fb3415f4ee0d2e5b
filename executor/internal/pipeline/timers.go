package pipeline

import (
	"slices"

	"tridentctl/executor/internal/state"
)

// HasTimers reports whether the program can ever need a batch without input.
func (p *Program) HasTimers() bool {
	return slices.ContainsFunc(p.nodes, func(n *Node) bool { return n.Descriptor != nil || n.definition.Expires != nil })
}

// Timers sums up Due and Waiting over the program's tables. It is called between batches.
func (p *Program) Timers(states States) (due int64, waiting bool) {
	for _, n := range p.nodes {
		var table state.Table
		switch {
		case n.Descriptor != nil:
			table = states.OperatorState(n.Descriptor)
		case n.definition.Expires != nil:
			table = states.State(n.definition.Expires)
		default:
			continue
		}
		due, waiting = state.Earlier(due, table.Due()), waiting || table.Waiting()
	}
	return due, waiting
}
