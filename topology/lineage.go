package topology

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

func setLineages(plan *Plan) {
	for n, lineage := range plan.Lineages(func(id ID) string { return id.Name }) {
		n.Lineage = lineage
	}
}

// Lineages returns each node's Lineage as it would be if spouts and states had other names, which
// lets it outlast a rename. It is empty unless the plan stores rows that depend on one.
func (p *Plan) Lineages(storedName func(ID) string) map[*Node]string {
	nodes, lineages := p.nodes(), map[*Node]string{}
	if p.Partial || !slices.ContainsFunc(nodes, needsLineage) {
		return lineages
	}
	for _, n := range nodes {
		lineages[n] = lineageOf(n, lineages, storedName)
	}
	return lineages
}

func needsLineage(n *Node) bool {
	_, storesInputs := n.Step.(*JoinForever)
	return n.Updating || storesInputs
}

func lineageOf(n *Node, upstream map[*Node]string, storedName func(ID) string) string {
	var inputs []string
	for _, in := range n.Inputs {
		lineage := upstream[in]
		if step, partitions := in.Step.(*Repartition); partitions && step.Grouping == Broadcast && n.Tasks > 1 {
			lineage = digest(fmt.Sprint(n.Tasks, " copies"), lineage)
		}
		inputs = append(inputs, lineage)
	}
	definition := n.Step.definition()
	if step, isNamed := n.Step.(namedStep); isNamed {
		definition = step.definitionUnder(storedName(step.named()))
	}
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
