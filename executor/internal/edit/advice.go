package edit

import (
	"fmt"

	"tridentctl/executor/internal/catalog"
	"tridentctl/topology"
)

// ResetAdvice goes after "or", in a message that offers other ways out first.
const ResetAdvice = "start over with `tridentctl state reset`, which loses all stored results whose input can no longer be read"

func rebuildAdvice(state string) string {
	return fmt.Sprintf("work state %q out again with `tridentctl state rebuild`", state)
}

// remedyFor goes after "or", and says how a table can be made to have all the input.
func remedyFor(t *catalog.Table) string {
	if state := stateToRebuild(t); state != "" {
		return rebuildAdvice(state)
	}
	return ResetAdvice
}

// remediesFor also offers a reset, for a refusal that a rebuild cannot lift if input is gone.
func remediesFor(t *catalog.Table) string {
	if state := stateToRebuild(t); state != "" {
		return rebuildAdvice(state) + "; or " + ResetAdvice
	}
	return ResetAdvice
}

// stateToRebuild returns the nearest state whose rebuild works a table out again, or "".
func stateToRebuild(t *catalog.Table) (state string) {
	if isStreamSink(t.Node) && t.Mismatch != nil {
		return "" // What the sink has can no longer be read, so no difference can be sent.
	}
	upstream, downstream := upstreamOf(t.Node), map[*topology.Node]bool{t.Node: true}
	for _, n := range groupOf(t.Node).Nodes {
		for _, in := range n.Inputs {
			downstream[n] = downstream[n] || downstream[in]
		}
		switch {
		case n.Stored == nil || n.Stored.ID.Kind != "state":
		case upstream[n]:
			state = n.Stored.ID.Name
		case downstream[n] && t.Node.Stored.ID.Operation != "":
			return n.Stored.ID.Name
		}
	}
	return state
}

func groupOf(n *topology.Node) *topology.BatchGroup {
	for len(n.Inputs) > 0 {
		n = n.Inputs[0]
	}
	return n.Step.(*topology.Read).Spout.Group
}
