package topology

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// setLineages gives each node its Lineage, if the plan stores rows that depend on one.
func setLineages(plan *Plan) {
	var nodes []*Node
	for _, g := range plan.Groups {
		nodes = append(nodes, g.Nodes...)
	}
	if plan.Partial || !slices.ContainsFunc(nodes, needsLineage) {
		return
	}
	for _, n := range nodes {
		n.Lineage = lineageOf(n)
	}
}

func needsLineage(n *Node) bool {
	_, storesInputs := n.Step.(*JoinForever)
	return n.Updating || storesInputs
}

func lineageOf(n *Node) string {
	var inputs []string
	for _, in := range n.Inputs {
		lineage := in.Lineage
		if step, partitions := in.Step.(*Repartition); partitions && step.Grouping == Broadcast && n.Tasks > 1 {
			lineage = digest(fmt.Sprint(n.Tasks, " copies"), lineage)
		}
		inputs = append(inputs, lineage)
	}
	definition := n.Step.definition()
	if definition == "" && len(inputs) > 0 {
		return inputs[len(inputs)-1]
	}
	// An edit before an append-only writer leaves the state's rows as they are.
	if _, readsState := n.Step.(*Changes); readsState && !n.Inputs[0].Updating {
		inputs = nil
	}
	parts := []string{definition}
	for _, f := range n.Schema {
		parts = append(parts, f.Name, f.Type.String())
	}
	return digest(append(parts, inputs...)...)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}
